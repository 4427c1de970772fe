import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ConfigInput } from 'flowforge-mcp';
import { expect, it, vi } from 'vitest';
import { LEASE_MS } from '../../core/tasks/leases.js';
import { project, serveHttp, writeFiles } from '../support/process.js';
import { PATIENTLY, TaskClient, YES } from './client.js';
import { JOBS, journalIn } from './jobs.js';
import { taskHost } from './task-host.js';

/** A project with the jobs plugin. `serve` starts a host in it, which first runs the module `preload`. */
export function jobsProject(config: ConfigInput) {
  const folder = project({ '.flowforgerc.json': JSON.stringify({ plugins: [JOBS], ...config }) });
  const serve = async (preload = '') => {
    const NODE_OPTIONS = `--import data:text/javascript;base64,${btoa(`${preload};`)}`;
    const host = await serveHttp([], { cwd: folder, env: { NODE_OPTIONS } });
    return Object.assign(host, { client: new TaskClient(host.url) });
  };
  return { folder, serve };
}

const patched = (module: string, patch: string) =>
  `import it from 'node:${module}'; import { syncBuiltinESMExports } from 'node:module'; ${patch}; syncBuiltinESMExports()`;

/** Other hosts cannot look up the pid of a host that starts with this. */
export const ON_ANOTHER_MACHINE = patched('os', `it.hostname = () => 'elsewhere'`);

const killedAtClosingLine = (isWritten: boolean) =>
  patched(
    'fs',
    `const { writeSync } = it;
    it.writeSync = (...args) => {
      if (!String(args[1]).includes('"outcome":"ok"')) return writeSync(...args);
      if (${isWritten}) writeSync(...args);
      process.kill(process.pid, 'SIGKILL');
    }`,
  );

/** What holds for several hosts on one store. `store` gives the config of an empty store. */
export function isSharedByHosts(store: () => ConfigInput | Promise<ConfigInput>): void {
  it("lets two hosts get, answer and cancel each other's tasks", async () => {
    const config = await store();
    const [one, other] = await Promise.all([taskHost(config), taskHost(config)]);
    const [here, there] = [new TaskClient(one.url), new TaskClient(other.url)];

    const seen = async () => (await there.ask('get', await here.start('echo'))).error;
    expect(await Promise.all(Array.from({ length: 8 }, seen))).toEqual(Array(8).fill(undefined));

    const asking = await here.start('ask_two');
    await there.until(asking, { status: 'input_required' });
    await Promise.all([there.ask('update', asking, { one: YES }), here.ask('update', asking, { two: YES })]);
    expect(await there.textOf(asking)).toBe('true,true');

    const held = await here.start('hold');
    const { ctx } = await vi.waitUntil(() => one.held[0], PATIENTLY);
    await there.ask('cancel', held);
    await here.until(held, { status: 'cancelled' });
    await expect.poll(() => ctx.signal.aborted, PATIENTLY).toBe(true);
    expect([one.outcomesOf(held), other.outcomesOf(held)]).toEqual([['task_started'], ['cancelled']]);
  });

  it('takes the answer to a question whose host has stopped', async () => {
    const config = await store();
    const [one, other] = [await taskHost(config), new TaskClient((await taskHost(config)).url)];
    const id = await new TaskClient(one.url).start('ask_two');
    await other.until(id, { status: 'input_required' });
    await one.close();
    await other.ask('update', id, { one: YES, two: YES });
    expect(await other.textOf(id)).toBe('true,true');
  });

  it('writes the closing audit line of a task that expired while no host ran', async () => {
    const kept = await store();
    const config = { ...kept, tasks: { ...kept.tasks, ttlMs: 60_000 } };
    const first = await taskHost(config);
    const client = new TaskClient(first.url);
    const id = await client.start('ask_two');
    await client.until(id, { status: 'input_required' });
    await first.close();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 });
    const second = await taskHost(config).finally(() => vi.useRealTimers());
    expect([first.outcomesOf(id), second.outcomesOf(id)]).toEqual([['task_started'], ['timeout']]);
  });
}

/** What holds when a host is killed or paused. It starts many processes and outwaits a lease, so it runs in test/cluster. */
export function survivesItsHosts(store: () => ConfigInput | Promise<ConfigInput>, preload = ''): void {
  it('writes one closing audit line, whether a host is killed just before that line or just after', async () => {
    const outcomes = async (isWritten: boolean) => {
      const { folder, serve } = jobsProject({ ...(await store()), audit: { to: 'audit.jsonl' } });
      const doomed = await serve(killedAtClosingLine(isWritten));
      const id = await doomed.client.start('once', { folder, label: 'run' });
      writeFiles(folder, { go: '' });
      await doomed.exited;
      const { client } = await serve();
      expect(await client.textOf(id)).toBe('run');
      const lines = readFileSync(join(folder, 'audit.jsonl'), 'utf8').trim().split('\n');
      return lines.map((line) => JSON.parse(line).outcome);
    };
    expect(await Promise.all([false, true].map(outcomes))).toEqual(Array(2).fill(['task_started', 'ok']));
  });

  it("leaves a paused host its task, and takes over a killed one's", async () => {
    const { folder, serve } = jobsProject(await store());
    const [paused, killed, other] = await Promise.all([serve(preload), serve(preload), serve()]);
    const kept = await paused.client.start('once', { folder, label: 'paused' });
    const lost = await killed.client.start('once', { folder, label: 'killed' });
    for (const id of [kept, lost]) await other.client.until(id, { statusMessage: 'Begun (1/2)' });
    paused.child.kill('SIGSTOP');
    killed.child.kill('SIGKILL');
    await sleep(LEASE_MS + 3000);
    paused.child.kill('SIGCONT');
    await other.client.until(lost, { status: 'failed' });
    await other.client.until(kept, { status: 'working' });
    writeFiles(folder, { go: '' });
    expect([await other.client.textOf(kept), journalIn(folder)]).toEqual(['paused', ['killed', 'paused']]);
  });
}
