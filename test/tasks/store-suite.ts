import { randomUUID } from 'node:crypto';
import type { ConfigInput } from 'flowforge-mcp';
import { expect, it, onTestFinished, vi } from 'vitest';
import { source, tool } from '../support/test-host.js';
import { AUTH, EXTENSION, PATIENTLY, TaskClient, YES } from './client.js';
import { taskHost } from './task-host.js';

/** What holds for tasks wherever they are kept. `store` gives the config of an empty store. */
export function behavesAsAStore(store: () => ConfigInput | Promise<ConfigInput>): void {
  async function open(tasks: ConfigInput['tasks'] = {}, config: ConfigInput = {}) {
    const kept = await store();
    const host = await taskHost({ ...kept, ...config, tasks: { ...kept.tasks, ...tasks } });
    const run = (index = 0) => vi.waitUntil(() => host.held[index], PATIENTLY);
    return { host, run, client: new TaskClient(host.url) };
  }

  it('answers with a task, shows its progress, and keeps its result', async () => {
    const { host, run, client } = await open({ ttlMs: 60_000 });
    const { result: made } = await client.call('hold');
    expect(made).toMatchObject({ resultType: 'task', status: 'working', ttlMs: 60_000 });
    expect(await client.ask('get', made.taskId)).toMatchObject({ result: { createdAt: made.createdAt } });

    const { ctx, finish } = await run();
    ctx.progress(1, 3, 'First');
    ctx.progress(2, 3, 'Second');
    await client.until(made.taskId, { status: 'working', statusMessage: 'Second (2/3)' });
    finish('done');

    expect(await client.textOf(made.taskId)).toBe('done');
    await client.ask('cancel', made.taskId);
    expect(await client.textOf(made.taskId)).toBe('done');
    expect(host.lines).toMatchObject([
      { tool: 'hold', task: made.taskId, outcome: 'task_started' },
      { tool: 'hold', task: made.taskId, outcome: 'ok', requestId: host.lines[0]?.requestId },
    ]);
  });

  it("completes with a tool's error, fails with a JSON-RPC one, and makes no task of bad arguments", async () => {
    const { client } = await open();
    const result = { isError: true, content: [{ text: 'It is closed.' }] };
    await client.until(await client.start('refuse'), { status: 'completed', result });
    const error = { code: -32_050, message: 'It broke.', data: { part: 7 } };
    await client.until(await client.start('reject'), { status: 'failed', error });
    expect((await client.call('echo', { text: {} })).result).toMatchObject({
      resultType: 'complete',
      isError: true,
    });
  });

  it('takes answers one at a time, and ignores those to no open question', async () => {
    const { host, client } = await open();
    const id = await client.start('ask_two');
    const waitsFor = async () =>
      Object.keys((await client.until(id, { status: 'input_required' })).inputRequests);
    expect(await waitsFor()).toEqual(['one', 'two']);
    await client.ask('update', id, { one: YES, three: YES });
    expect(await waitsFor()).toEqual(['two']);
    await client.ask('update', id, { one: { action: 'decline' }, two: { action: 'decline' } });

    expect(await client.textOf(id)).toBe('true,false');
    expect(host.outcomesOf(id)).toEqual(['task_started', 'ok']);
  });

  it('asks again under a new key when an answer does not fit', async () => {
    const { client } = await open();
    const id = await client.start('ask_age');
    await client.until(id, { inputRequests: { age: { method: 'elicitation/create' } } });
    await client.ask('update', id, { age: { action: 'accept', content: { age: 'old' } } });
    await client.until(id, { inputRequests: { age_2: { method: 'elicitation/create' } } });
    await client.ask('update', id, { age_2: { action: 'accept', content: { age: 7 } } });
    expect(JSON.parse(await client.textOf(id))).toEqual({ age: 7 });
  });

  it('cancels a task that runs, waits for its turn or waits for an answer', async () => {
    const { host, run, client } = await open({ concurrency: 1 });
    const asking = await client.start('ask_two');
    await client.until(asking, { status: 'input_required' });
    const running = await client.start('hold');
    const { ctx, finish } = await run();
    const queued = await client.start('hold');
    for (const id of [queued, asking, running]) await client.ask('cancel', id);
    await expect.poll(() => ctx.signal.aborted).toBe(true);
    finish('too late');

    // It is behind the cancelled one in the queue.
    await client.textOf(await client.start('echo'));
    expect(host.held).toHaveLength(1);
    for (const id of [queued, asking, running]) {
      await client.until(id, { status: 'cancelled' });
      expect(host.outcomesOf(id)).toEqual(['task_started', 'cancelled']);
    }
  });

  it("is its caller's alone, and needs the tool's scopes on every request", async () => {
    const { host, run } = await open({}, { auth: AUTH });
    const as = (sub: string, scope: string) => TaskClient.signedIn(host.url, { sub, scope });
    const [owner, other, demoted] = await Promise.all([as('a', 'jobs'), as('b', 'jobs'), as('a', 'other')]);
    const id = await owner.start('guarded');
    const { error: unknown } = await owner.ask('get', randomUUID());
    expect(unknown.code).toBe(-32_602);
    expect((await owner.ask('get', '../x')).error).toEqual(unknown);

    for (const verb of ['get', 'update', 'cancel'] as const) {
      expect((await other.ask(verb, id, {})).error).toEqual(unknown);
      const headers = { ...demoted.headers, 'mcp-name': id };
      const refused = await demoted.raw.send(`tasks/${verb}`, { taskId: id }, headers);
      expect([refused.status, refused.headers.get('www-authenticate')]).toEqual([
        403,
        expect.stringContaining('jobs'),
      ]);
    }
    (await run()).finish('mine');
    expect(await (await as('a', 'jobs')).textOf(id)).toBe('mine');
  });

  it("runs with its caller's identity, headers and secret arguments", async () => {
    const { host } = await open({}, { auth: AUTH });
    const client = await TaskClient.signedIn(host.url, { sub: 'a' });
    client.headers['x-team'] = 'red';
    expect(await client.textOf(await client.start('whoami'))).toBe('a red');
    expect(await client.textOf(await client.start('echo', { text: 'is ', password: 'x' }))).toBe('is x');
  });

  it('is bounded by tasks.runMs, and by no limit of a call', async () => {
    const { host, run, client } = await open({ runMs: 100 }, { limits: { callMs: 1 } });
    const id = await client.start('hasty');
    expect(await client.textOf(id)).toContain('timed out after 100 ms (tasks.runMs)');
    expect([(await run()).ctx.signal.aborted, host.outcomesOf(id)]).toEqual([
      true,
      ['task_started', 'timeout'],
    ]);
  });

  it('is stopped and forgotten after tasks.ttlMs, which frees its room', async () => {
    const { host, client } = await open({ ttlMs: 300, perCaller: 1, callerBytes: 5000 });
    const id = await client.start('hold');
    await vi.waitUntil(async () => (await client.ask('get', id)).error?.code === -32_602, PATIENTLY);
    await expect.poll(() => host.outcomesOf(id)).toEqual(['task_started', 'timeout']);
    expect(host.held.filter(({ ctx }) => !ctx.signal.aborted)).toEqual([]);
    await vi.waitFor(() => client.start('echo'), PATIENTLY);
  });

  it("bounds the number of each caller's unfinished tasks", async () => {
    const { host } = await open({ perCaller: 2 }, { auth: AUTH });
    const client = await TaskClient.signedIn(host.url, { sub: 'a' });
    const answers = await Promise.all([1, 2, 3, 4].map(() => client.call('hold')));
    const started = answers.flatMap(({ result }) => result?.taskId ?? []);
    expect(started).toHaveLength(2);
    expect(answers.find(({ error }) => error)?.error.message).toContain('tasks.perCaller');

    await (await TaskClient.signedIn(host.url, { sub: 'b' })).start('hold');
    await client.ask('cancel', started[0]);
    await client.start('hold');
  });

  it("bounds the size of a caller's arguments and answers", async () => {
    const { client } = await open({ callerBytes: 20_000 });
    const long = 'x'.repeat(30_000);
    const tooLarge = { error: { message: expect.stringContaining('tasks.callerBytes') } };
    expect(await client.call('echo', { text: long })).toMatchObject(tooLarge);
    expect(await client.call('echo', { password: long })).toMatchObject(tooLarge);
    expect(await client.call('echo', { rows: Array(200).fill({}) })).toMatchObject(tooLarge);
    const dense = await client.call('echo', { text: JSON.stringify(Array(200).fill({})) });
    expect(dense.error.message).toMatch(/alone would take \d+ bytes.*JSON text.*Split it/);

    const asking = await client.start('ask_age');
    await client.until(asking, { status: 'input_required' });
    expect(
      await client.ask('update', asking, { age: { action: 'accept', content: { long } } }),
    ).toMatchObject(tooLarge);
  });

  it('keeps a result that overfills tasks.callerBytes, and starts no more work until there is room', async () => {
    const { host, run, client } = await open({ callerBytes: 20_000, concurrency: 1 });
    const [large, queued] = [await client.start('hold'), await client.start('hold')];
    const long = 'x'.repeat(30_000);
    (await run()).finish(long);
    expect(await client.textOf(large)).toBe(long);
    await client.until(queued, { status: 'failed', statusMessage: expect.stringContaining('was not run') });
    expect([host.held.length, host.outcomesOf(queued)]).toEqual([1, ['task_started', 'too_large']]);
    expect((await client.call('echo')).error.message).toContain('tasks.callerBytes');

    await client.ask('cancel', large);
    expect(await client.textOf(await client.start('echo'))).toBe('echo');
  });

  it('makes room from a result that was fetched a minute ago, and never from one that was not fetched', async () => {
    const { host, run, client } = await open({ callerBytes: 33_000 });
    const [unfetched, fetched] = [await client.start('hold'), await client.start('hold')];
    const long = 'x'.repeat(15_000);
    for (const index of [0, 1]) (await run(index)).finish(long);
    await client.textOf(fetched);
    await expect.poll(() => host.outcomesOf(unfetched), PATIENTLY).toHaveLength(2);
    expect((await client.call('echo')).error.message).toContain('tasks.callerBytes');

    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 });
    onTestFinished(() => void vi.useRealTimers());
    await client.start('echo');
    expect((await client.call('echo', { text: long })).error.message).toContain('tasks.callerBytes');
    expect(await client.textOf(unfetched)).toBe(long);
  });

  it('bounds all callers together, and leaves a newcomer room beside one that takes much', async () => {
    const { host } = await open({ totalBytes: 40_000 }, { auth: AUTH });
    const refusalOf = async (sub: string, size: number) => {
      const client = await TaskClient.signedIn(host.url, { sub });
      return (await client.call('hold', { text: 'x'.repeat(size) })).error?.message;
    };
    const full = expect.stringContaining('tasks.totalBytes');
    expect([await refusalOf('a', 15_000), await refusalOf('a', 15_000)]).toEqual([undefined, full]);
    expect([await refusalOf('b', 15_000), await refusalOf('c', 15_000)]).toEqual([undefined, full]);
    expect(await refusalOf('c', 1)).toBeUndefined();
  });

  it("does not let one caller's large results take another's room", async () => {
    const limits = { resultBytes: 31_000 };
    const { host, run } = await open({ callerBytes: 30_000, totalBytes: 100_000 }, { auth: AUTH, limits });
    const as = (sub: string) => TaskClient.signedIn(host.url, { sub });
    const [alice, bob] = await Promise.all([as('a'), as('b')]);
    const ids = await Promise.all([1, 2, 3, 4].map(() => alice.start('hold')));
    await run();
    // It is behind hers in the queue, so all of hers that may run at once are running by its end.
    await bob.textOf(await bob.start('echo'));
    await vi.waitFor(() => {
      for (const { finish } of host.held) finish('x'.repeat(30_000));
      expect(ids.flatMap(host.outcomesOf)).toHaveLength(8);
    }, PATIENTLY);
    expect((await alice.call('echo')).error.message).toContain('tasks.callerBytes');
    expect(await bob.textOf(await bob.start('echo'))).toBe('echo');
  });

  it('takes a small answer while others fill tasks.totalBytes, and keeps its task waiting for room', async () => {
    const { host, run } = await open({ totalBytes: 40_000, concurrency: 1 }, { auth: AUTH });
    const as = (sub: string) => TaskClient.signedIn(host.url, { sub });
    const [alice, bob] = await Promise.all([as('a'), as('b')]);
    const asking = await bob.start('ask_age');
    await bob.until(asking, { status: 'input_required' });
    const large = await alice.start('hold');
    (await run()).finish('x'.repeat(40_000));
    await alice.textOf(large);
    const answer = (content: object) => bob.ask('update', asking, { age: { action: 'accept', content } });
    expect((await answer({ age: 7, note: 'x'.repeat(20_000) })).error.message).toContain('tasks.totalBytes');
    expect((await answer({ age: 7 })).error).toBeUndefined();
    await bob.until(asking, { status: 'working' });

    await alice.ask('cancel', large);
    // So that the task is due to be queued again.
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 11_000 });
    onTestFinished(() => void vi.useRealTimers());
    await expect.poll(() => host.outcomesOf(asking), PATIENTLY).toEqual(['task_started', 'ok']);
  });

  it('waits, without holding up others, while the source of its tool is down', async () => {
    const kept = await store();
    let isDown = false;
    const health = () => (isDown ? Promise.reject(new Error('It is starting.')) : undefined);
    const tools = [tool('late', { task: 'optional' })];
    const late = source('source', { tools }, { providers: [{ token: 'link', useValue: { health } }] });
    const config = { ...kept, tasks: { ...kept.tasks, concurrency: 1 } };
    const host = await taskHost({ ...config, plugins: [{ use: late.plugin, required: false }] });
    const client = new TaskClient(host.url);
    await client.start('hold');
    const waiting = await client.start('late');
    isDown = true;
    late.publish({});
    (await vi.waitUntil(() => host.held[0], PATIENTLY)).finish('done');
    await client.textOf(await client.start('echo'));
    await client.until(waiting, { status: 'working' });
    late.publish({ tools });
    expect(await client.textOf(waiting)).toBe('late');
  });

  it('asks before the task is made, and does not ask again within it', async () => {
    const { host, run, client } = await open();
    const answering = async (begin: object) => {
      const { requestState, inputRequests } = (await client.call('ask_first')).result;
      expect(Object.keys(inputRequests)).toEqual(['begin']);
      return (await client.call('ask_first', {}, { requestState, inputResponses: { begin } })).result;
    };
    expect((await answering({ action: 'decline' })).content).toMatchObject([{ text: 'not begun' }]);
    const { taskId } = await answering(YES);
    (await run()).finish('begun');
    expect([await client.textOf(taskId), host.held.length]).toEqual(['begun', 1]);
  });

  it('declares the extension', async () => {
    const { client } = await open();
    expect((await client.raw.ask('server/discover')).result.capabilities.extensions).toEqual({
      [EXTENSION]: {},
    });
  });
}
