import { randomUUID } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Queue } from 'bullmq';
import { Redis } from 'ioredis';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { SECRET } from '../support/auth/issuer.js';
import { textOf } from '../support/clients.js';
import { project, ROOT, serveHttp, writeFiles } from '../support/process.js';
import { AUTH, PATIENTLY, TaskClient, YES } from '../tasks/client.js';
import { holdsTasks, holdsThroughKills, keepsHeldTasks } from '../tasks/hold-suite.js';
import { JOBS, journalIn } from '../tasks/jobs.js';
import {
  isSharedByHosts,
  jobsProject,
  ON_ANOTHER_MACHINE,
  survivesItsHosts,
} from '../tasks/sharing-suite.js';
import { behavesAsAStore } from '../tasks/store-suite.js';
import { taskHost } from '../tasks/task-host.js';
import { redisServer } from './servers.js';

const { redis, redisUrl } = await redisServer();
beforeAll(() => redis.start().then(() => {}));
afterAll(() => redis.stop());

/** Hosts of one name share their tasks. */
const newCluster = () => ({ name: `tasks-${randomUUID()}`, cluster: { redisUrl, secret: SECRET } });

describe('tasks on BullMQ', () => {
  behavesAsAStore(newCluster);
  isSharedByHosts(newCluster);
  survivesItsHosts(newCluster, ON_ANOTHER_MACHINE);
});

describe('held tasks on BullMQ', () => {
  for (const suite of [holdsTasks, keepsHeldTasks, holdsThroughKills]) suite(newCluster);
});

