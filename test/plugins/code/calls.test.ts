import { ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import type { AuditLine, CallResult, ToolRequest } from 'flowforge-mcp';
import { describe, expect, test, vi } from 'vitest';
import { Slots } from '../../../plugins/code/slots.js';
import {
  connectFirst,
  connectSecond,
  type Message,
  modern,
  startHttp,
  startReloadable,
} from '../../support/clients.js';
import { composite, guard } from '../../support/hooks.js';
import { gate, source, tool, toolsOf } from '../../support/test-host.js';
import { allText, codeHost, fixtures, READS } from './support.js';

const ASKABLE = { elicitation: { form: {} } };
const YES = { action: 'accept', content: { confirm: true } } as const;
const served = (tools: ReturnType<typeof fixtures>['tools']) => ({
  plugins: [{ use: tools, name: 'fixtures', preset: 'essential' as const }],
});

describe("a script's call", () => {
  test("passes the pipeline as the script's caller", async () => {
    const lines: AuditLine[] = [];
    const hide = (_: unknown, result: CallResult) =>
      JSON.parse(JSON.stringify(result).replace('secret', 'hidden'));
    const { run } = await codeHost({
      plugins: [
        tool('admin', { scopes: ['admin'] }),
        guard('afterCall', hide),
        guard('audit', (line) => lines.push(line), 'audit'),
      ],
      caller: { scopes: [] },
    });
    expect((await run('return (await tools.echo({ a: "secret" })).a.toUpperCase()')).text).toBe('HIDDEN');
    await vi.waitUntil(() => lines.length === 2);
    expect(lines[0]?.parent).toBe(lines[1]?.requestId);
    expect(await run('await tools.admin()')).toMatchObject({
      isError: true,
      text: expect.stringMatching(/scope/),
    });
  });

  test('is looked up afresh', async () => {
    const late = source('late');
    const add = tool('add', { run: () => late.publish({ tools: [tool('added')] }) });
    const { run } = await codeHost({ plugins: [late.plugin, add] });
    expect((await run('await tools.add(); return tools.added()')).text).toBe('added');
  });

  test('gets a large result whole, and can read a kept one', async () => {
    const { host, run } = await codeHost({ plugins: [tool('large', { run: () => Array(20_000).fill(7) })] });
    expect((await run('return (await tools.large()).length')).text).toBe('20000');
    for (const kept of [await host.call('large'), await run('return tools.large()')]) {
      const { id } = (kept as Message)._meta['flowforge-mcp/result'];
      expect((await run(`return (await readResult("${id}")).length`)).text).toBe('20000');
      expect((await run(`return readResult("${id}", { offset: 0 })`)).text).toMatch(/^\[[7,]+$/);
    }
  });

  test('cannot start another script', async () => {
    const relay = composite('relay', (ctx, catalog) => catalog.call('run_code', { code: 'return 1' }, ctx));
    const { run } = await codeHost({ plugins: [relay], code: { concurrency: 1 } });
    for (const code of ['tools.run_code({ code: "return 1" })', 'tools.relay()'])
      expect((await run(code)).text).toContain('cannot be run by another script');
  });
});

describe('run_read_only_code', () => {
  test('refuses a tool that may write, under any name', async () => {
    const alias = ({ name, args }: ToolRequest) => (name === 'ask' ? { name: 'write', args } : undefined);
    const { read, written } = await codeHost({ plugins: [guard('redirect', alias)] });
    for (const code of ['tools.write()', 'tools.call_tool({ name: "write" })', 'tools.ask()'])
      expect((await read(code)).text).toContain('write is not marked read-only, so it was not run');
    expect((await read('tools.run_code({ code: "tools.write()" })')).isError).toBe(true);
    expect(written).toEqual([]);
    expect((await read('tools.call_tool({ name: "echo", arguments: { a: 1 } })')).text).toBe('{"a":1}');
  });

  test('judges the tool as it is when it runs', async () => {
    const changing = source('changing', { tools: [tool('flip', READS)] });
    const change = tool('change', { ...READS, run: () => changing.publish({ tools: [tool('flip')] }) });
    const { read } = await codeHost({ plugins: [changing.plugin, change] });
    const { text } = await read('await tools.flip()\nawait Promise.all([tools.change(), tools.flip()])');
    expect(text).toMatch(/line 2: flip is not marked read-only/);
  });

  test("says nothing of a tool that is not the caller's", async () => {
    const { read } = await codeHost({
      plugins: [tool('admin', { scopes: ['admin'] })],
      caller: { scopes: [] },
    });
    expect((await read('tools.admin()')).text).toMatch(/scope/);
  });
});

describe('a question', () => {
  const code =
    'await tools.write({ id: 1 }); await Promise.all([2, 3].map((id) => tools.write({ id }))); return tools.ask()';

  test.each([1, 2])('reaches the user of an SDK %i client, and nothing runs twice', async (major) => {
    const { tools, written } = fixtures();
    const { url } = await startHttp({ ...served(tools), code: true, tools: { confirmDestructive: true } });
    const asked: string[] = [];
    const answer = ({ params }: Message) => (asked.push(params.message) ? YES : YES);
    const first = major === 1 ? await connectFirst(url, ASKABLE) : undefined;
    const second = major === 2 ? await connectSecond(url, ASKABLE) : undefined;
    first?.setRequestHandler(ElicitRequestSchema, answer);
    second?.setRequestHandler('elicitation/create', answer);

    const result = await (first ?? second)?.callTool({ name: 'run_code', arguments: { code } });
    expect(allText(result as Message)).toBe('{"agreed":true}');
    expect(asked.map((question) => question.at(-1))).toEqual(['1', '2', '3', '?']);
    expect(written).toEqual([1, 2, 3]);
  });

  test('that is declined, or cannot be asked, fails its call', async () => {
    const { run, written } = await codeHost({ tools: { confirmDestructive: true } });
    expect((await run(code, { answers: [false] })).text).toContain('The user did not agree');
    expect((await run(code)).text).toContain("needs the user's consent");
    expect(written).toEqual([]);
  });

  test('goes through the model with confirmByToken', async () => {
    const { host, written } = await codeHost({ tools: { confirmDestructive: true, confirmByToken: true } });
    const listed = (await toolsOf(host)).find(({ name }) => name === 'run_code');
    expect(listed?.inputSchema.properties).toHaveProperty('confirmation_token');

    let result = await host.call('run_code', { code });
    expect(written).toEqual([]);
    for (let round = 0; result.isError && round < 4; round++)
      result = await host.call('run_code', { code, confirmation_token: result.text.split(' ').at(-1) });
    expect([result.text, written]).toEqual(['{"agreed":true}', [1, 2, 3]]);
  });

  test("takes neither the script's time nor its slot, and the script stands still", async () => {
    const { tools, written } = fixtures();
    const { url } = await startHttp({ ...served(tools), code: { timeoutMs: 1000, concurrency: 1 } });
    const client = modern(url, ASKABLE);
    const call = async (code: string, more = {}) =>
      (await client.ask('tools/call', { name: 'run_code', arguments: { code }, ...more })).result;
    const asking =
      'const answer = tools.ask(); await tools.echo(); await tools.echo(); await tools.write({ id: 1 }); return answer';

    // The first script of a thread is slow.
    await call('return 1');
    const { requestState, inputRequests } = await call(asking);
    expect(allText(await call('await tools.hang()'))).toContain('timed out');
    expect(written).toEqual([]);
    const inputResponses = { [Object.keys(inputRequests)[0] as string]: YES };
    expect(allText(await call(asking, { requestState, inputResponses }))).toBe('{"agreed":true}');
  });

  test('keeps a bounded memory waiting, and the largest holder loses its oldest', async () => {
    const slots = new Slots({ concurrency: 1, queueMs: 0 });
    const evicted: number[] = [];
    for (const [index, owner] of ['ann', 'bob', 'bob', 'bob', 'bob', 'cy'].entries()) {
      const slot = slots.for(owner);
      await slot.acquire(new AbortController().signal);
      slot.suspend(128 * 1024 * 1024, () => evicted.push(index));
    }
    expect(evicted).toEqual([1, 2]);
  });
});

test('a script outlives a reload', async () => {
  const { tools } = fixtures();
  const [started, reloaded] = [gate(), gate()];
  const wait = tool('wait', { run: () => started.open() ?? reloaded.opened });
  const { url, reload } = await startReloadable({
    ...served([...tools, wait]),
    code: true,
    limits: { shutdownMs: 5000 },
  });
  const client = await connectSecond(url);
  const running = client.callTool({
    name: 'run_code',
    arguments: { code: 'await tools.wait(); return tools.echo({ a: 1 })' },
  });
  await started.opened;
  await reload({ code: { calls: 9 } });
  reloaded.open();
  expect(allText(await running)).toBe('{"a":1}');
});
