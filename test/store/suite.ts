// What the store does on every database. sqlite.test.ts and postgres.cluster.ts each run it.
import { ExactNumber, type Migration, stringifyJson } from 'flowforge-mcp';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { gate, testHost } from '../support/test-host.js';
import { KEY, open, type Settings, storingPlugin, worker } from './open.js';

export interface EmptyDatabase {
  readonly settings: Settings;
  /** Goes round the host. */
  query(sql: string): Promise<Record<string, unknown>[]>;
}

/** Part of the format. */
export const ENTRIES = 'values_89445ea08b_entries';

interface Shop {
  orders: { id: number; item: string; paid?: number | null; data?: Buffer | null };
}

const createOrders: Migration = async (db) => {
  await db.schema
    .createTable('orders')
    .addColumn('id', 'bigint')
    .addColumn('item', 'text')
    .addColumn('data', 'bytea')
    .addPrimaryKeyConstraint('by_id', ['id'])
    .execute();
  await db.schema.createIndex('by_item').on('orders').column('item').execute();
};
const addPaid: Migration = (db) =>
  db.schema.alterTable('orders').addColumn('paid', 'double precision').execute();

const keysOf = (entries: { key: string }[]) => entries.map(({ key }) => key);
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 40_000, interval: 20 });

function skipAhead(ms: number): void {
  const now = Date.now() + ms;
  vi.useFakeTimers({ toFake: ['Date'], now });
}