describe('two replicas', () => {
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

/** A Redis for one test, which restarts from the snapshot that `save` takes. */
async function savingRedis() {
  const { redis, redisUrl } = await redisServer('--dir', project());
  await redis.start();
  onTestFinished(() => redis.stop().then(() => {}));
  const save = () => {
    const admin = new Redis(redisUrl);
    return admin.save().finally(() => admin.disconnect());
  };
  return { redis, cluster: { redisUrl, secret: SECRET }, save };
}

describe('Redis', () => {
  it('holds no credentials', async () => {
    const host = await taskHost({ ...newCluster(), auth: AUTH });
    const client = await TaskClient.signedIn(host.url, { sub: 'a' });
    client.headers['x-key'] = 'header-secret';
    const id = await client.start('hold', { text: 'plain-text', password: 'argument-secret' });
    const reader = new Redis(redisUrl);
    onTestFinished(() => reader.disconnect());
    const stored = await reader.get((await reader.keys(`*:task:${id}`))[0] ?? 'none');
    expect(stored).toContain('plain-text');
    expect(stored).not.toMatch(/-secret|eyJ/);
  });

  it("holds a form's answers encrypted, and a replica with another key fails their task", async () => {
    const config = newCluster();
    const first = await taskHost(config);
    const id = await new TaskClient(first.url).giveName('private-answer');
    const reader = new Redis(redisUrl);
    onTestFinished(() => reader.disconnect());
    const stored = await reader.get(`flowforge-mcp:${config.name}:tasks:task:${id}`);
    expect(stored?.match(/Sure\?|private-answer/g)).toEqual(['Sure?']);
    await first.close();
    const client = new TaskClient((await taskHost({ ...config, storeKey: 'another'.repeat(5) })).url);
    await client.ask('update', id, { sure: YES });
    await client.until(id, { status: 'failed', statusMessage: expect.stringContaining('decrypted') });
  });

  it('keeps the tasks that 0.4.0 left in it', async () => {
    const config = newCluster();
    const prefix = `flowforge-mcp:${config.name}:tasks`;
    const connection = new Redis(redisUrl);
    onTestFinished(() => connection.disconnect());
    const fixture = join(ROOT, 'test/fixtures/tasks-1');
    const texts = readdirSync(fixture)
      .sort()
      .map((name) => readFileSync(join(fixture, name), 'utf8'));
    for (const text of texts) await connection.set(`${prefix}:task:${JSON.parse(text).id}`, text);
    const [finished, asking, running] = texts.map((text) => JSON.parse(text));
    await connection.sadd(`${prefix}:replicas`, running.holder);
    const queue = new Queue(running.holder, { connection, prefix: `${prefix}:queue` });
    await queue.add('run', { id: running.id }).finally(() => queue.close());

    const { client } = await jobsProject(config).serve();
    await client.ask('update', asking.id, { sure: YES });
    expect([await client.textOf(finished.id), await client.textOf(asking.id)]).toEqual([
      'finished',
      'asked true',
    ]);
    await client.until(running.id, {
      status: 'failed',
      statusMessage: expect.stringContaining('idempotent'),
    });
  });

  it('being frozen delays the end of a running task, and loses nothing', async () => {
    const host = await taskHost(newCluster());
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

  it('losing its data loses no running task', async () => {
    const host = await taskHost(newCluster());
    const client = new TaskClient(host.url);
    const id = await client.start('hold');
    const { finish } = await vi.waitUntil(() => host.held[0], PATIENTLY);
    await redis.stop();
    await redis.start();
    finish('kept');
    expect(await client.textOf(id)).toBe('kept');
    expect(host.outcomesOf(id)).toEqual(['task_started', 'ok']);
  });

  it('restoring a snapshot runs no task again, and loses no result', async () => {
    const { redis, cluster, save } = await savingRedis();
    const host = await taskHost({ cluster, tasks: { concurrency: 1 } });
    const client = new TaskClient(host.url);
    const ids = [await client.start('hold'), await client.start('hold')];
    await vi.waitUntil(() => host.held[0], PATIENTLY);
    await save();
    ids.push(await client.start('hold'));
    for (const n of [0, 1, 2]) (await vi.waitUntil(() => host.held[n], PATIENTLY)).finish(`result ${n}`);
    const texts = (from: TaskClient, some: string[]) => Promise.all(some.map((id) => from.textOf(id)));
    const results = await texts(client, ids);
    await redis.stop('SIGKILL');
    await redis.start();

    const other = new TaskClient((await taskHost({ cluster })).url);
    expect([await texts(other, ids), await texts(client, ids)]).toEqual([results, results]);
    // It is behind the restored ones in the queue.
    await client.textOf(await vi.waitFor(() => client.start('strict'), PATIENTLY));
    expect(host.held).toHaveLength(3);
    expect(ids.map(host.outcomesOf)).toEqual(Array(3).fill(['task_started', 'ok']));
  });

  it('restoring a snapshot after the host has died too repeats only what is idempotent', async () => {
    const { redis, cluster, save } = await savingRedis();
    const { folder, serve } = jobsProject({ cluster, tasks: { concurrency: 1 } });
    const first = await serve();
    const start = (tool: string, label: string) => first.client.start(tool, { folder, label });
    await start('once', 'running');
    const [queued, repeatable] = [await start('once', 'queued'), await start('repeatable', 'repeatable')];
    await save();
    writeFiles(folder, { go: '' });
    await first.client.textOf(repeatable);
    first.child.kill('SIGKILL');
    await redis.stop('SIGKILL');
    await redis.start();

    const { client } = await serve();
    await client.until(queued, {
      status: 'failed',
      statusMessage: expect.stringContaining('may still have'),
    });
    await client.textOf(repeatable);
    expect(journalIn(folder)).toEqual(['queued', 'repeatable', 'repeatable', 'running']);
  });

  it('being out of reach of one replica past its lease does not lose its result', async () => {
    const config = newCluster();
    const admin = new Redis(redisUrl);
    onTestFinished(() => admin.disconnect());
    await admin.acl('SETUSER', 'far', 'on', '>password', '~*', '&*', '+@all');
    const cluster = { ...config.cluster, redisUrl: redisUrl.replace(/\/\/.*@/, '//far:password@') };
    const { folder, serve } = jobsProject({ ...config, cluster });
    const [far, near] = [await serve(ON_ANOTHER_MACHINE), await taskHost(config)];
    const client = new TaskClient(near.url);
    const id = await far.client.start('once', { folder, label: 'run' });
    await client.until(id, { statusMessage: 'Begun (1/2)' });
    await admin.acl('SETUSER', 'far', 'off');
    await admin.call('CLIENT', 'KILL', 'USER', 'far');
    await client.until(id, { status: 'failed' });
    await admin.acl('SETUSER', 'far', 'on');
    writeFiles(folder, { go: '' });
    expect([await client.textOf(id), journalIn(folder)]).toEqual(['run', ['run']]);
    expect([near.outcomesOf(id), far.stderr.match(/"outcome":"\w+"/g)]).toEqual([
      ['internal_error'],
      ['"outcome":"task_started"'],
    ]);
  });

  it('being away does not keep a host with a running task from stopping', async () => {
    const host = await taskHost(newCluster());
    await new TaskClient(host.url).start('hold');
    const { ctx } = await vi.waitUntil(() => host.held[0], PATIENTLY);
    await redis.stop();
    onTestFinished(() => redis.start().then(() => {}));
    await host.close();
    expect(ctx.signal.aborted).toBe(true);
  });

  it('being away makes an optional task an ordinary call, and refuses a required one, until it is back', async () => {
    const client = new TaskClient((await taskHost(newCluster())).url);
    await redis.stop();
    await expect
      .poll(async () => (await client.call('strict')).error?.message, PATIENTLY)
      .toContain('unavailable');
    expect(textOf((await client.call('echo')).result)).toBe('echo');
    await redis.start();
    expect(await client.textOf(await vi.waitFor(() => client.start('strict'), PATIENTLY))).toBe('strict');
  });
});
