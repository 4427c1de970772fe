import { resolve } from 'node:path';
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import type { TaskSettings } from '../config/tasks.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { LocalStore } from './local-store.js';
import { inMemory } from './memory.js';
import type { TaskStore } from './store.js';

/** The store that a config asks for, or one in memory, not yet open. Only that one is loaded. */
export async function storeFor(
  config: Config | undefined,
  settings: TaskSettings,
  log: Logger,
): Promise<TaskStore> {
  if (config?.cluster.redisUrl) {
    if (settings.folder) log.warn('tasks.folder is not used: with cluster.redisUrl, tasks are kept in Redis');
    const { BullmqStore } = await import('./bullmq-store.js').catch(explainAbsence);
    return new BullmqStore(config.cluster.redisUrl, `flowforge-mcp:${config.name}:tasks`, settings, log);
  }
  if (!config || !settings.folder) return new LocalStore(inMemory(), settings, log);
  const { Folder } = await import('./folder.js');
  return new LocalStore(await Folder.open(resolve(config.folder, settings.folder)), settings, log);
}

function explainAbsence(error: NodeJS.ErrnoException): never {
  if (error.code !== 'ERR_MODULE_NOT_FOUND' || !error.message.includes("'bullmq'")) throw error;
  throw badSetup(
    'bullmq-missing',
    'With cluster.redisUrl, tasks run on BullMQ, which is not installed. Run: npm install bullmq',
  );
}
