// Entries that a source publishes for some callers only.
import { type Audience, definePrompt, defineResource, type Publication, ToolError } from 'flowforge-mcp';
import { describe, expect, test, vi } from 'vitest';
import { as, TWO_KEYS } from '../plugins/mount/gateway.js';
import { connectFirst, connectSecond, modern, startHttp, textOf } from '../support/clients.js';
import { BOTH_ERAS, namesOf, source, tool } from '../support/test-host.js';

const everyones = tool('open_door');
const payroll = tool('read_payroll', {
  description: 'Reads the SECRET payroll.',
  input: { type: 'object', properties: { team: { type: 'string', 'x-mcp-header': 'SECRET' } } },
});
const prompt = definePrompt({
  name: 'raise',
  description: 'SECRET',
  complete: () => ['SECRET'],
  run: () => 'SECRET',
});
const file = defineResource({ uri: 'hr://files/7', name: 'SECRET', run: () => 'SECRET' });
const files = defineResource({ uri: 'hr://files/{id}', name: 'files', run: () => 'any file' });
const connect = tool('connect', {
  standsIn: true,
  run() {
    throw new ToolError('A link.');
  },
});

/** Each caller has the entries under their name. Only `ann` has the instructions. */
function publication(has: Record<string, object[]>, prepare?: Audience<object>['prepare']): Publication {
  const select: Audience<object>['select'] = ({ tokenInfo }) => ({
    entries: new Set(has[tokenInfo?.sub ?? ''] ?? []),
    hasInstructions: tokenInfo?.sub === 'ann',
  });
  return {
    tools: [everyones, payroll, connect],
    prompts: [prompt],
    resources: [file, files],
    instructions: 'SECRET instructions.',
    audience: { select, prepare },
  };
}

const USUAL = { ann: [everyones, payroll, prompt, file, files], bob: [everyones, files] };

async function start(first: Publication, more = {}, entry = {}) {
  const hr = source('hr', first, { foreign: true });
  const host = await startHttp({ ...TWO_KEYS, plugins: [{ use: hr.plugin, ...entry }], ...more });
  const ask = async (name: string, method: string, params = {}) =>
    (await modern(host.url).send(method, params, as(name))).text();
  return { ...host, publish: hr.publish, ask };
}

const calling = (name: string, args = {}) => ['tools/call', { name, arguments: args }] as const;

describe('an entry that is not for a caller', () => {
  test('is on no route of that caller, and on each of its own caller', async () => {
    const { ask } = await start(publication(USUAL), { code: true });
    const routes = [
      ['tools/list'],
      ['prompts/list'],
      ['resources/list'],
      ['server/discover'],
      ['prompts/get', { name: 'hr_raise' }],
      ['resources/read', { uri: 'hr://files/7' }],
      [
        'completion/complete',
        { ref: { type: 'ref/prompt', name: 'hr_raise' }, argument: { name: 'a', value: '' } },
      ],
      calling('hr_read_payroll', { team: 'a' }),
      calling('run_code', { code: "return await findTools('payroll')" }),
    ] as const;
    for (const [method, params] of routes) {
      if (method !== 'tools/list') expect(await ask('ann', method, params), method).toContain('SECRET');
      expect(await ask('bob', method, params), method).not.toContain('SECRET');
    }
  });

  test('is refused as a name that nobody has, and is never suggested', async () => {
    const { ask } = await start(publication(USUAL));
    const refusal = async (name: string) =>
      JSON.parse((await ask('bob', ...calling(name))).replace(name, '')).error;
    expect(await refusal('hr_read_payroll')).toEqual(await refusal('hr_read_nothing'));
    expect(await ask('ann', ...calling('hr_read_payrol'))).toContain('hr_read_payroll');
    expect(await ask('bob', ...calling('hr_read_payrol'))).not.toContain('payroll');
  });

  test('is not found, counted or described by search', async () => {
    const { ask } = await start(publication(USUAL), { search: true });
    for (const query of ['payroll', 'hr']) {
      expect(await ask('ann', ...calling('find_tools', { query }))).toContain('SECRET');
      expect(await ask('bob', ...calling('find_tools', { query }))).not.toMatch(/SECRET|read_payroll/);
    }
    expect(await ask('bob', 'tools/list')).not.toContain('SECRET');
    expect(await ask('bob', ...calling('call_tool', { name: 'hr_read_payroll' }))).toContain('Unknown tool');
  });

  test("does not hide that caller's own template", async () => {
    const { ask } = await start(publication(USUAL));
    expect(await ask('bob', 'resources/read', { uri: 'hr://files/7' })).toContain('any file');
  });
});

