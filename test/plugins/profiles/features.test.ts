// Search, scripts and large results, where profiles set them differently.
import { definePlugin } from 'flowforge-mcp';
import type { TestHostOptions, TestResult } from 'flowforge-mcp/testing';
import { describe, expect, test, vi } from 'vitest';
import { ToolIndex } from '../../../plugins/search/tool-index.js';
import { connectSecond, startReloadable, textOf } from '../../support/clients.js';
import { BOTH_ERAS, namesOf, testHost, tool, toolsOf } from '../../support/test-host.js';
import { answer, JSON_ANSWER, oneOperation, serve as serveApi } from '../openapi/support.js';

const LOG = 'a line of the log\n'.repeat(2000);
const annotations = { readOnlyHint: true };
const plugins = [
  definePlugin({
    name: 'desk',
    description: 'Tickets of the help desk',
    tools: [tool('get_ticket', { annotations }), tool('get_log', { annotations, run: () => LOG })],
  }),
  definePlugin({
    name: 'payroll',
    description: 'Wages of all staff',
    tools: [tool('get_salary', { annotations, run: () => LOG })],
  }),
];
const DESK = { tools: { include: ['get_ticket', 'get_log'] } };
const ALL = ['get_ticket', 'get_log', 'get_salary'];
const SEARCH = ['find_tools', 'call_read_only_tool', 'call_tool'];
const CODE = ['run_read_only_code', 'run_code'];
const READ = 'read_result';

/** A client of the main endpoint, and one of the profile `team`. */
async function serve(top: TestHostOptions, own: object, others = {}) {
  const main = await testHost({ plugins, ...top, profiles: { team: { ...own }, ...others } });
  return { main, team: await main.as({ ...top.caller, profile: 'team' }) };
}

const idOf = ({ _meta }: Pick<TestResult, '_meta'>): string | undefined =>
  Object(_meta?.['flowforge-mcp/result']).id;

test.each([
  [{}, { search: true }, ALL, [...SEARCH, READ]],
  [{}, { code: true }, ALL, [...CODE, ...SEARCH, READ]],
  [{}, { results: true }, ALL, [...ALL, READ]],
  [{}, { search: 'true', results: 'false' }, ALL, SEARCH],
  [{ search: true }, {}, [...SEARCH, READ], [...SEARCH, READ]],
  [{ search: true }, { search: false }, [...SEARCH, READ], ALL],
  [{ search: true, results: true }, { search: false }, [...SEARCH, READ], [...ALL, READ]],
  [{ code: true }, { search: false }, [...CODE, ...SEARCH, READ], [...ALL, ...CODE, READ]],
  [{ code: true }, { code: false }, [...CODE, ...SEARCH, READ], [...SEARCH, READ]],
  [{ code: true }, { code: false, search: false }, [...CODE, ...SEARCH, READ], ALL],
  [{ search: false }, { code: true }, ALL, [...ALL, ...CODE, READ]],
])('the top level has %j and the profile %j', async (top, own, onMain, inProfile) => {
  const { main, team } = await serve(top, own);

  expect([await namesOf(main), await namesOf(team)]).toEqual([onMain, inProfile]);
});

test.each(BOTH_ERAS)('what only one profile uses is wholly off elsewhere, in %s', async (era) => {
  const { main, team } = await serve({ era }, { code: true }, { plain: {} });

  expect(idOf(await team.call('get_log'))).toBeDefined();
  for (const other of [main, await main.as({ profile: 'plain' })]) {
    expect((await other.call('get_log')).text).toBe(LOG);
    for (const name of [...SEARCH, ...CODE, READ])
      await expect(other.call(name, { name: 'get_ticket' })).rejects.toThrow(/Unknown tool/);
    const unknown = await other.call('find_tool').catch((error: Error) => error.message);
    expect(unknown).not.toContain('find_tools');
  }
});

