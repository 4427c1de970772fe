import type { Client } from '@modelcontextprotocol/client';
import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { type ConfigInput, definePlugin, definePrompt, defineTool } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import { connectFirst, connectSecond, startHttp } from '../../support/clients.js';
import { project, run } from '../../support/process.js';
import { tool } from '../../support/test-host.js';
import { makeDepot, weigher } from './depot.js';

const THREE = ['find_tools', 'call_read_only_tool', 'call_tool'];
const COUNT = { name: 'count_crates', arguments: { aisle: 2 } };
const auth: ConfigInput['auth'] = {
  type: 'api-key',
  keys: ['read', 'write'].map((name) => ({
    name,
    secret: `the-key-of-a-caller-that-may-${name}`,
    scopes: [name],
  })),
};
const keyOf = (name: string) => ({ 'X-API-Key': `the-key-of-a-caller-that-may-${name}` });

async function serve({ plugins = [], ...config }: ConfigInput = {}, entry: object = {}) {
  const depot = makeDepot();
  const { url } = await startHttp({
    search: true,
    results: false,
    ...config,
    plugins: [{ ...depot.entry, ...entry }, ...plugins],
  });
  return { ...depot, url };
}

function using(client: Client) {
  const call = async (name: string, args: Record<string, unknown>) => {
    const result = await client.callTool({ name, arguments: args });
    return { ...result, text: Object(result.content[0]).text as string };
  };
  return {
    client,
    call,
    listed: async () => (await client.listTools()).tools.map(({ name }) => name),
    found: async (query: string) =>
      Object((await call('find_tools', { query })).structuredContent).tools.map(
        ({ name }: { name: string }) => name,
      ),
  };
}

const connect = async (url: string, key?: string) =>
  using(await connectSecond(url, {}, key ? keyOf(key) : {}));

describe.each([
  ['2025', connectFirst],
  ['2026', connectSecond],
])('a client of %s', (era, open) => {
  test('finds a whole listing, and calls it with progress', async () => {
    const whole = (await (await connectSecond((await serve({ search: false })).url)).listTools()).tools;
    const { url, runs } = await serve({ search: { pinned: ['label_*'] } });
    const { client, call, listed } = using((await open(url)) as Client);

    expect(await listed()).toEqual(['label_pallet', ...THREE]);
    const { structuredContent } = await call('find_tools', {
      query: 'how many crates in aisle 2',
      limit: 1,
      detail: 'full',
    });
    expect(structuredContent).toEqual({ tools: [whole[0]] });

    const progress: unknown[] = [];
    const options = { onprogress: (report: unknown) => void progress.push(report) };
    const request = { name: 'call_read_only_tool', arguments: COUNT };
    const result = await Reflect.apply(client.callTool, client, [
      request,
      ...(era === '2025' ? [undefined] : []),
      options,
    ]);
    expect(result.structuredContent).toEqual({ crates: 20 });
    expect(progress).toMatchObject([{ progress: 1, message: 'Halfway' }]);
    expect(runs).toEqual(['count_crates']);
  });

  test("is asked the inner tool's questions, and for consent to it alone", async () => {
    const { url, runs } = await serve({ tools: { confirmDestructive: true } });
    const client = (await open(url, { elicitation: {} })) as Client;
    const asked: string[] = [];
    client.setRequestHandler(
      (era === '2025' ? ElicitRequestSchema : 'elicitation/create') as 'elicitation/create',
      ({ params }) => {
        asked.push(params.message);
        return params.message.includes('label')
          ? { action: 'accept', content: { label: 'Fragile' } }
          : { action: 'decline' };
      },
    );
    const { call } = using(client);

    expect((await call('call_tool', COUNT)).structuredContent).toEqual({ crates: 20 });
    expect((await call('call_tool', { name: 'label_pallet' })).text).toBe('Fragile');
    expect((await call('call_tool', { name: 'burn_crates' })).isError).toBe(true);
    expect(asked).toEqual(['Which label?', expect.stringContaining('Run burn_crates?')]);
    expect(runs).not.toContain('burn_crates');
  });
});

test('call_read_only_tool refuses any other tool, which call_tool and a direct call both run', async () => {
  const { url, runs } = await serve();
  const { call } = await connect(url);

  const refused = await call('call_read_only_tool', { name: 'burn_crates' });
  expect(refused).toMatchObject({ isError: true, text: expect.stringContaining('with call_tool') });
  const nested = await call('call_read_only_tool', { name: 'call_tool', arguments: { name: 'burn_crates' } });
  expect(nested.isError).toBe(true);
  expect(runs).toEqual([]);
  expect((await call('call_tool', { name: 'burn_crates' })).text).toBe('Burnt.');
  expect((await call('burn_crates', {})).text).toBe('Burnt.');
});

