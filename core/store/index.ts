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
import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import envPaths from 'env-paths';
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import { isPostgresUrl } from '../config/store.js';
import { Database, type Location } from './database.js';

export { Database };

type Settings = Pick<Config, 'store' | 'storeKey' | 'file' | 'folder'>;

/** The config's store. Nothing is opened until it is used. */
export function hostStore(config: Settings, log: Logger): Database {
  const isExplicit = config.store !== undefined;
  return new Database(locationOf(config), { log, key: config.storeKey, isExplicit });
}

function locationOf({ store, file, folder }: Settings): Location {
  if (store === ':memory:') return 'memory';
  if (store) return isPostgresUrl(store) ? { url: store } : { file: resolve(folder, store) };
  const owner = realPath(file ?? folder);
  const label = basename(realPath(folder)).replace(/[^\w-]/g, '_');
  const hash = createHash('sha256').update(owner).digest('hex');
  return { file: join(dataFolder(), 'stores', `${label.slice(0, 40)}-${hash.slice(0, 16)}.db`) };
}

function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}

function dataFolder(): string {
  return envPaths('flowforge-mcp', { suffix: '' }).data;
}