test("a plugin of the operator's that is called search stays on", async () => {
  const own = definePlugin({ name: 'search', tools: [tool('search_pages')] });
  const { main } = await serve({ plugins: [own] }, { search: true });

  expect(await namesOf(main)).toEqual(['search_pages']);
});

test.each([
  [{ search: { embeddings: true } }, 'profiles.team.search.embeddings: All profiles share this option.'],
  [{ code: { concurrency: 1 } }, 'Move it to the top-level `code`.'],
  [{ results: { totalBytes: 1 } }, 'Move it to the top-level `results`.'],
  [{ results: { maxChars: 1 } }, 'profiles.team.maxChars: Too small'],
  [{ code: { timeoutms: 1 } }, 'Did you mean "timeoutMs"?'],
  [{ search: 'maybe' }, 'profiles.team.search: Write true, false or'],
])('a profile with %j is refused', async (own, message) => {
  await expect(serve({}, own)).rejects.toThrow(message);
});

test('a test host connects through `profile`, and refuses an unknown one', async () => {
  const options = { plugins, profiles: { desk: DESK } };
  const host = await testHost({ ...options, profile: 'desk' });
  const clients = [host, await host.as({ scopes: [] }), await host.as({ profile: undefined })];

  expect(await Promise.all(clients.map(namesOf))).toEqual([DESK.tools.include, DESK.tools.include, ALL]);
  await expect(host.as({ profile: 'other' })).rejects.toThrow('The config has desk.');
  await expect(testHost({ ...options, profile: 'other' })).rejects.toThrow('There is no profile "other".');
});

describe('search', () => {
  test('each profile has its own pinned tools, or else those of the top level', async () => {
    const { main, team } = await serve(
      { search: { pinned: ['get_log'] }, results: false },
      { search: { pinned: ['get_ticket'] } },
      { same: { search: {} } },
    );
    const lists = [main, team, await main.as({ profile: 'same' }), team].map(namesOf);

    expect(await Promise.all(lists)).toEqual(
      ['get_log', 'get_ticket', 'get_log', 'get_ticket'].map((name) => [name, ...SEARCH]),
    );
  });

  test('nothing names a tool or plugin outside the profile', async () => {
    const { main, team } = await serve({ code: true }, { ...DESK, search: { pinned: ['get_s*'] } });
    const seenBy = async (client: typeof team) => {
      const said = [
        toolsOf(client),
        ...['get', 'salary', 'payroll', 'get_salary', 'zzz'].map((query) =>
          client.call('find_tools', { query }),
        ),
        client.call('run_code', { code: 'return findTools("get")' }),
        client.call('run_code', { code: 'return tools.get_salery()' }),
        client.call('call_tool', { name: 'get_salery' }),
        client.call('get_salery'),
      ];
      return Promise.all(said.map((one) => one.then(JSON.stringify, (error: Error) => error.message)));
    };
    const HIDDEN = /get_salary|payroll|Wages/;

    // The main endpoint goes first, so that it fills every cache.
    expect((await seenBy(main)).filter((text) => !HIDDEN.test(text))).toEqual([]);
    expect((await seenBy(team)).filter((text) => HIDDEN.test(text))).toEqual([]);
  });

  test('all profiles share one index, which is built once', async () => {
    const follow = vi.spyOn(ToolIndex.prototype as unknown as { follow(): void }, 'follow');
    const { main, team } = await serve({ search: true }, DESK);
    for (const client of [team, main, team]) await client.call('find_tools', { query: 'ticket' });

    expect(follow).toHaveBeenCalledTimes(1);
    follow.mockRestore();
  });
});

