import { join } from 'node:path';
import { type Call, type ConfigInput, type Hold, ToolError } from 'flowforge-mcp';
import { expect, it, vi } from 'vitest';
import { guard } from '../support/hooks.js';
import { ROOT, writeFiles } from '../support/process.js';
import { PATIENTLY, TaskClient, YES } from './client.js';
import { JOBS, journalIn } from './jobs.js';
import { jobsProject } from './sharing-suite.js';
import { taskHost } from './task-host.js';

export const WAITING = { status: 'working', statusMessage: 'Waiting for the lead.' };

/** A plugin that holds the calls whose `text` is `wait`, until `isOpen`. */
export function holder(hold: Partial<Hold> = {}, name: 'beforeCall' | 'beforeRun' = 'beforeRun') {
  const state = { isOpen: false, runs: 0 };
  const run = (call: Call) => {
    if (call.args.text !== 'wait' || (name === 'beforeCall' && call.task === 'requested')) return;
    state.runs++;
    call.ctx.audit(state.isOpen ? { approver: 'lead' } : { approval: 'a1' });
    if (state.isOpen) return;
    call.holdTask({ message: WAITING.statusMessage, ms: 50, ...hold });
    throw new ToolError('It needs approval.');
  };
  return Object.assign(state, { plugin: guard(name, run, 'holder') });
}

type Store = () => ConfigInput | Promise<ConfigInput>;

/** What holds for a held task wherever it is kept. `store` gives the config of an empty store. */
export function holdsTasks(store: Store): void {
  it('holds a task without a slot, a write, an audit line or a second question, and then runs it once', async () => {
    const [gate, afterCall] = [holder(), vi.fn()];
    const host = await taskHost({
      ...(await store()),
      tasks: { concurrency: 1 },
      tools: { confirmDestructive: true },
      limits: { callsPerMinute: 4 },
      plugins: [gate.plugin, guard('afterCall', afterCall)],
    });
    const client = new TaskClient(host.url);
    const start = async (text: string) => {
      const { requestState } = (await client.call('echo', { text })).result;
      return client.start('echo', { text }, { requestState, inputResponses: { confirm_destructive: YES } });
    };
    const id = await start('wait');
    await client.until(id, WAITING);
    expect(await client.textOf(await start('other'))).toBe('other');
    const { lastUpdatedAt } = await client.until(id, WAITING);
    const { runs } = gate;
    await vi.waitUntil(() => gate.runs > runs + 1, PATIENTLY);
    expect((await client.ask('get', id)).result).toMatchObject({ ...WAITING, lastUpdatedAt });

    gate.isOpen = true;
    expect(await client.textOf(id)).toBe('wait');
    expect(afterCall).toHaveBeenCalledTimes(2);
    expect(host.lines).toHaveLength(6);
    expect(host.lines.at(-1)).toMatchObject({ task: id, outcome: 'ok', approval: 'a1', approver: 'lead' });
  });

  it('cancels a held task, whose closing line has the fields so far', async () => {
    const host = await taskHost({ ...(await store()), plugins: [holder({ ms: 60_000 }).plugin] });
    const client = new TaskClient(host.url);
    const id = await client.start('hold', { text: 'wait' });
    await client.until(id, WAITING);
    await client.ask('cancel', id);
    await client.until(id, { status: 'cancelled' });
    expect(host.lines.at(-1)).toMatchObject({ task: id, outcome: 'cancelled', approval: 'a1' });
    expect(host.held).toEqual([]);
  });
}

/** The same for a store that outlives its host. */
export function keepsHeldTasks(store: Store): void {
  it('stops without waiting for a held task, which the next host holds and runs', async () => {
    const [config, gate] = [await store(), holder()];
    const first = await taskHost({
      ...config,
      limits: { shutdownMs: 600_000 },
      plugins: [holder({ ms: 600_000 }).plugin],
    });
    const id = await new TaskClient(first.url).start('echo', { text: 'wait' });
    const secret = await new TaskClient(first.url).start('echo', { text: 'wait', password: 'hunter22' });
    for (const one of [id, secret]) await new TaskClient(first.url).until(one, WAITING);
    await first.close();

    const second = await taskHost({ ...config, plugins: [gate.plugin] });
    const client = new TaskClient(second.url);
    await vi.waitUntil(() => gate.runs > 0, PATIENTLY);
    await client.until(id, WAITING);
    await client.until(secret, { status: 'failed', statusMessage: expect.stringContaining('a secret') });
    gate.isOpen = true;
    expect(await client.textOf(id)).toBe('wait');
    expect(second.lines.at(-1)).toMatchObject({ task: id, outcome: 'ok', approval: 'a1' });
  });
}

/** It starts processes, so it runs in test/cluster. */
export function holdsThroughKills(store: Store): void {
  it('runs a held task once, after more kills than an interrupted task survives', async () => {
    const plugins = [JOBS, join(ROOT, 'test/tasks/hold-plugin.ts')];
    const { folder, serve } = jobsProject({ ...(await store()), plugins });
    let host = await serve();
    const id = await host.client.start('once', { folder, label: 'held' });
    for (let kills = 0; kills < 4; kills++) {
      await host.client.until(id, { statusMessage: `Held by ${host.child.pid}.` });
      // Within the hook's next run.
      writeFiles(folder, { [`kill-${host.child.pid}`]: '' });
      await host.exited;
      host = await serve();
    }
    await host.client.until(id, { statusMessage: `Held by ${host.child.pid}.` });
    writeFiles(folder, { go: '' });
    expect([await host.client.textOf(id), journalIn(folder)]).toEqual(['held', ['held']]);
  });
}
