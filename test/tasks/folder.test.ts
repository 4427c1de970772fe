import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { ConfigInput } from 'flowforge-mcp';
import Libsql from 'libsql';
import { expect, onTestFinished, test, vi } from 'vitest';
import { startHttp } from '../support/clients.js';
import { project, ROOT, run, serveHttp, writeFiles } from '../support/process.js';
import { capturedLog, gate, source, tool } from '../support/test-host.js';
import { AUTH, PATIENTLY, TaskClient, YES } from './client.js';
import { JOBS, journalIn } from './jobs.js';
import jobs from './jobs-plugin.js';
import { jobsProject } from './sharing-suite.js';
import { taskHost } from './task-host.js';

const failedFor = (reason: string) => ({
  status: 'failed',
  error: { message: expect.stringContaining(reason) },
});
const inProcess = (folder: string, more: ConfigInput = {}) =>
  startHttp({ ...more, plugins: more.plugins ?? [{ ...JOBS, use: jobs }], tasks: { folder } });

test('tasks survive kill -9, and their files hold no credentials', async () => {
  const config = { plugins: [JOBS], auth: AUTH, tasks: { folder: 'tasks', concurrency: 4 } };
  const folder = project({ '.flowforgerc.json': JSON.stringify(config) });
  const first = await serveHttp([], { cwd: folder });
  const before = await TaskClient.signedIn(first.url, { sub: 'a', access_token: 'claimed-secret' });
  before.headers['x-key'] = 'header-secret';
  const begin = async (tool: string, label: string, state: object, more = {}) => {
    const id = await before.start(tool, { folder, label, ...more }, { _meta: { apiKey: 'meta-secret' } });
    await before.until(id, state);
    return id;
  };
  const begun = { statusMessage: 'Begun (1/2)' };
  const finished = await begin('quick', 'finished', { status: 'completed' });
  const asking = await begin('asking', 'asked', { status: 'input_required' });
  const once = await begin('once', 'once', begun);
  const repeatable = await begin('repeatable', 'repeatable', begun);
  const withHeader = await begin('with_header', 'header', begun);
  const withSecret = await begin('repeatable', 'secret', begun, { password: 'argument-secret' });
  const queued = await begin('once', 'queued', { status: 'working' });
  const inText = await begin('once', 'text', { status: 'working' }, { login: '{"password":"text-secret"}' });
  first.child.kill('SIGKILL');
  await first.exited;

  const files = readdirSync(join(folder, 'tasks')).map((name) => join(folder, 'tasks', name));
  const stored = files.map((file) => readFileSync(file, 'latin1')).join();
  expect(stored).toContain('"label":"secret"');
  expect(stored).not.toMatch(/-secret|eyJ/);
  if (process.platform !== 'win32') expect(files.filter((file) => statSync(file).mode & 0o77)).toEqual([]);

  // `call` reads the same config, and must leave a server's tasks alone.
  const args = JSON.stringify({ folder, label: 'apart' });
  expect(await run(['call', 'quick', '--args', args], { cwd: folder })).toMatchObject({ stdout: 'apart\n' });
  expect(files.map((file) => readFileSync(file, 'latin1')).join() === stored).toBe(true);

  writeFiles(folder, { go: '' });
  const after = await TaskClient.signedIn((await serveHttp([], { cwd: folder })).url, { sub: 'a' });
  await after.ask('update', asking, { sure: YES });
  const texts = await Promise.all([finished, asking, repeatable, queued].map((id) => after.textOf(id)));
  expect(texts).toEqual(['finished', 'asked true', 'repeatable', 'queued']);
  await after.until(once, failedFor('not marked idempotent'));
  await after.until(withHeader, failedFor('headers'));
  for (const id of [withSecret, inText]) await after.until(id, failedFor('hold a secret'));
  expect(journalIn(folder)).toEqual(['header13', 'once', 'queued', 'repeatable', 'repeatable', 'secret']);
});

