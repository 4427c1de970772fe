// The store: one SQL database (a SQLite file, memory or PostgreSQL) for the host and its plugins.
//
//   const tasks = engine.store.tables<{ tasks: { id: string } }>('tasks', [
//     (db) => db.schema.createTable('tasks').addColumn('id', 'text', (id) => id.primaryKey()).execute(),
//   ]);
//   await tasks.write((db, sql) => db.insertInto('tasks').values({ id }).execute());
//   await tasks.read((db) => db.selectFrom('tasks').selectAll().execute());
//
// Each `read` or `write` is one transaction (see model/tables.ts), and the first `write` creates the database. They
// reject with a `StoreError` if the database fails. Import only types from `kysely`, so that it loads on first use.
// `new Database({ file }, { log })` or `new Database('memory', { log })` opens another one, which its owner must close.
// `engine.store.isExplicit` says whether the config names the store.
export { Database } from './database.js';
export { Stores } from './stores.js';
