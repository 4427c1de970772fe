import {
  chmodSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { type Migration, stringifyJson } from 'flowforge-mcp';
import Libsql from 'libsql';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { project, ROOT } from '../support/process.js';
import { gate } from '../support/test-host.js';
import { KEY, open, worker } from './open.js';
import { storeSuite } from './suite.js';

function newFile() {
  const folder = join(project(), 'state');
  const file = join(folder, 'shop.db');
  return { folder, file, settings: { store: file } };
}

storeSuite(async () => {
  const { file, settings } = newFile();
  const query = async (sql: string) => {
    const db = new Libsql(file);
    try {
      return db.prepare(sql).all() as Record<string, unknown>[];
    } finally {
      db.close();
    }
  };
  // A host may be holding the lock.
  return { settings, query: (sql) => vi.waitFor(() => query(sql), { timeout: 10_000 }) };
});

test('reading creates nothing, and writing makes files that only their owner can read', async () => {
  const { folder, file, settings } = newFile();
  const store = await open(settings);
  const tables = store.tables<{ t: { id: number } }>('t', [
    (db) => db.schema.createTable('t').addColumn('id', 'integer').execute(),
  ]);
  await Promise.all([store.get('a'), store.list(), store.delete('a'), store.encrypted.get('a')]);
  expect(await tables.read((db) => db.selectFrom('t').selectAll().execute())).toEqual([]);
  expect(existsSync(folder)).toBe(false);

  await store.set('a', 1);
  expect(existsSync(`${file}.key`)).toBe(false);
  await store.encrypted.set('a', 1);
  const modes = ['', ...readdirSync(folder).sort()].map((name) => [
    name,
    statSync(join(folder, name)).mode & 0o777,
  ]);
  expect(Object.fromEntries(modes)).toEqual({
    '': 0o700,
    'shop.db': 0o600,
    'shop.db-journal': 0o600,
    'shop.db.key': 0o600,
  });
});

test('a generated key is never replaced while it is needed, and can become storeKey', async () => {
  const { file, settings } = newFile();
  const { encrypted } = await open(settings);
  await encrypted.set('token', 'very-secret');
  const storeKey = readFileSync(`${file}.key`, 'utf8');
  expect(readFileSync(file, 'latin1')).not.toMatch(RegExp(`very-secret|${storeKey.trim()}`));

  const refusal = { code: 'key', message: expect.stringContaining(`${file}.key`) };
  for (const text of ['', KEY]) {
    writeFileSync(`${file}.key`, text);
    await expect(encrypted.set('other', 1)).rejects.toMatchObject(refusal);
    expect(readFileSync(`${file}.key`, 'utf8')).toBe(text);
  }
  rmSync(`${file}.key`);
  await expect(encrypted.set('other', 1)).rejects.toMatchObject(refusal);
  expect(existsSync(`${file}.key`)).toBe(false);

  const configured = await open({ ...settings, storeKey });
  expect(await configured.encrypted.get('token')).toBe('very-secret');
  await configured.encrypted.delete('token');
  await encrypted.set('other', 1);
  expect(readFileSync(`${file}.key`, 'utf8')).not.toBe(storeKey);
});

test('a cached value is encrypted, but binds the store to no key', async () => {
  const { file, settings } = newFile();
  const { encrypted } = await open(settings);
  await encrypted.set('listing', 'very-secret', { isCache: true });
  expect(await encrypted.get('listing')).toBe('very-secret');
  expect(readFileSync(file, 'latin1')).not.toContain('very-secret');

  rmSync(`${file}.key`);
  expect(await encrypted.get('listing')).toBeUndefined();
  const configured = await open({ ...settings, storeKey: KEY });
  await configured.encrypted.set('token', 1);
  expect((await configured.encrypted.list()).map(({ value }) => value)).toEqual([undefined, 1]);
  await expect(encrypted.set('listing', 2, { isCache: true })).rejects.toMatchObject({ code: 'key' });
  expect(existsSync(`${file}.key`)).toBe(false);
});

test('a store of format 1 is read', async () => {
  const store = join(project(), 'store.db');
  copyFileSync(join(ROOT, 'test/fixtures/store-1.db'), store);
  const shop = await open({ store, storeKey: KEY });

  expect(stringifyJson(await shop.list())).toBe('[{"key":"order:é","value":{"id":9007199254740993}}]');
  expect(await shop.encrypted.get('token')).toBe('very-secret');
  const notes = shop.tables<{ notes: { text: string } }>('notes', [
    () => Promise.reject(new Error('it ran again')),
  ]);
  expect(await notes.read((db) => db.selectFrom('notes').selectAll().execute())).toEqual([{ text: 'kept' }]);
});

test.each([
  ['is no database', () => Buffer.from('name,price\n')],
  ['is cut short', (bytes: Buffer) => bytes.subarray(0, 6000)],
  [
    "has a damaged byte in a column's type",
    (bytes: Buffer) => bytes.fill(0xff, bytes.indexOf('bytea not null'), bytes.indexOf('bytea not null') + 1),
  ],
  ['has its pages overwritten', (bytes: Buffer) => bytes.fill(7, 4096)],
])('a file that %s is reported and left as it is', async (_, damage) => {
  const store = join(project(), 'store.db');
  const bytes = damage(readFileSync(join(ROOT, 'test/fixtures/store-1.db')));
  writeFileSync(store, bytes);
  const shop = await open({ store });

  const refusal = { code: 'damaged', message: expect.stringContaining(store) };
  await expect(shop.get('a')).rejects.toMatchObject(refusal);
  await expect(shop.set('a', 1)).rejects.toMatchObject(refusal);
  expect(readFileSync(store).equals(bytes)).toBe(true);
});

test('text with a damaged byte is reported, and is read once the file is mended', async () => {
  const { file, settings } = newFile();
  const migrations: Migration[] = [(db) => db.schema.createTable('t').addColumn('text', 'text').execute()];
  const openTables = async () => (await open(settings)).tables<{ t: { text: string } }>('t', migrations);
  await (await openTables()).write((db) => db.insertInto('t').values({ text: 'MARKER' }).execute());
  const whole = readFileSync(file);
  writeFileSync(file, whole.toString('latin1').replace('MARKER', '\xffARKER'), 'latin1');
  const tables = await openTables();
  const read = () => tables.read((db) => db.selectFrom('t').select('text').execute());

  await expect(read()).rejects.toMatchObject({ code: 'damaged' });
  writeFileSync(file, whole);
  expect(await read()).toEqual([{ text: 'MARKER' }]);
});

test('deleting a large value needs no more disk', async () => {
  const { file, settings } = newFile();
  const store = await open(settings);
  await store.set('large', 'x'.repeat(4_000_000));
  const sizes = () => [file, `${file}-journal`].map((name) => statSync(name).size);
  const before = sizes();
  await store.delete('large');
  expect(sizes()).toEqual(before);
  expect(before[1]).toBe(256 * 1024);
});

test("a wait in the host's own queue is not blamed on another process", async () => {
  const store = await open(newFile().settings);
  const [begun, finish] = [gate(), gate()];
  const slow = store.tables('t', []).write(() => {
    begun.open();
    return finish.opened;
  });
  await begun.opened;
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const queued = store.get('a').catch((error) => error);
  await vi.waitFor(() => expect(vi.getTimerCount()).toBeGreaterThan(1));
  vi.advanceTimersByTime(15_000).useRealTimers();

  expect(await queued).toMatchObject({ code: 'unavailable', message: expect.stringContaining('overloaded') });
  finish.open();
  await slow;
});

test('a file that goes away and comes back is followed', async () => {
  const { file, settings } = newFile();
  const store = await open(settings);
  await store.set('a', 1);
  renameSync(file, `${file}.away`);
  expect(await store.get('a')).toBeUndefined();
  await store.set('a', 2);

  rmSync(file);
  mkdirSync(file);
  await expect(store.get('a')).rejects.toMatchObject({ code: 'unavailable' });
  rmSync(file, { recursive: true });
  renameSync(`${file}.away`, file);
  expect(await store.update<number>('a', (value = 0) => value + 10)).toBe(11);
});

describe.skipIf(process.platform === 'win32')('a process', () => {
  test('on a full disk gets an error, keeps its data and goes on', async () => {
    const { file, settings } = newFile();
    const full = { code: 'full', message: expect.stringContaining(file) };
    // Files may have 400 blocks of 512 bytes.
    expect(await worker('fill', settings, '-f 400').ended).toEqual([null, full, full, 2]);
    expect(await (await open(settings)).list()).toEqual([{ key: 'small', value: 2 }]);
  });

  test('writes to a store that was read-only when it was opened', async () => {
    const folder = project();
    const store = join(folder, 'shop.db');
    await (await open({ store })).set('kept', 'yes');
    const setModes = (mode: number) => {
      for (const name of readdirSync(folder)) chmodSync(join(folder, name), mode);
    };
    chmodSync(folder, 0o777);
    setModes(0o444);
    const { child, lines, ended } = worker('mended', { store });
    await vi.waitFor(() => expect(lines()).toHaveLength(3), { timeout: 40_000 });
    setModes(0o666);
    child.stdin.end();

    expect(await ended).toMatchObject(['yes', { count: 0 }, { code: 'read-only' }, 'again']);
  });

  test.each([true, false])(
    'in a read-only folder reads, and cannot write (the store exists: %s)',
    async (exists) => {
      const folder = project();
      const settings = { store: join(folder, 'shop.db') };
      if (exists) await (await open(settings)).set('kept', 'yes');
      for (const name of readdirSync(folder)) chmodSync(join(folder, name), 0o444);
      chmodSync(folder, 0o555);
      onTestFinished(() => chmodSync(folder, 0o700));

      expect(await worker('asNobody', settings).ended).toEqual([
        exists ? 'yes' : null,
        { count: 0 },
        { code: 'read-only', message: expect.stringContaining(settings.store) },
      ]);
    },
  );
});

test.each([
  ['writes', 'begin immediate'],
  ['reads for long, as a backup does', 'begin; select * from sqlite_master'],
])('while another process %s, a write that waits holds up no read', async (_, begin) => {
  const { file, settings } = newFile();
  const [store, neighbour] = [await open(settings), await open(settings)];
  await store.set('a', 1);
  const other = new Libsql(file);
  onTestFinished(() => void other.close());
  other.exec(begin);
  const written = store.set('a', 2);
  for (let round = 0; round < 5; round++)
    expect([await store.get('a'), await neighbour.get('a')]).toEqual([1, 1]);

  other.exec('rollback');
  await written;
  expect(await neighbour.get('a')).toBe(2);
});
