// Moves the files that 0.4.0 kept in `tasks.folder`, one for each task, into the database.
import { readdir, readFile, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { decodeUtf8 } from '../model/files.js';
import { processExists } from '../store/holder.js';
import { parseTask, type Task } from './record.js';
import type { SqlStore } from './sql-store.js';

/** `ID.HOLDER.json` is a task, and with a number after it a write that broke off. `HOLDER.alive` is a heartbeat. */
const NAME = /^(?:(?<id>[\da-f-]{36})\.)?(?<holder>\d+-[\da-f]+)\.(?:json(?:\.\d+)?|alive)$/;
const HEARTBEAT_MS = 30_000;

/**
 * A file is removed only once its task is committed, and a task that is already there is left as it is. So an
 * import can be killed and repeated, and two hosts can import at once. Gives `false` if a process of 0.4.0 still
 * has files there, which are left to it.
 */
export async function importFolder(folder: string, store: SqlStore, log: Logger): Promise<boolean> {
  const importFile = async (name: string): Promise<boolean> => {
    const { id, holder } = NAME.exec(name)?.groups ?? {};
    if (!holder) return true;
    if (await isRunning(folder, holder)) return false;
    const file = join(folder, name);
    if (id && name.endsWith('.json')) {
      const task = await readTask(file, id, log);
      if (!task) return true;
      // The holder has no lease, so the first host to look takes an unfinished task over.
      await store.write({ ...task, holder }, undefined, undefined, task.phase !== 'ended');
    }
    await rm(file, { force: true });
    return true;
  };
  const names = await readdir(folder);
  let isComplete = true;
  // Several at a time, as writes that wait together share one commit.
  while (names.length > 0)
    if ((await Promise.all(names.splice(0, 16).map(importFile))).includes(false)) isComplete = false;
  return isComplete;
}

async function isRunning(folder: string, holder: string): Promise<boolean> {
  const heartbeat = await stat(join(folder, `${holder}.alive`)).catch(() => undefined);
  return (
    !!heartbeat &&
    Date.now() - heartbeat.mtimeMs < HEARTBEAT_MS &&
    !!processExists(Number.parseInt(holder, 10))
  );
}

async function readTask(file: string, id: string, log: Logger): Promise<Task | undefined> {
  try {
    const task = parseTask(decodeUtf8(await readFile(file)));
    if (task.id !== id) throw new Error("Its id is not the one in its file's name.");
    return task;
  } catch (error) {
    const { code, message: reason } = error as NodeJS.ErrnoException;
    // Another host has imported it meanwhile.
    if (code !== 'ENOENT') log.warn({ task: id, reason }, 'a stored task cannot be read, and is left out');
    return undefined;
  }
}