test('a host that stops hands on what may run again, and gives up on one that is stopped too often', async () => {
  const folder = project();
  let host = await inProcess(join(folder, 'tasks'));
  const id = await new TaskClient(host.url).start('repeatable', { folder, label: 'run' });
  for (const runs of [1, 2, 3]) {
    await expect.poll(() => journalIn(folder).filter((line) => line === 'run'), PATIENTLY).toHaveLength(runs);
    await host.close();
    host = await inProcess(join(folder, 'tasks'));
  }
  await new TaskClient(host.url).until(id, failedFor('3 times'));
});

test('a task that was taken over counts in the metrics while it waits for its turn', async () => {
  const folder = project();
  const config = {
    plugins: [{ ...JOBS, use: jobs }],
    tasks: { folder: join(folder, 'tasks'), concurrency: 1 },
    http: { metrics: true },
    limits: { shutdownMs: 1 },
  };
  const first = await startHttp(config);
  for (const label of ['one', 'two']) await new TaskClient(first.url).start('repeatable', { folder, label });
  await first.close();
  const metrics = await fetch(new URL('/metrics', (await startHttp(config)).url));
  expect((await metrics.text()).match(/^flowforge_mcp_tasks .*/gm)).toEqual(['flowforge_mcp_tasks 2']);
});

test("two hosts on one folder leave each other's tasks alone until one is gone", async () => {
  const folder = project();
  const one = await inProcess(join(folder, 'tasks'));
  const id = await new TaskClient(one.url).start('repeatable', { folder, label: 'run' });
  await expect.poll(() => journalIn(folder), PATIENTLY).toEqual(['run']);
  const other = new TaskClient((await inProcess(join(folder, 'tasks'))).url);
  await other.until(id, { statusMessage: 'Begun (1/2)' });
  expect(journalIn(folder)).toEqual(['run']);
  await one.close();
  writeFiles(folder, { go: '' });
  expect(await other.textOf(id)).toBe('run');
});

test("a form's answers are stored encrypted, and another host goes on with them", async () => {
  const tasks = { folder: project() };
  const first = await taskHost({ tasks });
  const id = await new TaskClient(first.url).giveName('private-answer');
  await first.close();
  const stored = readdirSync(tasks.folder).map((name) => readFileSync(join(tasks.folder, name), 'latin1'));
  expect(stored.join().match(/Sure\?|private-answer/g)).toEqual(expect.arrayContaining(['Sure?']));
  expect(stored.join().includes('private-answer')).toBe(false);
  const client = new TaskClient((await taskHost({ tasks })).url);
  await client.ask('update', id, { sure: YES });
  expect(await client.textOf(id)).toBe('private-answer true');
});

test('a new storeKey works once no answer is stored under the old key, and is named as the cause until then', async () => {
  const tasks = { folder: project() };
  const first = await taskHost({ tasks });
  const old = await new TaskClient(first.url).giveName('old');
  await first.close();
  const client = new TaskClient((await taskHost({ tasks, storeKey: 'new key '.repeat(5) })).url);
  expect((await client.ask('update', old, { sure: YES })).error.message).toContain('storeKey');
  await client.ask('cancel', old);
  const id = await client.giveName('new');
  await client.ask('update', id, { sure: YES });
  expect(await client.textOf(id)).toBe('new true');
});

function databaseIn(folder: string) {
  const db = new Libsql(join(folder, 'tasks.db'));
  onTestFinished(() => void db.close());
  return db;
}

test("a result's objects are freed while its write waits", async () => {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  const folder = project();
  let result: WeakRef<object> | undefined;
  const run = async () => {
    await vi.waitFor(() => db.exec('begin immediate'), PATIENTLY);
    result = new WeakRef({ rows: [1] });
    return result.deref();
  };
  const { plugin } = source('rows', { tools: [tool('rows', { task: 'optional', run })] });
  const client = new TaskClient((await inProcess(folder, { plugins: [plugin] })).url);
  const db = databaseIn(folder);
  const id = await client.start('rows');
  await vi.waitUntil(() => result && (collect() ?? !result.deref()), { timeout: 10_000 });
  db.exec('rollback');
  expect(await client.textOf(id)).toBe('{"rows":[1]}');
});