test('a model is told what was wrong with a call, and JSON text is taken for an object', async () => {
  const { call } = await connect((await serve()).url);
  const mistakes: [string, Record<string, unknown>, RegExp][] = [
    ['call_tool', {}, /needs the name/],
    ['call_tool', { name: 'count_crate' }, /Unknown tool "count_crate".*find_tools.* "count_crates"\?$/],
    ['call_tool', { name: 'count_crates', aisle: 2 }, /no parameter "aisle"/],
    ['call_tool', { name: 'count_crates', arguments: [2] }, /must be an object/],
    ['call_tool', { name: 'count_crates', arguments: { aisle: 'two' } }, /count_crates:\n- aisle/],
    ['call_tool', { name: 'find_tools' }, /Call find_tools directly/],
    [
      'call_tool',
      { ...COUNT, arguments: `{"aisle":${'['.repeat(5000)}${']'.repeat(5000)}}` },
      /limits\.depth/,
    ],
    ['call_tool', { ...COUNT, arguments: '{"aisle": 2, "__proto__": {}}' }, /cannot be called "__proto__"/],
    ['find_tools', { query: 'a'.repeat(2001) }, /query.*2000/],
    ['find_tools', { query: [] }, /query/],
    ['find_tools', { query: Array(11).fill('crates') }, /query.*10/],
    ['find_tools', { query: 'crates', limit: 0 }, /limit/],
  ];
  for (const [name, args, message] of mistakes) {
    expect(await call(name, args)).toMatchObject({ isError: true, text: expect.stringMatching(message) });
  }
  expect((await call('call_tool', { ...COUNT, arguments: '{"aisle": 3}' })).text).toBe('{"crates":30}');
});

test('a long integer in JSON text is refused, not rounded', async () => {
  const { url, publish } = await serve();
  const input = { type: 'object', properties: { grams: { type: 'number', description: 'The weight.' } } };
  publish({ tools: [defineTool({ name: 'weigh', description: 'Weigh it.', input, run: (args) => args })] });
  const { call, found } = await connect(url);
  await expect.poll(() => found('weigh')).toEqual(['weigh']);
  const weigh = (grams: string) => call('call_tool', { name: 'weigh', arguments: `{"grams":${grams}}` });
  expect((await weigh('9007199254740991')).text).toBe('{"grams":9007199254740991}');
  expect(await weigh('9007199254740993')).toMatchObject({
    isError: true,
    text: expect.stringContaining('grams'),
  });
});

test('a caller finds, is told of and calls only what its scopes allow', async () => {
  const safe = { name: 'safe', use: [weigher('weigh_gold', 'Weigh crates of gold.')], scopes: ['write'] };
  const { url, runs } = await serve({ auth, unscoped: 'deny', plugins: [{ ...safe, preset: 'essential' }] });
  const [reader, writer] = [await connect(url, 'read'), await connect(url, 'write')];
  const pluginsFor = async ({ client }: typeof reader) => (await client.listTools()).tools[0]?.description;

  expect(await reader.listed()).toEqual(THREE);
  expect(await pluginsFor(reader)).toMatch(/Plugins: depot\.$/);
  expect(await pluginsFor(writer)).toMatch(/Plugins: depot, safe\.$/);
  expect(await reader.found('crates')).toEqual(['count_crates']);
  expect(await reader.found('burn_crates')).toEqual(['count_crates']);
  expect(await writer.found('crates')).toEqual(['weigh_gold', 'burn_crates']);
  for (const outer of ['call_tool', 'call_read_only_tool']) {
    await expect(reader.call(outer, { name: 'burn_crates' })).rejects.toThrow(/scope/);
  }
  expect((await reader.call('call_tool', COUNT)).text).toBe('{"crates":20}');
  expect(runs).toEqual(['count_crates']);
});

test.each([
  ['tools.readOnly', { tools: { readOnly: true } }, {}],
  ['tools.include', { tools: { include: ['count_*'] } }, {}],
  ["the entry's filter", {}, { tools: { exclude: ['burn_*'] } }],
])('what %s drops is neither found nor called, and the three stay', async (_, config, entry) => {
  const { url, runs } = await serve(config, entry);
  const { call, found, listed } = await connect(url);

  expect(await listed()).toEqual(THREE);
  expect(await found('crates')).toEqual(['count_crates']);
  expect((await call('call_tool', { name: 'burn_crates' })).text).toContain('Unknown tool');
  expect(runs).toEqual([]);
});

test('a call counts once against the rate limit', async () => {
  const { url, runs } = await serve({ limits: { callsPerMinute: 2 } });
  const { call } = await connect(url);

  await call('call_tool', COUNT);
  await call('call_tool', COUNT);
  await expect(call('call_tool', COUNT)).rejects.toThrow('callsPerMinute');
  expect(runs).toHaveLength(2);
});