export function storeSuite(createDatabase: () => Promise<EmptyDatabase>): void {
  afterEach(() => void vi.useRealTimers());

  async function start() {
    const database = await createDatabase();
    return { ...database, store: await open(database.settings) };
  }

  describe.each(['plain', 'encrypted'] as const)('%s values', (kind) => {
    async function startValues() {
      const { store, settings, query } = await start();
      const pick = (one: typeof store) => (kind === 'plain' ? one : one.encrypted);
      return { values: pick(store), query, reopen: async () => pick(await open(settings)) };
    }

    test('come back as they were set, in another host too, until they are deleted', async () => {
      const { values, reopen } = await startValues();
      const samples = [
        null,
        false,
        0,
        '',
        'a\0\ud800é',
        [1, { a: [] }],
        { id: new ExactNumber('9007199254740993') },
      ];
      expect(await values.get('0')).toBeUndefined();
      await Promise.all(samples.map((value, index) => values.set(`${index}`, value)));

      const other = await reopen();
      expect(stringifyJson((await other.list()).map(({ value }) => value))).toBe(stringifyJson(samples));
      expect(await other.get('0')).toBeNull();
      await other.delete('0');
      await other.delete('never set');
      expect(await values.get('0')).toBeUndefined();
    });

    test('are listed by a prefix that is plain text, in the order of code points, and in pages', async () => {
      const { values } = await startValues();
      const keys = ['', 'A', 'a', 'a\0', 'a\0b', 'a%', 'a\\', 'a_', 'ab', 'aé', 'a😀', 'b', 'é'];
      await Promise.all(keys.toReversed().map((key) => values.set(key, key)));

      expect(await values.list()).toEqual(keys.map((key) => ({ key, value: key })));
      for (const prefix of [...keys, '%', '_', 'É'])
        expect(keysOf(await values.list(prefix))).toEqual(keys.filter((key) => key.startsWith(prefix)));
      expect(keysOf(await values.list('a', { after: 'a', limit: 2 }))).toEqual(['a\0', 'a\0b']);
      expect(keysOf(await values.list('b', { after: 'A' }))).toEqual(['b']);
    });

    test('expire, and are then deleted; update keeps an expiry and set clears it', async () => {
      const { values, reopen, query } = await startValues();
      for (const key of ['left', 'updated', 'renewed', 'replaced'])
        await values.set(key, 1, { ttlMs: 3_600_000 });
      await values.update('updated', async () => 2);
      await values.update('renewed', () => 2, { ttlMs: 9_000_000 });
      await values.set('replaced', 2);
      expect(await values.list()).toHaveLength(4);

      skipAhead(3_600_001);
      expect(await values.get('left')).toBeUndefined();
      expect(keysOf(await (await reopen()).list())).toEqual(['renewed', 'replaced']);
      await eventually(async () => expect(await query(`select key_id from ${ENTRIES}`)).toHaveLength(2));
      expect(await values.update('left', (value) => value ?? 'was missing')).toBe('was missing');
    });

    test('are updated once by each function, and not at all by one that throws', async () => {
      const { values, reopen } = await startValues();
      const add = vi.fn((count: number = 0) => count + 1);
      const counts = [values, await reopen()].flatMap((one) =>
        Array.from({ length: 10 }, (_, index) =>
          one.update<number>('n', index % 2 ? add : async (n) => add(n)),
        ),
      );
      expect(new Set(await Promise.all(counts)).size).toBe(20);
      expect(add).toHaveBeenCalledTimes(20);

      await expect(values.update('n', () => JSON.parse('{'))).rejects.toThrow(SyntaxError);
      await expect(values.update('n', () => Promise.reject(new Error('mine')))).rejects.toThrow('mine');
      expect(await values.update('n', add)).toBe(21);
      expect(await values.update('n', () => undefined)).toBeUndefined();
      expect(await values.list()).toEqual([]);
    });
  });

  test('a slow update holds up its own key and no other, and may use the store', async () => {
    const { store, settings } = await start();
    const other = await open(settings);
    const [begun, finish] = [gate(), gate()];
    const slow = store.update('slow', async () => {
      await store.set('inner', (await store.get('slow')) ?? 'was missing');
      begun.open();
      return finish.opened.then(() => 'first');
    });
    await begun.opened;
    const waiting = other.set('slow', 'second');
    await other.set('free', 1);

    expect(keysOf(await other.list())).toEqual(['free', 'inner']);
    finish.open();
    await Promise.all([slow, waiting]);
    expect(await store.get('slow')).toBe('second');
  });

  test('an update that has lost its lease writes nothing', async () => {
    const { store, settings } = await start();
    const other = await open(settings);
    const stalled = store.update('key', async () => {
      await store.set('leased by now', true);
      skipAhead(60_000);
      await other.set('key', 'newer');
      return 'older';
    });
    await expect(stalled).rejects.toMatchObject({ code: 'unavailable' });
    expect(await store.get('key')).toBe('newer');
  });

  test('an update keeps its lease while its process is paused', async () => {
    const { store, settings } = await start();
    const other = await open(settings);
    let waiting: Promise<string> | undefined;
    await store.update('key', async () => {
      await store.set('leased by now', true);
      skipAhead(29_000);
      waiting = other.update<string>('key', (value) => `${value}, second`);
      // The other host has tried the key by the time that it has written another twice.
      for (const round of [1, 2]) await other.set('free', round);
      return 'first';
    });
    expect(await waiting).toBe('first, second');
  });

  test('a damaged value is reported without being quoted, and can be replaced', async () => {
    const { store, query } = await start();
    await store.set('key', 1);
    await query(`update ${ENTRIES} set value = key`);

    const refusal = { code: 'damaged', message: expect.not.stringContaining('key') };
    await expect(store.get('key')).rejects.toMatchObject(refusal);
    await expect(store.update('key', () => 2)).rejects.toMatchObject(refusal);
    await store.set('key', 3);
    expect(await store.get('key')).toBe(3);
  });

  test('a bad key, value or ttlMs is refused, and the largest key and value are taken', async () => {
    const { store } = await start();
    const largest = 'x'.repeat(32 * 2 ** 20 - 2);
    await expect(store.set('é'.repeat(513), 1)).rejects.toThrow('1024 bytes');
    await expect(store.get('\ud800')).rejects.toThrow('well-formed');
    await expect(store.get(1 as never)).rejects.toThrow('text');
    await expect(store.set('a', undefined)).rejects.toThrow('JSON');
    await expect(store.set('a', `${largest}x`)).rejects.toThrow('32 MiB');
    for (const ttlMs of [0, -1, Number.NaN, '5' as never])
      await expect(store.set('a', 1, { ttlMs })).rejects.toThrow('ttlMs');
    expect(await store.list()).toEqual([]);

    await store.set('é'.repeat(512), largest);
    expect((await store.get('é'.repeat(512))) === largest).toBe(true);
  });

  test("instances see none of each other's values or tables, however alike their names", async () => {
    const { settings } = await createDatabase();
    const { plugin, stores } = storingPlugin('shop');
    const names = ['a-long-name-of-a-shop', 'a-long-name-of-a-shop2', 'a_long_name_of_a_shop'];
    await testHost({ ...settings, plugins: names.map((name) => ({ use: plugin, name })) });
    const orders = stores.map((store) => store.tables<Shop>('orders', [createOrders]));
    for (const [id, store] of stores.entries()) {
      await Promise.all([store.set('key', id), store.encrypted.set('key', -id - 1)]);
      await orders[id].write((db) => db.insertInto('orders').values({ id, item: 'tea' }).execute());
    }

    expect(stores).toHaveLength(3);
    for (const [id, store] of stores.entries()) {
      expect(await store.list()).toEqual([{ key: 'key', value: id }]);
      expect(await store.encrypted.list()).toEqual([{ key: 'key', value: -id - 1 }]);
      expect(await orders[id].read((db) => db.selectFrom('orders').select('id').execute())).toEqual([{ id }]);
    }
  });

  test('an encrypted value is unreadable in the database, needs its key, and cannot be moved', async () => {
    const { settings, query } = await createDatabase();
    const store = await open({ ...settings, storeKey: KEY });
    await store.encrypted.set('token', 'very-secret');
    const [{ value }] = await query(`select value from ${ENTRIES}`);
    expect(Buffer.from(value as Buffer).toString()).not.toContain('very-secret');

    const wrong = await open({ ...settings, storeKey: KEY.replace('right', 'wrong') }, 'other');
    const { encrypted } = wrong;
    for (const use of [() => encrypted.get('a'), () => encrypted.set('a', 1), () => encrypted.delete('a')])
      await expect(use()).rejects.toMatchObject({
        code: 'key',
        message: expect.stringContaining('storeKey'),
      });
    await wrong.set('plain', 1);
    expect(await store.encrypted.get('token')).toBe('very-secret');

    await query(`update ${ENTRIES} set owner = 'encrypted:thief' where key_id is not null`);
    const thief = await open({ ...settings, storeKey: KEY }, 'thief');
    await expect(thief.encrypted.get('token')).rejects.toMatchObject({ code: 'damaged' });
  });

  describe('tables', () => {
    test('take joins, subqueries and upserts, and give the same types on every database', async () => {
      const tables = (await start()).store.tables<Shop>('orders', [createOrders, addPaid]);
      const row = { id: 2 ** 52, item: 'tea', paid: 1.5, data: Buffer.of(0, 255) };
      expect(await tables.read((db) => db.selectFrom('orders').selectAll().execute())).toEqual([]);
      await tables.write(async (db, sql) => {
        await db
          .insertInto('orders')
          .values([
            { ...row, paid: 1 },
            { id: 1, item: 'tea' },
          ])
          .execute();
        await db
          .insertInto('orders')
          .values({ ...row, paid: 0.5 })
          .onConflict((on) =>
            on.column('id').doUpdateSet({ paid: sql`${sql.ref('orders.paid')} + excluded.paid` }),
          )
          .execute();
      });

      const found = await tables.read((db) =>
        db
          .selectFrom('orders')
          .innerJoin('orders as same', 'same.item', 'orders.item')
          .where('orders.id', 'in', db.selectFrom('orders').select('id').where('paid', '>', 1))
          .groupBy('orders.id')
          .selectAll('orders')
          .select(db.fn.countAll().as('count'))
          .execute(),
      );
      expect(found).toEqual([{ ...row, count: 2 }]);
    });

    test('keep the order of rows, and give back what a write returns', async () => {
      const tables = (await start()).store.tables<Shop>('orders', [createOrders]);
      const rows = ['\ufeffé😀', '', '7'].map((item, id) => ({ id, item, data: Buffer.from(item) }));
      expect(
        await tables.write((db) => db.insertInto('orders').values(rows).returningAll().execute()),
      ).toEqual(rows);
      expect(
        await tables.read((db) => db.selectFrom('orders').selectAll().orderBy('id', 'desc').execute()),
      ).toEqual(rows.toReversed());
    });

    test('undo a write that fails, and no other', async () => {
      const tables = (await start()).store.tables<Shop>('orders', [createOrders]);
      const insert = (...ids: number[]) =>
        tables.write(async (db) => {
          for (const id of ids) await db.insertInto('orders').values({ id, item: 'tea' }).execute();
        });
      await insert(1);
      const outcomes = await Promise.allSettled([insert(2), insert(3, 1), insert(4)]);

      expect(outcomes.map(({ status }) => status)).toEqual(['fulfilled', 'rejected', 'fulfilled']);
      const rows = await tables.read((db) => db.selectFrom('orders').select('id').orderBy('id').execute());
      expect(rows.map(({ id }) => id)).toEqual([1, 2, 4]);
    });

    test('refuse a write in read(), a query after its transaction, and a NUL in text', async () => {
      const tables = (await start()).store.tables<Shop>('orders', [createOrders]);
      const late = await tables.write(async (db) => ({ query: db.deleteFrom('orders') }));

      await expect(late.query.execute()).rejects.toThrow('has ended');
      await expect(tables.read((db) => db.deleteFrom('orders').execute())).rejects.toThrow('Use write()');
      await expect(
        tables.write((db) => db.insertInto('orders').values({ id: 1, item: 'a\0b' }).execute()),
      ).rejects.toThrow('NUL');
    });

    test('are migrated once and whole, and are then refused to an older plugin unless it was using them', async () => {
      const { store, settings } = await start();
      const all = (tables: typeof old) => tables.read((db) => db.selectFrom('orders').selectAll().execute());
      const old = store.tables<Shop>('orders', [createOrders]);
      await old.write((db) => db.insertInto('orders').values({ id: 1, item: 'tea' }).execute());
      const failing = store.tables<Shop>('orders', [
        createOrders,
        addPaid,
        () => Promise.reject(new Error('mine')),
      ]);
      await expect(all(failing)).rejects.toThrow('mine');
      expect(await all(old)).toEqual([{ id: 1, item: 'tea', data: null }]);

      const step = vi.fn(addPaid);
      const hosts = [store, await open(settings)].map((one) =>
        one.tables<Shop>('orders', [createOrders, step]),
      );
      for (const rows of await Promise.all(hosts.map(all)))
        expect(rows).toMatchObject([{ id: 1, paid: null }]);
      expect(step).toHaveBeenCalledOnce();
      await store
        .tables<Shop>('orders', [createOrders])
        .write((db) => db.insertInto('orders').values({ id: 2, item: '' }).execute());
      expect(await all(old)).toMatchObject([
        { id: 1, paid: null },
        { id: 2, item: '' },
      ]);
      await expect(all((await open(settings)).tables('orders', [createOrders]))).rejects.toMatchObject({
        code: 'newer',
        message: expect.stringContaining('shop/orders'),
      });
    });
  });

  test('a newer format is refused, by a host that is running too', async () => {
    const { store, query } = await start();
    await store.set('key', 1);
    await query("update flowforge_versions set version = 2 where name = ''");

    await expect(store.get('key')).rejects.toThrow(/newer version of flowforge-mcp.*Upgrade/);
    await expect(store.delete('key')).rejects.toMatchObject({ code: 'newer' });
    expect(await query(`select key_id from ${ENTRIES}`)).toHaveLength(1);
  });

  test('a host that stops finishes the writes that were asked for, and refuses later ones', async () => {
    const { store, settings } = await start();
    const pending = [store.set('key', 1), store.update<number>('key', async (value = 0) => value + 1)];
    await store.close();
    await Promise.all(pending);

    await expect(store.get('key')).rejects.toMatchObject({ code: 'closed' });
    expect(await (await open(settings)).get('key')).toBe(2);
  });

  describe.skipIf(process.platform === 'win32')('processes', () => {
    test('that create the store at once lose no update', async () => {
      const { settings } = await createDatabase();
      const workers = [1, 2, 3].map(() => worker('count', settings));
      await eventually(() => expect(workers.flatMap(({ lines }) => lines())).toHaveLength(3));
      for (const { child } of workers) child.stdin.end();
      const counts = (await Promise.all(workers.map(({ ended }) => ended))).flatMap((lines) =>
        lines.slice(1),
      );

      const expected = Array.from({ length: 30 }, (_, index) => index + 1);
      for (const kind of ['secret', 'plain', 'row'])
        expect(counts.map((line) => line[kind]).sort((a, b) => a - b)).toEqual(expected);
    });

    test('that are killed in mid-write leave what they had committed, and no lock', async () => {
      const { store, settings } = await start();
      const { child, lines, ended } = worker('hang', settings);
      await eventually(() => expect(lines()).toEqual(['writing']));
      const rows = store.tables<{ rows: { data: null } }>('rows', [async () => {}]);
      let isKilled = false;
      const waiting = rows.write(async (db) => ({
        isKilled,
        rows: await db.selectFrom('rows').selectAll().execute(),
      }));
      // A timer runs only if waiting for the lock leaves the event loop free.
      setTimeout(() => (isKilled = child.kill('SIGKILL')), 100);
      await ended;

      expect(await waiting).toEqual({ isKilled: true, rows: [{ data: null }] });
      expect(await store.get('kept')).toBe('yes');
      expect(await store.update('leased', (value) => value ?? 'free')).toBe('free');
    });
  });
}
