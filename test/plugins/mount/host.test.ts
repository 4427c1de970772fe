// A mounted server under the rest of the host: scopes, audit, rules, search, tasks and the test kit.
import { join } from 'node:path';
import type { Middleware } from 'flowforge-mcp';
import { createTestHost } from 'flowforge-mcp/testing';
import { expect, onTestFinished, test } from 'vitest';
import { connectFirst, connectSecond, type Message, modern, textOf } from '../../support/clients.js';
import { project } from '../../support/process.js';
import { type Handlers, startFake, text, tool } from './fake.js';
import { as, eventually, mount, TWO_KEYS } from './gateway.js';

const requestedSchema = { type: 'object', properties: { name: { type: 'string' } } };
const ASKS: Handlers = {
  'tools/call': async (_, peer) =>
    text((await peer.ask('elicitation/create', { message: 'Who?', requestedSchema })).result.content.name),
};
const ADA = { action: 'accept', content: { name: 'Ada' } } as const;

test('a tool that needs a scope is hidden from lists, search and calls alike (pitfall 32)', async () => {
  const [open, closed] = await Promise.all([startFake(), startFake()]);
  const servers = { open: { url: open.url }, closed: { url: closed.url, scopes: ['admin'] } };
  const gateway = await mount(servers, { ...TWO_KEYS, search: { pinned: ['*'] } }, as('ann'));
  const found = await gateway.call('find_tools', { query: 'work' });

  expect(await gateway.names()).not.toContain('closed_work');
  expect(found.structuredContent.tools).toMatchObject([{ name: 'open_work' }]);
  await expect(gateway.call('closed_work')).rejects.toThrow();
  expect(
    await gateway.call('call_tool', { name: 'closed_work' }).catch(() => ({ isError: true })),
  ).toMatchObject({
    isError: true,
  });
  expect(closed.got('tools/call')).toEqual([]);
});

test("a search finds a server's tools by its name, even without a prefix (pitfall 35)", async () => {
  const lists = (name: string) => startFake({ 'tools/list': () => ({ tools: [tool(name)] }) });
  const [crm, wiki] = await Promise.all([lists('merge'), lists('publish')]);
  const servers = { crm: { url: crm.url, prefix: '' }, wiki: { url: wiki.url } };
  const { call } = await mount(servers, { search: true });

  expect((await call('find_tools', { query: 'crm' })).structuredContent.tools).toMatchObject([
    { name: 'merge' },
  ]);
});

test('a schema that clients would refuse is withheld alone (pitfall 7)', async () => {
  const taking = (name: string, a: Message) =>
    tool(name, { inputSchema: { type: 'object', properties: { a } } });
  const tools = [
    tool('good'),
    taking('dangling', { $ref: '#/$defs/gone' }),
    taking('mistyped', { type: 'text' }),
    tool('listy', { inputSchema: { type: 'array' } }),
    tool('out', { outputSchema: { type: 'object', properties: { a: { $ref: '#/$defs/gone' } } } }),
  ];
  const { url } = await startFake({ 'tools/list': () => ({ tools }) });
  const gateway = await mount({ up: { url } });

  expect((await (await connectFirst(gateway.url)).listTools()).tools).toMatchObject([{ name: 'up_good' }]);
  for (const name of ['dangling', 'mistyped', 'listy', 'out']) expect(gateway.log()).toContain(name);
});

test('of two servers that claim one URI, the later is withheld, whichever is up first', async () => {
  const claiming = (who: string, more?: Handlers) =>
    startFake({
      'resources/list': () => ({
        resources: [
          { uri: 'a://same', name: 'doc' },
          { uri: `a://${who}`, name: 'doc' },
        ],
      }),
      'resources/read': ({ uri }) => ({ contents: [{ uri, text: who }] }),
      ...more,
    });
  const second = await claiming('second');
  const first = await claiming('first', {
    'tools/list': () =>
      eventually(() => {
        expect(second.got('resources/list')).toHaveLength(1);
        return { tools: [] };
      }),
  });
  const { client, log } = await mount({ first: { url: first.url }, second: { url: second.url } });

  expect((await client.listResources()).resources.map(({ uri }) => uri).sort()).toEqual([
    'a://first',
    'a://same',
    'a://second',
  ]);
  expect((await client.readResource({ uri: 'a://same' })).contents).toMatchObject([{ text: 'first' }]);
  expect(log()).toMatch(/withheld.*a:\/\/same|a:\/\/same.*withheld/);
});

