import { Client, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { createTestHost } from 'flowforge-mcp/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ERAS, MODERN, modern, startHttp, textOf } from '../support/clients.js';
import { AUTH, EXTENSION, PATIENTLY, TaskClient, YES } from './client.js';
import { JOBS } from './jobs.js';
import jobs from './jobs-plugin.js';
import { taskHost } from './task-host.js';

test("the SDK's client follows a task through its questions", async () => {
  const tasks = new TasksClientExtension();
  const client = new Client(
    { name: 'test', version: '1.0.0' },
    {
      capabilities: { elicitation: { form: {} } },
      extensions: [tasks],
      versionNegotiation: { mode: { pin: MODERN } },
    },
  );
  await client.connect(new StreamableHTTPClientTransport(new URL((await taskHost()).url)));
  onTestFinished(() => client.close());
  const started = await tasks.callTool({ name: 'ask_two' });
  const id = started.kind === 'task' ? started.task.taskId : 'none';
  const onUpdate = ({ status }: { status: string }) =>
    status === 'input_required' ? tasks.update(id, { one: YES, two: YES } as never) : undefined;
  expect(await tasks.waitFor(id, { pollIntervalMs: 20, onUpdate })).toMatchObject({
    result: { content: [{ text: 'true,true' }] },
  });
});

test.each(ERAS)('a $era client without the extension gets an ordinary call, or -32021', async ({ open }) => {
  const client = await open((await taskHost()).url);
  expect(textOf((await client.ask('tools/call', { name: 'echo' })).result)).toBe('echo');
  expect((await client.ask('tools/call', { name: 'strict' })).error).toMatchObject({
    code: -32_021,
    data: { requiredCapabilities: { extensions: { [EXTENSION]: {} } } },
  });
});

test('a host without such a tool does not declare the extension, and knows no task', async () => {
  const client = new TaskClient((await taskHost({}, { tools: { include: ['plain'] } })).url);
  expect((await client.raw.ask('server/discover')).result.capabilities.extensions).toBeUndefined();
  expect(textOf((await client.call('plain')).result)).toBe('plain');
  expect((await client.ask('get', 'x')).error.code).toBe(-32_602);
});

test('an override makes a task of a tool, under its new name and with its fixed values', async () => {
  const overrides = { plain: { name: 'renamed', task: 'optional', fixed: { text: 'fixed' } } };
  const client = new TaskClient((await taskHost({}, { overrides })).url);
  expect(await client.textOf(await client.start('renamed'))).toBe('fixed');
});

test('an override makes a task of a mounted tool, with its progress, questions and cancel', async () => {
  const upstream = await taskHost();
  const overrides = { hold: { task: 'optional' }, ask_two: { task: 'required' } } as const;
  const { url } = await startHttp({
    plugins: [],
    mcpServers: { up: { url: upstream.url, required: true, overrides } },
  });
  const client = new TaskClient(url);

  const asking = await client.start('up_ask_two');
  const { inputRequests } = await client.until(asking, { status: 'input_required' });
  await client.ask('update', asking, Object.fromEntries(Object.keys(inputRequests).map((key) => [key, YES])));
  expect(await client.textOf(asking)).toBe('true,true');

  const held = await client.start('up_hold');
  const { ctx } = await vi.waitUntil(() => upstream.held[0], PATIENTLY);
  ctx.progress(1, 2, 'Upstream');
  await client.until(held, { statusMessage: 'Upstream (1/2)' });
  await client.ask('cancel', held);
  await expect.poll(() => ctx.signal.aborted, PATIENTLY).toBe(true);
});

test("search's call_tool makes a task of the inner tool", async () => {
  const host = await taskHost({ search: true });
  const client = new TaskClient(host.url);
  const id = await client.start('call_tool', { name: 'echo', arguments: { text: 'inner' } });
  expect(await client.textOf(id)).toBe('inner');
  expect(host.lines.map(({ tool }) => tool)).toEqual(['echo', 'echo']);
});

test('consent comes once, before the task; middleware runs once, within it', async () => {
  const seen: string[] = [];
  const { url } = await taskHost({
    tools: { confirmDestructive: true },
    middleware: [(call, next) => (seen.push(call.name) ? next() : undefined)],
  });
  const client = new TaskClient(url);
  const { requestState } = (await client.call('echo')).result;
  const id = await client.start('echo', {}, { requestState, inputResponses: { confirm_destructive: YES } });
  expect([await client.textOf(id), seen]).toEqual(['echo', ['echo']]);
});

test('a task counts as one call against the rate limit, and polling as none', async () => {
  const { url } = await taskHost({ auth: AUTH, limits: { callsPerMinute: 2 } });
  const client = await TaskClient.signedIn(url, { sub: 'a' });
  for (const text of ['one', 'two'])
    expect(await client.textOf(await client.start('echo', { text }))).toBe(text);
  expect((await client.call('echo')).error.message).toContain('callsPerMinute');
});

test('the metrics count a task once as a call, and again by its end', async () => {
  const { url } = await taskHost({ http: { metrics: true } });
  const client = new TaskClient(url);
  await client.textOf(await client.start('echo'));
  await client.start('hold');
  const lines = (await (await fetch(new URL('/metrics', url))).text()).split('\n');
  expect(
    lines.filter((line) => /^flowforge_mcp_(calls_total|tasks|task_duration_seconds_count)/.test(line)),
  ).toEqual([
    'flowforge_mcp_calls_total{kind="tool",plugin="workshop",name="echo",outcome="task_started"} 1',
    'flowforge_mcp_calls_total{kind="tool",plugin="workshop",name="hold",outcome="task_started"} 1',
    'flowforge_mcp_tasks_total{plugin="workshop",name="echo",outcome="ok"} 1',
    'flowforge_mcp_task_duration_seconds_count{plugin="workshop",name="echo"} 1',
    'flowforge_mcp_tasks 1',
  ]);
});

test('a host that stops aborts its tasks in memory, and audits their end', async () => {
  const host = await taskHost();
  const id = await new TaskClient(host.url).start('hold');
  const { ctx } = await vi.waitUntil(() => host.held[0], PATIENTLY);
  await host.close();
  expect([ctx.signal.aborted, host.outcomesOf(id)]).toEqual([true, ['task_started', 'internal_error']]);
});

test('the methods of tasks need the extension', async () => {
  const client = modern((await taskHost()).url);
  expect((await client.ask('tasks/get', { taskId: 'x' }, { 'mcp-name': 'x' })).error.code).toBe(-32_021);
});

test('the test host follows a required task, and answers it from the script', async () => {
  const host = await createTestHost({
    plugins: [{ ...JOBS, use: jobs, overrides: { asking: { task: 'required' } } }],
  });
  onTestFinished(host.close);
  const args = { folder: '.', label: 'job' };
  expect(await host.call('asking', args, { answers: [true] })).toMatchObject({
    text: 'job true',
    asked: ['Sure?'],
  });
  await expect(host.call('asking', args, { answers: [] })).rejects.toThrow('had none left');
});