describe('scripts', () => {
  test("a profile's limits replace those of the top level one by one", async () => {
    const { main, team } = await serve({ code: { calls: 1 } }, { code: { timeoutMs: 20 } });
    const other = await serve({ code: { calls: 1 } }, { code: { timeoutMs: 20_000 } });
    const code = 'await tools.get_ticket(); await tools.get_ticket()';

    expect((await team.call('run_code', { code: 'for (;;);' })).text).toContain('timed out after 20 ms');
    expect((await main.call('run_code', { code })).text).toContain('code.calls');
    expect((await other.team.call('run_code', { code })).text).toContain('code.calls');
  });

  test('findTools and readResult are offered only where they are on', async () => {
    const { main, team } = await serve({ code: true }, { search: false, results: false });
    const offers = async (client: typeof team) =>
      /findTools|readResult/.test(JSON.stringify(await toolsOf(client)));

    expect([await offers(main), await offers(team)]).toEqual([true, false]);
    expect((await team.call('run_code', { code: 'await findTools("log")' })).text).toContain('search: false');
    expect((await team.call('run_code', { code: 'await readResult("a")' })).text).toContain('results: false');
  });
});

describe('results', () => {
  test("a profile's maxChars decides the cut and the size of a page", async () => {
    const { main, team } = await serve({ results: { maxChars: 50_000 } }, { results: { maxChars: 1000 } });
    const id = idOf(await team.call('get_log'));

    expect((await main.call('get_log')).text).toBe(LOG);
    expect((await team.call(READ, { id })).text).toBe(LOG.slice(0, 800));
    expect((await main.call(READ, { id })).text).toBe(LOG);
  });

  test("a script's result is read in its profile, and on a main endpoint without scripts", async () => {
    const { main, team } = await serve({ results: true, caller: { scopes: [] } }, { ...DESK, code: true });
    const id = idOf(await team.call('run_code', { code: 'return tools.get_log()' }));
    const length = (of = '') => team.call('run_code', { code: `return (await readResult('${of}')).length` });

    expect((await length(id)).text).toBe(String(LOG.length));
    expect((await main.call(READ, { id })).text).toContain('a line of the log');
    expect((await length(idOf(await main.call('get_salary')))).text).toContain('outside this profile');
  });

  test('one closes when a reload takes its tool out of the profile', async () => {
    const profiles = { team: { results: true } };
    const { url, reload } = await startReloadable({
      plugins,
      rules: { 'similar-tools': 'off' },
      store: ':memory:',
      profiles,
    });
    const client = await connectSecond(`${url}/team`);
    const id = idOf(await client.callTool({ name: 'get_salary' }));
    const read = async () => textOf(await client.callTool({ name: READ, arguments: { id } }));
    expect(await read()).toContain('a line of the log');

    await reload({ profiles: { team: { ...DESK, results: true } } });
    expect(await read()).toContain('may no longer use the tool');
  });

  test.each([{}, { scopes: ['*'] }])('none crosses into a profile, for the caller %j', async (caller) => {
    const { main, team } = await serve({ search: true, results: { maxChars: 200 }, caller }, DESK, {
      wide: {},
    });
    const wide = await main.as({ ...caller, profile: 'wide' });
    const made = [
      main.call('get_salary'),
      wide.call('get_salary'),
      main.call('find_tools', { query: 'get' }),
    ];

    for (const id of (await Promise.all(made)).map(idOf)) {
      expect(await team.call(READ, { id })).toMatchObject({
        isError: true,
        text: expect.stringContaining('outside this profile'),
      });
    }
  });

  test.each([true, false])(
    "an API's answer is bounded only where results are off (top: %s)",
    async (isOn) => {
      const profiles = { team: { results: !isOn } };
      const document = oneOperation('GET /a', { responses: JSON_ANSWER });
      const main = await serveApi(document, { answerBytes: 1000 }, { results: isOn, profiles });
      main.api.handler = answer({ log: LOG });
      const team = await main.as({ profile: 'team' });
      const [kept, bounded] = isOn ? [main, team] : [team, main];

      expect(idOf(await kept.call('run'))).toBeDefined();
      expect((await bounded.call('run')).text).toContain('more than the 1000 bytes');
    },
  );
});