// util-linux's `prlimit` stops a process's files from growing, as a full disk does.
test.runIf(process.platform === 'linux')(
  'a result that finds the disk full is stored once there is room',
  async () => {
    const { folder, serve } = jobsProject({ tasks: { folder: 'tasks' } });
    const host = await serve();
    const limit = (bytes: string) =>
      execFileSync('prlimit', [`--pid=${host.child.pid}`, `--fsize=${bytes}:`]);
    const id = await host.client.start('once', { folder, label: 'run' });
    await host.client.until(id, { statusMessage: 'Begun (1/2)' });
    limit('1');
    writeFiles(folder, { go: '' });
    await host.logged(/the store of tasks failed/);
    limit('unlimited');
    expect([await host.client.textOf(id), journalIn(folder)]).toEqual(['run', ['run']]);
    await host.logged(/"outcome":"ok"/);
  },
);

const [FINISHED, ASKING, RUNNING] = [1, 2, 3].map((n) => `00000000-0000-4000-8000-00000000000${n}`) as [
  string,
  string,
  string,
];

const FIXTURE = join(ROOT, 'test/fixtures/tasks-1');
const filesIn = (folder: string) =>
  readdirSync(folder)
    .filter((name) => /\.(json|alive)$/.test(name))
    .sort();

function copyOfFixture(): string {
  const folder = project();
  cpSync(FIXTURE, folder, { recursive: true });
  return folder;
}

function rewrite(folder: string, id: string, change: (text: string) => string): void {
  const file = join(folder, readdirSync(folder).find((name) => name.startsWith(id)) ?? id);
  writeFileSync(file, change(readFileSync(file, 'utf8')));
}

