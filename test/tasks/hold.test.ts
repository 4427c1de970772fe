import { join } from 'node:path';
import { type Call, type ConfigInput, type Context, z } from 'flowforge-mcp';
import { describe, expect, it, vi } from 'vitest';
import { modern } from '../support/clients.js';
import { composite, guard } from '../support/hooks.js';
import { project } from '../support/process.js';
import { tool } from '../support/test-host.js';
import { PATIENTLY, TaskClient, YES } from './client.js';
import { holder, holdsTasks, keepsHeldTasks, WAITING } from './hold-suite.js';
import { taskHost } from './task-host.js';

const WAIT = { text: 'wait' };
const REFUSED = { isError: true, content: [{ text: 'It needs approval.' }] };

// The same suites run on SQLite, PostgreSQL and BullMQ in test/cluster.
describe('in memory', () => holdsTasks(() => ({})));
describe('in SQLite', () => keepsHeldTasks(() => ({ store: join(project(), 'store.db') })));

async function open(config: ConfigInput) {
  const host = await taskHost(config);
  return { host, client: new TaskClient(host.url) };
}

it('a beforeCall hook holds too, and the answers that its run did not reach are kept', async () => {
  const gate = holder({}, 'beforeCall');
  const { client } = await open({ plugins: [gate.plugin], tools: { confirmDestructive: true } });
  const { requestState } = (await client.call('echo', WAIT)).result;
  const id = await client.start('echo', WAIT, { requestState, inputResponses: { confirm_destructive: YES } });
  await client.until(id, WAITING);
  gate.isOpen = true;
  expect(await client.textOf(id)).toBe('wait');
});

it.each(['Waiting', { message: 'Waiting', until: false }])('holdTask(%j) fails the task', async (hold) => {
  const wrong = guard('beforeRun', (call: Call) => call.holdTask(hold as never));
  const { client } = await open({ plugins: [holder().plugin, wrong] });
  expect(await client.textOf(await client.start('echo', { text: 'go' }))).toContain('was not run: a hook');
});

it('a call that is no task, and a nested call within a task, get the refusal', async () => {
  const outer = composite('outer', (ctx, catalog) => catalog.call('echo', WAIT, ctx), { task: 'optional' });
  const { host, client } = await open({ plugins: [holder().plugin, [outer]] });
  const plain = await modern(host.url).ask('tools/call', { name: 'echo', arguments: WAIT });
  expect(plain.result).toMatchObject(REFUSED);
  expect(await client.textOf(await client.start('outer'))).toContain('It needs approval.');
  expect(host.lines.filter(({ tool }) => tool === 'echo')).toMatchObject(
    Array(2).fill({ outcome: 'denied' }),
  );
});

it('a task whose handler waits in memory gets the refusal, which its closing line calls denied', async () => {
  const gate = Object.assign(holder(), { isOpen: true });
  const run = (_: unknown, ctx: Context) => {
    ctx.waitForAnswers();
    return ctx.confirm('Sure?', { key: 'sure' });
  };
  const begun = tool('begun', {
    task: 'optional',
    input: z.object({ text: z.string().describe('Any.') }),
    run,
  });
  const { host, client } = await open({ plugins: [gate.plugin, [begun]] });
  const id = await client.start('begun', WAIT);
  await client.until(id, { status: 'input_required' });
  gate.isOpen = false;
  await client.ask('update', id, { sure: YES });
  await client.until(id, { status: 'completed', result: REFUSED });
  expect(host.outcomesOf(id)).toEqual(['task_started', 'denied']);
});

it.each(['holdTask', 'startTask'])(
  '%s makes a task of a tool with deferTask, even if the hook catches it',
  async (how) => {
    const [run, state] = [vi.fn(() => 'ran'), { isOpen: false }];
    const careless = async (call: Call) => {
      try {
        if (how === 'startTask') await call.ctx.startTask();
        if (!state.isOpen) call.holdTask({ message: WAITING.statusMessage, ms: 50 });
      } catch {}
    };
    const late = tool('late', { task: 'optional', deferTask: true, run });
    const { client } = await open({ plugins: [guard('beforeRun', careless), [late]] });
    const id = await client.start('late');
    await client.until(id, WAITING);
    expect(run).not.toHaveBeenCalled();
    state.isOpen = true;
    expect([await client.textOf(id), run.mock.calls.length]).toEqual(['ran', 1]);
  },
);

it('a hook that asks and then holds is asked once, and a later hook sees the call as new', async () => {
  const [seen, ids] = [[] as boolean[], new Set<string>()];
  let runs = 0;
  const asking = async ({ ctx, holdTask }: Call) => {
    ids.add(ctx.call.id);
    if (runs < 2) await ctx.confirm('Ask the lead?', { key: 'ask' });
    if (++runs < 4) holdTask({ message: 'Asked.', ms: 50 });
  };
  const later = guard('beforeRun', ({ isRepeat }: Call) => void seen.push(isRepeat), 'later');
  const { client } = await open({ plugins: [guard('beforeRun', asking), later] });
  const id = await client.start('echo');
  await client.until(id, { status: 'input_required' });
  await client.ask('update', id, { ask: YES });
  expect([await client.textOf(id), seen, ids.size]).toEqual(['echo', [false], 1]);
});

it('a held task waits for room for its result, instead of failing', async () => {
  const gate = holder();
  const { host, client } = await open({ plugins: [gate.plugin], tasks: { callerBytes: 20_000 } });
  const [id, large] = [await client.start('echo', WAIT), await client.start('hold')];
  await client.until(id, WAITING);
  (await vi.waitUntil(() => host.held[0], PATIENTLY)).finish('x'.repeat(30_000));
  await client.textOf(large);
  gate.isOpen = true;
  await client.until(id, { status: 'working', statusMessage: expect.stringContaining('tasks.callerBytes') });
});

it("a hold's message is redacted, as progress is", async () => {
  const plugins = [holder({ message: 'Ask lead@example.com.' }).plugin];
  const { client } = await open({ plugins, redact: ['email'] });
  const { statusMessage } = await client.until(await client.start('echo', WAIT), {
    statusMessage: expect.any(String),
  });
  expect(statusMessage).toBe('Ask [redacted].');
});

it('a held task spends none of tasks.runMs, and expires', async () => {
  const [gate, afterCall] = [holder(), vi.fn()];
  const { host, client } = await open({
    plugins: [gate.plugin, guard('afterCall', afterCall)],
    tasks: { ttlMs: 450, runMs: 100 },
  });
  const id = await client.start('echo', WAIT);
  await expect.poll(() => host.outcomesOf(id), PATIENTLY).toEqual(['task_started', 'timeout']);
  expect([(await client.ask('get', id)).error.code, afterCall.mock.calls]).toEqual([-32_602, []]);
});