test('each call is audited once, by the name that clients see', async () => {
  const lines: Message[] = [];
  const { url } = await startFake();
  const gateway = await mount(
    { up: { url } },
    { ...TWO_KEYS, audit: { to: (line) => void lines.push(line) } },
    as('ann'),
  );
  await gateway.call('up_work');

  expect(lines).toMatchObject([{ plugin: 'up', tool: 'up_work', outcome: 'ok' }]);
});

test('a call that is over before it reaches the server is not sent', async () => {
  const fake = await startFake();
  let passedOn: Promise<unknown> | undefined;
  const late: Middleware = async ({ ctx, args }, next) => {
    if (!args.late) return next();
    passedOn = new Promise<void>(ctx.onAbort).then(next);
    return passedOn;
  };
  const gateway = await mount({ up: { url: fake.url, timeoutMs: 500 } }, { middleware: [late] });
  await gateway.call('up_work', { late: true });
  await passedOn?.catch(() => {});
  await gateway.call('up_work');

  expect(fake.got('tools/call').map(({ params }) => params.arguments)).toEqual([{}]);
});

test.each([connectFirst, connectSecond])(
  'a question crosses search and consent, and the call runs once (%#)',
  async (connect) => {
    const fake = await startFake({
      ...ASKS,
      'tools/list': () => ({ tools: [tool('work', { annotations: { destructiveHint: true } })] }),
    });
    const { url } = await mount(
      { up: { url: fake.url } },
      { search: true, tools: { confirmDestructive: true } },
    );
    const client = await connect(url, { elicitation: {} });
    const asked: string[] = [];
    const answer = async ({ params }: Message) => {
      asked.push(params.message);
      return params.message === 'Who?' ? ADA : { action: 'accept' as const, content: { confirm: true } };
    };
    if ('listen' in client) client.setRequestHandler('elicitation/create', answer);
    else client.fallbackRequestHandler = answer;

    expect(textOf(await client.callTool({ name: 'call_tool', arguments: { name: 'up_work' } }))).toBe('Ada');
    expect(asked).toEqual([expect.stringContaining('up_work'), 'Who?']);
    expect(fake.got('tools/call')).toHaveLength(1);
  },
);

test('an override makes a mounted tool a task, which asks its question and runs once', async () => {
  const fake = await startFake(ASKS);
  const { url } = await mount({ up: { url: fake.url, overrides: { work: { task: 'optional' } } } });
  const raw = modern(url, { elicitation: {}, extensions: { 'io.modelcontextprotocol/tasks': {} } });
  const { taskId } = (await raw.ask('tools/call', { name: 'up_work' })).result;
  const ask = async (method: string, more = {}) =>
    (await raw.ask(method, { taskId, ...more }, { 'mcp-name': taskId })).result;
  const reaching = (status: string) =>
    eventually(async () => {
      const task = await ask('tasks/get');
      expect(task).toMatchObject({ status });
      return task;
    });
  const [key = ''] = Object.keys((await reaching('input_required')).inputRequests);
  await ask('tasks/update', { inputResponses: { [key]: ADA } });

  expect(textOf((await reaching('completed')).result)).toBe('Ada');
  expect(fake.got('tools/call')).toHaveLength(1);
});

test.each(['2025', '2026'] as const)(
  "the test kit mounts a client's file, and answers questions as of %s",
  async (era) => {
    const { url } = await startFake(ASKS);
    const folder = project({ '.mcp.json': JSON.stringify({ mcpServers: { up: { url, required: true } } }) });
    const host = await createTestHost({ mount: [join(folder, '.mcp.json')], era });
    onTestFinished(() => host.close());

    expect(await host.call('up_work', {}, { answers: [{ name: 'Ada' }] })).toMatchObject({
      text: 'Ada',
      asked: ['Who?'],
    });
  },
);
