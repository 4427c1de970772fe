// A 2026 server that runs calls as tasks. A host of our own plays it.
import { getRequestListener } from '@hono/node-server';
import { type Context, defineTool, RpcError } from 'flowforge-mcp';
import { expect, onTestFinished, test } from 'vitest';
import { about } from '../../support/class-tool.js';
import { messagesOf, modern, startHttp, textOf } from '../../support/clients.js';
import { serve } from './fake.js';
import { eventually, mount } from './gateway.js';

const TAKES_TASKS = { elicitation: {}, extensions: { 'io.modelcontextprotocol/tasks': {} } };
const CALL = { name: 'up_work' };

async function mountTask(run: (ctx: Context) => unknown) {
  const work = defineTool({ ...about('work'), task: 'required', run: (_, ctx) => run(ctx) });
  const { url } = await startHttp({ plugins: [[work]] });
  return (await mount({ up: { url } })).url;
}

test("its task's question and result cross, for a client that takes tasks", async () => {
  const url = await mountTask(async (ctx) => `Went: ${await ctx.confirm('Go?', { key: 'go' })}`);
  const client = modern(url, TAKES_TASKS);
  const { inputRequests, requestState } = (await client.ask('tools/call', CALL)).result;
  const inputResponses = { go: { action: 'accept', content: { confirm: true } } };
  const { result } = await client.ask('tools/call', { ...CALL, requestState, inputResponses });

  expect(inputRequests).toMatchObject({ go: { params: { message: 'Go?' } } });
  expect(textOf(result)).toBe('Went: true');
  expect(await modern(url).ask('tools/call', CALL)).toMatchObject({ error: { code: -32021 } });
});

test("a failed task gives the server's error", async () => {
  const url = await mountTask(() => Promise.reject(new RpcError(-31999, 'Quota spent', { resetsIn: 60 })));

  expect((await modern(url, TAKES_TASKS).ask('tools/call', CALL)).error).toEqual({
    code: -31999,
    message: 'Quota spent',
    data: { resetsIn: 60 },
  });
});

test('a running task reports its status as progress, and is cancelled with the call', async () => {
  let signal: AbortSignal | undefined;
  const url = await mountTask((ctx) => {
    ({ signal } = ctx);
    ctx.progress(1, 2, 'half');
    return new Promise(() => {});
  });
  const leave = new AbortController();
  const call = { ...CALL, _meta: { progressToken: 1 } };
  const stream = messagesOf(await modern(url, TAKES_TASKS).send('tools/call', call, {}, leave.signal));
  await eventually(async () => expect((await stream.next()).value.params.message).toContain('half'));
  expect(signal?.aborted).toBe(false);
  leave.abort();

  await eventually(() => expect(signal?.aborted).toBe(true));
});

test.each([500, 503, 429])(
  'a poll that is answered with %i is made again, and the call is not',
  async (status) => {
    let runs = 0;
    let polls = 0;
    const work = defineTool({ ...about('work'), task: 'required', run: () => `Run ${++runs}` });
    const upstream = await startHttp({ plugins: [[work]] });
    const forward = getRequestListener((request) => upstream.fetch(request), {
      overrideGlobalObjects: false,
    });
    const flaky = await serve((request, response) =>
      request.headers['mcp-method'] === 'tasks/get' && ++polls === 1
        ? response.writeHead(status).end()
        : forward(request, response),
    );
    onTestFinished(flaky.stop);
    const { url } = await mount({ up: { url: flaky.url } });

    expect(textOf((await modern(url, TAKES_TASKS).ask('tools/call', CALL)).result)).toBe('Run 1');
    expect(polls).toBeGreaterThan(1);
  },
);

test('a poll that is told to wait is not made again while another call gets through its retries', async () => {
  const polls = new Map<unknown, number>();
  const work = defineTool({ ...about('work'), task: 'required', run: () => 'Done' });
  const upstream = await startHttp({ plugins: [[work]] });
  const forward = getRequestListener((request) => upstream.fetch(request), { overrideGlobalObjects: false });
  const busy = await serve((request, response) => {
    const { 'mcp-method': method, 'mcp-name': task } = request.headers;
    if (method !== 'tasks/get') return forward(request, response);
    const count = (polls.get(task) ?? 0) + 1;
    polls.set(task, count);
    if (task === [...polls.keys()][0]) return response.writeHead(429, { 'retry-after': '3600' }).end();
    return count < 3 ? response.writeHead(429).end() : forward(request, response);
  });
  onTestFinished(busy.stop);
  const client = modern((await mount({ up: { url: busy.url } })).url, TAKES_TASKS);
  const leave = new AbortController();
  onTestFinished(() => leave.abort());
  client.send('tools/call', CALL, {}, leave.signal).catch(() => {});
  await eventually(() => expect(polls.size).toBe(1));

  expect(textOf((await client.ask('tools/call', CALL)).result)).toBe('Done');
  expect([...polls.values()][0]).toBe(1);
});
