import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterEach, expect, test, vi } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { Stores } from '../../core/store/index.js';
import { project, ROOT, run, serveHttp, writeFiles } from '../support/process.js';
import { KEY, open } from './open.js';

afterEach(() => void vi.unstubAllEnvs());

/** The first example of the manual. */
const VISITS = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, 'docs/store.md'), 'utf8'))?.[1] ?? '';

const shop = (keys: object = {}) => ({
  'flowforge.config.json': JSON.stringify({ plugins: ['./visits.ts'], ...keys }),
  'visits.ts': VISITS,
});

test("the default is named by the config's real path, and a path starts from the config's folder", () => {
  const folder = project({ 'a/one.json': '', 'a/two.json': '', 'b/one.json': '' });
  symlinkSync(join(folder, 'a'), join(folder, 'link'));
  vi.stubEnv('XDG_DATA_HOME', join(folder, 'data'));
  const storeOf = (file?: string, store?: string) =>
    new Stores(parseConfig({ plugins: [], store }, file && join(folder, file)), pino()).of('shop');
  const defaults = ['a/one.json', 'a/two.json', 'b/one.json', undefined].map(
    (file) => storeOf(file).location,
  );

  expect(new Set(defaults).size).toBe(4);
  const made = new Stores(parseConfig({ plugins: [] }, join(process.cwd(), 'flowforge.config.yaml')), pino());
  expect(made.of('shop').location).toBe(defaults[3]);
  expect(storeOf('link/one.json')).toMatchObject({ location: defaults[0], isExplicit: false });
  expect(storeOf('a/one.json', 'x.db')).toMatchObject({ location: join(folder, 'a/x.db'), isExplicit: true });
  expect(storeOf('a/one.json', 'x.db').user.location).toBe(storeOf().user.location);
});

test.each([
  [{ store: 'postgres://ann:hunter2@db.invalid/shop' }, 'storeKey: A PostgreSQL store needs it'],
  [{ store: 'postgres://ann:hunter2/x@db.invalid/shop', storeKey: KEY }, 'percent-encoded'],
  [{ store: 'mysql://ann:hunter2@db.invalid/shop' }, "SQLite file's path"],
  [{ store: 'postgres:/ann:hunter2@db.invalid/shop' }, "SQLite file's path"],
  [{ storeKey: 'hunter2' }, 'at least 32 bytes'],
])('%j is refused without its secret', (keys, message) => {
  expect(() => parseConfig(keys)).toThrow(message);
  expect(() => parseConfig(keys)).not.toThrow('hunter2');
});

test("a test's host has a store of its own, and writes no file", async () => {
  const data = project();
  vi.stubEnv('XDG_DATA_HOME', data);
  const [one, other] = [await open(), await open()];
  for (const values of [one, one.encrypted, one.user]) expect(await values.update('key', () => 1)).toBe(1);

  for (const values of [other, other.encrypted, other.user]) expect(await values.get('key')).toBeUndefined();
  expect(await one.user.get('key')).toBe(1);
  expect(readdirSync(data)).toEqual([]);
});

test('commands load and create the store only when they use it, and then name it', async () => {
  const cwd = project({
    ...shop(),
    'spy.cjs': "process.on('exit', () => console.error(Object.keys(require.cache).join('\\n')));",
  });
  const data = join(cwd, 'data');
  const options = { cwd, env: { XDG_DATA_HOME: data, NODE_OPTIONS: '--require ./spy.cjs' } };
  const listed = await run(['list'], options);
  expect(listed).toMatchObject({ status: 0, stderr: expect.not.stringMatching(/libsql|node_modules.pg/) });
  expect(existsSync(data)).toBe(false);

  const calls = await Promise.all([1, 2].map(() => run(['call', 'visits_count_visit'], options)));
  expect(calls.map(({ stdout }) => stdout.trim()).sort()).toEqual(['1', '2']);
  expect(calls[0].stderr).toContain(`using the store ${join(data, 'flowforge-mcp/stores/')}`);
  expect(calls[0].stderr).toContain('libsql');
});

test.skipIf(process.platform === 'win32')('a reload says that another store needs a restart', async () => {
  const cwd = project(shop({ store: 'one.db' }));
  const host = await serveHttp([], { cwd });
  writeFiles(cwd, shop({ store: 'two.db', storeKey: KEY }));
  host.child.kill('SIGHUP');

  await host.logged(/a change to store, storeKey needs a restart/);
});
