// Another process on a test's store. It runs the job that is named, and prints a line of JSON for each step.
import { once } from 'node:events';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import { definePlugin, inject, Service, Store } from 'flowforge-mcp';
import { createTestHost } from 'flowforge-mcp/testing';

const NOBODY = 65_534;
const [job, settings] = process.argv.slice(2);
const print = (value) => console.log(JSON.stringify(value ?? null));
const outcome = (promise) => promise.catch(({ code, message }) => ({ code, message })).then(print);

async function open(options) {
  let store;
  class Source {
    constructor(injected) {
      store = injected;
    }
  }
  inject(Store)(Source, undefined, 0);
  Service()(Source);
  const plugins = [definePlugin({ name: 'shop', sources: [Source] })];
  const { close } = await createTestHost({ ...options, plugins });
  return Object.assign(store, { close });
}

const store = await open(JSON.parse(settings));
const rows = store.tables('rows', [
  (db) => db.schema.createTable('rows').addColumn('data', 'bytea').execute(),
]);
const countRows = (db) => db.selectFrom('rows').select(db.fn.countAll().as('count')).executeTakeFirst();

const jobs = {
  async count() {
    print('ready');
    await once(process.stdin.resume(), 'end');
    for (let round = 0; round < 10; round++) {
      const [secret, plain, row] = await Promise.all([
        store.encrypted.update('count', async (count = 0) => yieldTurn(count + 1)),
        store.update('count', (count = 0) => count + 1),
        rows.write(async (db) => {
          const { count } = await countRows(db);
          await db.insertInto('rows').values({ data: null }).execute();
          return count + 1;
        }),
      ]);
      print({ secret, plain, row });
    }
  },

  /** Stops in a transaction that is larger than SQLite's cache, and so is partly in the file already. */
  async hang() {
    await store.set('kept', 'yes');
    await rows.write((db) => db.insertInto('rows').values({ data: null }).execute());
    await new Promise((leased) => store.update('leased', () => new Promise(leased)));
    await store.get('kept');
    await rows.write(async (db) => {
      await db.deleteFrom('rows').execute();
      for (let row = 0; row < 8; row++)
        await db
          .insertInto('rows')
          .values({ data: Buffer.alloc(2 ** 20, 1) })
          .execute();
      print('writing');
      await once(process.stdin.resume(), 'end');
    });
  },

  async fill() {
    await outcome(store.set('small', 1));
    await outcome(store.set('small', 'x'.repeat(500_000)));
    await outcome(store.update('small', async () => 'x'.repeat(5_000_000)));
    await outcome(store.update('small', (value) => value + 1));
  },

  async asNobody() {
    // Root may write anywhere. The store's code is loaded first, since nobody may be unable to read the checkout.
    await (await open({})).set('loaded', true);
    if (process.getuid() === 0) process.setuid(NOBODY);
    await outcome(store.get('kept'));
    await outcome(rows.read(countRows));
    await outcome(store.set('kept', 'no'));
  },

  async mended() {
    await jobs.asNobody();
    await store.get('kept');
    await once(process.stdin.resume(), 'end');
    await outcome(store.update('kept', () => 'again'));
  },
};

await jobs[job]();
await store.close();
process.exit();