test('only the caller whose list has changed is told', async () => {
  const host = await start(publication(USUAL), { http: { sse: true } });
  const heard: string[] = [];
  for (const name of ['ann', 'bob']) {
    const client = await connectFirst(`${new URL(host.url).origin}/sse`, {}, as(name));
    client.fallbackNotificationHandler = async ({ method }) =>
      void heard.push(`${name} ${method.split('/')[1]}`);
  }
  host.publish(publication({ ...USUAL, bob: [everyones, files, payroll] }));
  await vi.waitFor(() => expect(heard).toHaveLength(1));
  host.publish(publication({ ann: [everyones, payroll, file, files], bob: [everyones, files, payroll] }));
  await vi.waitFor(() => expect(heard).toEqual(['bob tools', 'ann prompts']));
});

describe('prepare', () => {
  const late = async (entry = {}) => {
    const prepare = vi.fn(async () => host.publish(publication(USUAL)));
    const host = await start(publication({ ann: [connect] }, prepare), {}, entry);
    return { ...host, prepare };
  };

  test.each(BOTH_ERAS)('publishes in time for the first list, in %s', async (era) => {
    const { url } = await late();
    const client = await (era === '2025' ? connectFirst : connectSecond)(url, {}, as('ann'));
    expect(await namesOf({ client } as never)).toEqual(['hr_open_door', 'hr_read_payroll']);
  });

  test('publishes in time for a call, whose scopes are then checked', async () => {
    const { ask } = await late({ overrides: { read_payroll: { scopes: ['hr'] } } });
    expect(await ask('ann', ...calling('hr_read_payroll'))).toContain('needs these scopes: hr');
    expect(await (await late()).ask('ann', ...calling('hr_open_door'))).toContain('"text":"open_door"');
  });

  test("is not run for a caller without the plugin's scopes", async () => {
    const { ask, prepare } = await late({ scopes: ['hr'] });
    expect(await ask('ann', 'tools/list')).toContain('"tools":[]');
    expect(prepare).not.toHaveBeenCalled();
  });
});

describe('a stand-in', () => {
  test('that succeeds without publishing is not taken for the call', async () => {
    const idle = tool('connect', { standsIn: true });
    const { ask } = await start({ tools: [idle] });
    expect(await ask('bob', ...calling('hr_open_door'))).toContain('Unknown tool');
  });

  test('gets every unknown name with its prefix, whatever the filters, and stays callable when it is not listed', async () => {
    const tools = { include: ['*open_*'] };
    const { url } = await start(publication({ ...USUAL, bob: [connect] }), { tools }, { tools });
    const [ann, bob] = [await connectSecond(url, {}, as('ann')), await connectSecond(url, {}, as('bob'))];
    expect(await namesOf({ client: bob })).toEqual(['hr_connect']);
    for (const name of ['hr_open_door', 'hr_nothing'])
      expect(textOf(await bob.callTool({ name }))).toBe('A link.');
    await expect(bob.callTool({ name: 'other_door' })).rejects.toThrow('Unknown tool');
    expect(await namesOf({ client: ann })).toEqual(['hr_open_door']);
    await expect(ann.callTool({ name: 'hr_nothing' })).rejects.toThrow('Unknown tool');
    expect(textOf(await ann.callTool({ name: 'hr_connect' }))).toBe('A link.');
  });
});