test('it follows each publish, under the names that clients see', async () => {
  const { url, publish } = await serve({}, { prefix: 'east' });
  const { call, found } = await connect(url);
  const forApp = defineTool({
    name: 'weigh_again',
    description: 'Weigh a lorry again.',
    _meta: { ui: { visibility: ['app'] } },
    run: () => '',
  });
  expect(await found('lorry')).toEqual([]);

  publish({ tools: [weigher('weigh_lorry', 'Weigh a lorry.'), forApp] });
  await expect.poll(() => found('lorry')).toEqual(['east_weigh_lorry']);
  expect((await call('call_tool', { name: 'east_weigh_lorry' })).text).toBe('weigh_lorry ran');

  publish({ tools: [weigher('weigh_barge', 'Weigh a barge.')] });
  await expect.poll(() => found('weigh')).toEqual(['east_weigh_barge']);
  expect((await call('call_tool', { name: 'east_weigh_lorry' })).isError).toBe(true);
});

test('clients are told of a publish only if it changes what they list', async () => {
  const { url, publish } = await serve({ search: { pinned: ['weigh_barge'] }, http: { sse: true } });
  const client = await connectFirst(url.replace('/mcp', '/sse'));
  const notices: string[] = [];
  client.fallbackNotificationHandler = async ({ method }) => void notices.push(method);

  // The prompt's notice shows that the first publish has been announced.
  const prompts = [definePrompt({ name: 'plan_day', description: 'Plan the day.', run: () => 'Plan it.' })];
  publish({ prompts, tools: [weigher('weigh_lorry', 'Weigh a lorry.')] });
  await expect.poll(() => notices).toEqual(['notifications/prompts/list_changed']);
  publish({ prompts, tools: [weigher('weigh_barge', 'Weigh a barge.')] });
  await expect.poll(() => notices.slice(1)).toEqual(['notifications/tools/list_changed']);
});

test('a tool with the name of one of the three is reached through call_tool', async () => {
  const { url, publish } = await serve({ search: { pinned: ['find_*'] } });
  const { call, found, listed } = await connect(url);
  publish({ tools: [weigher('find_tools', 'Find hammers and saws.')] });

  await expect.poll(() => found('hammers')).toEqual(['find_tools']);
  expect(await listed()).toEqual(THREE);
  expect((await call('call_tool', { name: 'find_tools' })).text).toBe('find_tools ran');
});

test("another plugin's meta tool is reached through both, by its own hint", async () => {
  const metaTools = [tool('count_tools', { annotations: { readOnlyHint: true } }), tool('run_tools')];
  const { call } = await connect((await serve({ plugins: [definePlugin({ name: 'meta', metaTools })] })).url);

  expect((await call('call_read_only_tool', { name: 'count_tools' })).text).toBe('count_tools');
  expect((await call('call_read_only_tool', { name: 'run_tools' })).text).toContain('not marked read-only');
  expect((await call('call_tool', { name: 'run_tools' })).text).toBe('run_tools');
});

test('call_tool lists the confirmation token, and hands it to the inner tool', async () => {
  const { url } = await serve({ tools: { confirmDestructive: true, confirmByToken: true } });
  const { client, call } = await connect(url);
  const { tools } = await client.listTools();
  const { text } = await call('call_tool', { name: 'burn_crates' });
  const confirmation_token = /confirmation_token: (\S+)$/.exec(text)?.[1];

  expect(tools.filter(({ inputSchema }) => inputSchema.properties?.confirmation_token)).toMatchObject([
    { name: 'call_tool' },
  ]);
  expect((await call('call_tool', { name: 'burn_crates', confirmation_token })).text).toBe('Burnt.');
});

test('the call command reaches the three', async () => {
  const paths = { '/crates': { get: { summary: 'Counts the crates.' } } };
  const cwd = project({
    'api.json': JSON.stringify({ openapi: '3.0.0', paths }),
    'config.json': JSON.stringify({
      search: true,
      apis: { depot: { spec: 'api.json', baseUrl: 'http://127.0.0.1:1' } },
    }),
  });
  expect(
    await run(['call', 'find_tools', '--config', 'config.json', '--args', '{"query":"crates"}'], { cwd }),
  ).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('depot_get_crates'),
  });
});

test('the three pass check --strict, in under 2,500 characters', async () => {
  const { tools } = await (await connectSecond((await serve()).url)).listTools();
  const listing = JSON.stringify({ tools });
  const checked = await run(['check', '--strict', '--file', 'tools.json'], {
    cwd: project({ 'tools.json': listing }),
  });

  expect(checked).toMatchObject({ status: 0, stdout: expect.stringContaining('No problems in 3 tools.') });
  expect(listing.length).toBeLessThan(2500);
});
