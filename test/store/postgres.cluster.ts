import pg from 'pg';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { createPostgres, type Postgres } from '../examples/postgres.js';
import { capturedLog, gate } from '../support/test-host.js';
import { KEY, open } from './open.js';
import { type EmptyDatabase, storeSuite } from './suite.js';

const PASSWORD = 'hunter2-hunter2';

let server: Postgres;
let databases = 0;
beforeAll(async () => {
  server = await createPostgres('create role reader login');
  await server.start();
});
afterAll(() => server.remove());

async function createDatabase(): Promise<EmptyDatabase> {
  const name = `store_${++databases}`;
  await server.query(`create database ${name}`);
  const store = Object.assign(new URL(name, server.url), { password: PASSWORD }).href;
  return {
    settings: { store, storeKey: KEY },
    async query(sql) {
      const client = new pg.Client(store);
      await client.connect();
      return (await client.query(sql).finally(() => client.end())).rows;
    },
  };
}

storeSuite(createDatabase);

test('reading creates no table, and a user who may not create one is told so', async () => {
  const { settings, query } = await createDatabase();
  expect(await (await open(settings)).list()).toEqual([]);
  expect(await query("select 1 from pg_tables where schemaname = 'public'")).toEqual([]);

  await query('revoke create on schema public from public');
  const reader = await open({ ...settings, store: settings.store?.replace('shop:', 'reader:') });
  await expect(reader.set('a', 1)).rejects.toMatchObject({ code: 'read-only' });
});

test("a wait for the host's own connections is not blamed on the server", async () => {
  const tables = (await open((await createDatabase()).settings)).tables('t', []);
  const finish = gate();
  const hold = vi.fn(() => finish.opened);
  const slow = Array.from({ length: 10 }, () => tables.read(hold));
  await vi.waitFor(() => expect(hold).toHaveBeenCalledTimes(10), { timeout: 10_000 });
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const queued = tables.read(hold).catch((error) => error);
  await vi.waitFor(() => expect(vi.getTimerCount()).toBe(1));
  vi.advanceTimersByTime(15_000).useRealTimers();

  expect(await queued).toMatchObject({ code: 'unavailable', message: expect.stringContaining('overloaded') });
  finish.open();
  await Promise.all(slow);
});

test('a server that goes away gives errors without the password, and is used again when it is back', async () => {
  const { settings } = await createDatabase();
  const log = capturedLog();
  const store = await open({ ...settings, log: { level: 'trace' } });
  const tables = store.tables<{ t: { id: number } }>('t', [
    (db) => db.schema.createTable('t').addColumn('id', 'integer').execute(),
  ]);
  await store.set('a', 1);
  const cutOff = await tables
    .write(async (db) => {
      await db.insertInto('t').values({ id: 1 }).execute();
      await server.stop();
    })
    .catch((error) => error);
  const late = await open(settings);
  const errors = [
    cutOff,
    ...(await Promise.all([store.get('a'), late.set('a', 2)].map((use) => use.catch((error) => error)))),
  ];

  for (const error of errors)
    expect(error).toMatchObject({
      code: 'unavailable',
      message: expect.stringContaining(String(store.location)),
    });
  expect(log.matching(/using the store postgres:\/\/127/)).toHaveLength(1);
  expect(JSON.stringify([log.lines, errors.map(({ stack }) => stack)])).not.toContain(PASSWORD);

  await server.start();
  expect(await late.update<number>('a', (value = 0) => value + 1)).toBe(2);
  expect(await store.get('a')).toBe(2);
  expect(await tables.read((db) => db.selectFrom('t').selectAll().execute())).toEqual([]);
});
