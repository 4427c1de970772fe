import { randomUUID } from 'node:crypto';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { SECRET } from '../support/auth/issuer.js';
import { textOf } from '../support/clients.js';
import { project, serveHttp, writeFiles } from '../support/process.js';
import { AUTH, PATIENTLY, TaskClient, YES } from '../tasks/client.js';
import { JOBS, journalIn } from '../tasks/jobs.js';
import { behavesAsAStore } from '../tasks/store-suite.js';
import { workshop } from '../tasks/workshop.js';
import { redisServer } from './servers.js';

const { redis, redisUrl } = await redisServer();
beforeAll(() => redis.start().then(() => {}));
afterAll(() => redis.stop());

/** Hosts of one name share their tasks. */
const newCluster = () => ({ name: `tasks-${randomUUID()}`, cluster: { redisUrl, secret: SECRET } });

describe('a task on BullMQ', () => behavesAsAStore(newCluster));

describe('two replicas', () => {
  it("answer, update and cancel each other's tasks", async () => {
    const config = newCluster();
    const [one, other] = [await workshop(config), await workshop(config)];
    const [here, there] = [new TaskClient(one.url), new TaskClient(other.url)];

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

  it('take the answer to a question whose replica has stopped', async () => {
    const config = newCluster();
    const [one, other] = [await workshop(config), new TaskClient((await workshop(config)).url)];
    const id = await new TaskClient(one.url).start('ask_two');
    await other.until(id, { status: 'input_required' });
    await one.close();
    await other.ask('update', id, { one: YES, two: YES });
    expect(await other.textOf(id)).toBe('true,true');
  });

  it('end each of 200 tasks when one is killed, and run none twice that is not idempotent', async () => {
    const config = { ...newCluster(), plugins: [JOBS], auth: AUTH, tasks: { concurrency: 20 } };
    const folder = project({ '.flowforgerc.json': JSON.stringify(config) });
    const [doomed, survivor] = await Promise.all([
      serveHttp([], { cwd: folder }),
      serveHttp([], { cwd: folder }),
    ]);
    const [first, second] = await Promise.all([
      TaskClient.signedIn(doomed.url, { sub: 'a' }),
      TaskClient.signedIn(survivor.url, { sub: 'a' }),
    ]);
    const tasks: { id: string; tool: string; label: string }[] = [];
    for (let n = 0; n < 200; n++) {
      const [tool, label] = [n % 4 < 2 ? 'once' : 'repeatable', `job-${n}`];
      tasks.push({ id: await (n % 2 ? second : first).start(tool, { folder, label }), tool, label });
    }
    await expect.poll(() => journalIn(folder).length, PATIENTLY).toBe(40);
    const begun = journalIn(folder);
    const cutOff = tasks.filter(({ label }, n) => n % 2 === 0 && begun.includes(label));
    doomed.child.kill('SIGKILL');
    await doomed.exited;
    writeFiles(folder, { go: '' });

    // Nobody polls meanwhile, so the survivor must find the others' tasks by itself.
    const repeated = cutOff.filter(({ tool }) => tool === 'repeatable');
    const runs = [...tasks, ...repeated].map(({ label }) => label).sort();
    await expect.poll(() => journalIn(folder), PATIENTLY).toEqual(runs);
    for (const task of tasks) {
      if (task.tool === 'once' && cutOff.includes(task))
        await second.until(task.id, {
          status: 'failed',
          statusMessage: expect.stringContaining('idempotent'),
        });
      else expect(await second.textOf(task.id)).toBe(task.label);
    }
    expect([cutOff.length, repeated.length, journalIn(folder)]).toEqual([20, 10, runs]);
  });
});

describe('Redis', () => {
  it('holds no credentials', async () => {
    const host = await workshop({ ...newCluster(), auth: AUTH });
    const client = await TaskClient.signedIn(host.url, { sub: 'a' });
    client.headers['x-key'] = 'header-secret';
    const id = await client.start('hold', { text: 'plain-text', password: 'argument-secret' });
    const reader = new Redis(redisUrl);
    onTestFinished(() => reader.disconnect());
    const stored = await reader.get((await reader.keys(`*:task:${id}`))[0] ?? 'none');
    expect(stored).toContain('plain-text');
    expect(stored).not.toMatch(/-secret|eyJ/);
  });

  it('being frozen delays the end of a running task, and loses nothing', async () => {
    const host = await workshop(newCluster());
    const client = new TaskClient(host.url);
    const id = await client.start('hold');
    const { finish } = await vi.waitUntil(() => host.held[0], PATIENTLY);
    redis.signal('SIGSTOP');
    onTestFinished(() => redis.signal('SIGCONT'));
    finish('kept');
    expect((await client.ask('get', id)).error.message).toContain('unavailable');
    redis.signal('SIGCONT');
    expect(await client.textOf(id)).toBe('kept');
    expect([host.held.length, host.outcomesOf(id)]).toEqual([1, ['task_started', 'ok']]);
  });

  it('losing a running task leaves its end in the audit trail', async () => {
    const host = await workshop(newCluster());
    const client = new TaskClient(host.url);
    const id = await client.start('hold');
    const { finish } = await vi.waitUntil(() => host.held[0], PATIENTLY);
    await redis.stop();
    await redis.start();
    finish('lost');
    await expect.poll(() => host.outcomesOf(id), PATIENTLY).toEqual(['task_started', 'ok']);
    expect((await client.ask('get', id)).error.code).toBe(-32_602);
  });

  it('being away does not keep a host with a running task from stopping', async () => {
    const host = await workshop(newCluster());
    await new TaskClient(host.url).start('hold');
    const { ctx } = await vi.waitUntil(() => host.held[0], PATIENTLY);
    await redis.stop();
    onTestFinished(() => redis.start().then(() => {}));
    await host.close();
    expect(ctx.signal.aborted).toBe(true);
  });

  it('being away makes an optional task an ordinary call, and refuses a required one, until it is back', async () => {
    const client = new TaskClient((await workshop(newCluster())).url);
    await redis.stop();
    await expect
      .poll(async () => (await client.call('strict')).error?.message, PATIENTLY)
      .toContain('unavailable');
    expect(textOf((await client.call('echo')).result)).toBe('echo');
    await redis.start();
    expect(await client.textOf(await vi.waitFor(() => client.start('strict'), PATIENTLY))).toBe('strict');
  });
});