test('a folder of version 1 is read, also after an editor has saved a file', async () => {
  const folder = copyOfFixture();
  rewrite(folder, FINISHED, (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`);
  const client = new TaskClient((await inProcess(folder)).url);
  expect(await client.textOf(FINISHED)).toBe('finished');
  await client.until(RUNNING, failedFor('not marked idempotent'));
  await client.ask('update', ASKING, { sure: YES });
  expect(await client.textOf(ASKING)).toBe('asked true');
  expect(filesIn(folder)).toEqual([]);
});

test('two hosts that import one folder at once end each task once', async () => {
  const tasks = { folder: copyOfFixture() };
  const hosts = await Promise.all([taskHost({ tasks }), taskHost({ tasks })]);
  for (const { url } of hosts) {
    expect(await new TaskClient(url).textOf(FINISHED)).toBe('finished');
    await new TaskClient(url).until(RUNNING, failedFor('not marked idempotent'));
  }
  expect(hosts.flatMap(({ lines }) => lines)).toMatchObject([{ task: RUNNING, outcome: 'internal_error' }]);
});

test('files that outlived their import, as after a kill, do not set their tasks back', async () => {
  const folder = copyOfFixture();
  const first = await inProcess(folder);
  await new TaskClient(first.url).ask('cancel', ASKING);
  await first.close();
  cpSync(FIXTURE, folder, { recursive: true });
  await new TaskClient((await inProcess(folder)).url).until(ASKING, { status: 'cancelled' });
  expect(filesIn(folder)).toEqual([]);
});

test('the files of a process that still runs are imported once it has stopped', async () => {
  const folder = copyOfFixture();
  const holder = `${process.ppid}-ab`;
  renameSync(join(folder, filesIn(folder)[0] ?? ''), join(folder, `${FINISHED}.${holder}.json`));
  writeFiles(folder, { [`${holder}.alive`]: '' });
  const client = new TaskClient((await inProcess(folder)).url);
  expect(filesIn(folder)).toHaveLength(2);
  rmSync(join(folder, `${holder}.alive`));
  expect(await client.textOf(FINISHED)).toBe('finished');
});

test('a task that was taken over waits for the source of its tool, which is still starting', async () => {
  const slow = gate();
  const providers = [{ token: 'db', useValue: { init: () => slow.opened } }];
  const { plugin } = source(
    'slow',
    { tools: [tool('asking', { input: { type: 'object' }, run: () => 'late' })] },
    { providers },
  );
  const plugins = [{ use: plugin, required: false }];
  const client = new TaskClient((await inProcess(copyOfFixture(), { plugins, limits: { joinMs: 0 } })).url);
  await client.ask('update', ASKING, { sure: YES });
  // Changes to a task are made in order, so this one comes after a run has claimed it, if any does.
  await client.ask('update', ASKING, {});
  slow.open();
  expect(await client.textOf(ASKING)).toBe('late');
});

test.each([
  ['source', 'cannot go on'],
  ['ordinary', 'asked true'],
])('a waiting call of version 1 that a %s plugin held gives "%s"', async (kind, text) => {
  const folder = copyOfFixture();
  rewrite(folder, ASKING, (text) => text.replace('"history": {', '"history": { "callId": "gone",'));
  const { plugin } = source('mount', { tools: [tool('asking', { input: { type: 'object' } })] });
  const client = new TaskClient(
    (await inProcess(folder, kind === 'source' ? { plugins: [plugin] } : {})).url,
  );
  await client.ask('update', ASKING, { sure: YES });
  expect(await client.textOf(ASKING)).toContain(text);
});

test.each<[string, (text: string) => string, string]>([
  ['cut short', (text) => text.slice(0, 80), 'not JSON'],
  ['of another shape', () => '{ "version": 1 }', '"phase"'],
  ['wrong in one field', (text) => text.replace(/"createdAt": (\d+)/, '"createdAt": "$1"'), '"createdAt"'],
  ["another task's", (text) => text.replace(RUNNING, ASKING), "file's name"],
  ['of a newer version', (text) => text.replace('"version": 1', '"version": 2'), 'version 2'],
])('a file that is %s loses only its own task, and is kept', async (_, damage, reason) => {
  const folder = copyOfFixture();
  rewrite(folder, RUNNING, damage);
  const { lines } = capturedLog();
  const client = new TaskClient((await inProcess(folder, { log: { level: 'warn' } })).url);
  expect(lines).toContainEqual(
    expect.objectContaining({ task: RUNNING, reason: expect.stringContaining(reason) }),
  );
  expect((await client.ask('get', RUNNING)).error.code).toBe(-32_602);
  expect(await client.textOf(FINISHED)).toBe('finished');
  expect(readdirSync(folder).join()).toContain(RUNNING);
});

test('a task that expired while no host ran is removed', async () => {
  const folder = copyOfFixture();
  rewrite(folder, ASKING, (text) => JSON.stringify({ ...JSON.parse(text), expiresAt: Date.now() }));
  const host = await taskHost({ tasks: { folder } });
  expect([filesIn(folder), host.outcomesOf(ASKING)]).toEqual([[], ['timeout']]);
  const stored = () => readFileSync(join(folder, 'tasks.db'), 'latin1');
  await expect.poll(() => stored().includes(ASKING), PATIENTLY).toBe(false);
});

test('an expired task that cannot be deleted does not keep new ones from starting', async () => {
  const tasks = { folder: copyOfFixture() };
  await (await taskHost({ tasks })).close();
  const db = databaseIn(tasks.folder);
  const tableLike = (name: string) =>
    (
      db.prepare(`select name from sqlite_master where type = 'table' and name like '%${name}'`).get() as {
        name: string;
      }
    ).name;
  db.exec(`update "${tableLike('tasks')}" set expires_at = 1;
    create trigger no_room before delete on "${tableLike('records')}" begin select raise(abort, 'full'); end`);
  const client = new TaskClient((await taskHost({ tasks })).url);
  expect(await client.textOf(await client.start('echo'))).toBe('echo');
});

test('a folder that cannot be made stops startup', async () => {
  await expect(inProcess(join(project({ file: '' }), 'file', 'tasks'))).rejects.toThrow(
    'tasks.folder cannot be used',
  );
});
