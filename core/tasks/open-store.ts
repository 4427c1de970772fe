// Chooses the task store that a config asks for, and loads only that one.
import { join, resolve } from 'node:path';
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import type { TaskSettings } from '../config/tasks.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { Database } from '../store/database.js';
import { importFolder } from './import-folder.js';
import { SqlStore } from './sql-store.js';
import type { TaskStore } from './store.js';

const IMPORT_AGAIN_MS = 1000;

export interface StoreOptions {
  readonly config: Config;
  readonly settings: TaskSettings;
  /** The host's own store. */
  readonly database: Database;
  readonly self: string;
  readonly log: Logger;
}

export async function openStore({ config, settings, database, self, log }: StoreOptions): Promise<TaskStore> {
  const { folder } = settings;
  // In memory every byte counts toward `totalBytes`, so one caller's running tasks may fill only half of it.
  const runsPerCaller = Math.max(1, Math.floor(settings.totalBytes / 2 / config.limits.resultBytes));
  const inMemory = () => new SqlStore(new Database('memory', { log }), self, settings, true, runsPerCaller);
  if (config.keepsTasksApart) return inMemory();
  if (config.cluster.redisUrl) {
    if (folder) log.warn('tasks.folder is not used: with cluster.redisUrl, tasks are kept in Redis');
    const { BullmqStore } = await import('./bullmq-store.js').catch(explainAbsence);
    const key = config.storeKey ?? config.cluster.secret;
    return new BullmqStore(
      config.cluster.redisUrl,
      `flowforge-mcp:${config.name}:tasks`,
      self,
      settings,
      key,
    );
  }
  if (!folder) return database.isExplicit ? new SqlStore(database, self, settings, false) : inMemory();

  const path = resolve(config.folder, folder);
  const store = new SqlStore(
    new Database({ file: join(path, 'tasks.db') }, { log, key: config.storeKey }),
    self,
    settings,
    true,
  );
  const importAll = async (): Promise<void> => {
    if (await importFolder(path, store, log)) return;
    // A client that upgrades its server starts the new process while the old one is still finishing.
    const warn = (err: unknown) =>
      log.warn({ err }, 'some tasks in tasks.folder are left for the next start');
    setTimeout(() => importAll().catch(warn), IMPORT_AGAIN_MS).unref();
  };
  try {
    await store.renewLease();
    await importAll();
    return store;
  } catch (error) {
    await store.close();
    throw badSetup('tasks-folder-unusable', `tasks.folder cannot be used: ${(error as Error).message}`);
  }
}

function explainAbsence(error: NodeJS.ErrnoException): never {
  if (error.code !== 'ERR_MODULE_NOT_FOUND' || !error.message.includes("'bullmq'")) throw error;
  throw badSetup(
    'bullmq-missing',
    'With cluster.redisUrl, tasks run on BullMQ, which is not installed. Run: npm install bullmq',
  );
}
