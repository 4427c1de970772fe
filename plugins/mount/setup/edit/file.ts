// Changes a file atomically, and one command at a time.
import { existsSync, readFileSync } from 'node:fs';
import { access, constants, mkdir, open, readlink, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { decodeUtf8, EncodingError, realPath, replaceFile, StartupError } from 'flowforge-mcp';
import { EditError } from './tree.js';

/** A lock is held for one read and one write, so an older one was left by a command that was killed. */
const STALE_MS = 10_000;
const RETRY_MS = 20;

/** The file's text with its BOM, or `undefined` if there is no such file. */
export function readText(file: string): string | undefined {
  if (!existsSync(file)) return undefined;
  const bytes = readFileSync(file);
  decodeUtf8(bytes);
  return bytes.toString();
}

/**
 * Replaces a file's text with what `change` makes of it, and tells whether that differs. It follows a symbolic link,
 * makes missing folders, and without `mode` keeps the permissions.
 */
export async function updateFile(
  file: string,
  change: (text: string | undefined) => string | Promise<string>,
  mode?: number,
): Promise<boolean> {
  try {
    const target = await targetOf(file);
    await mkdir(dirname(target), { recursive: true });
    return await withLock(`${target}.lock~`, async () => {
      const before = readText(target);
      const after = await change(before);
      if (after === (before ?? '')) return false;
      // Renaming would replace a read-only file too.
      if (before !== undefined) await access(target, constants.W_OK);
      if (mode !== undefined && after.startsWith(before ?? ''))
        await append(target, after.slice(before?.length), mode);
      else await replaceFile(target, after, mode);
      return true;
    });
  } catch (error) {
    throw aboutFile(file, error);
  }
}

/** An error from reading, editing or writing a file, as a message for the user. Any other is returned as it is. */
export function aboutFile(file: string, error: unknown): unknown {
  const { code, syscall, message } = error as NodeJS.ErrnoException;
  const isWorded = error instanceof EditError || error instanceof EncodingError;
  if (!isWorded && !syscall) return error;
  const problem = isWorded ? message : `cannot be changed (${code}). Check its permissions and its folder's.`;
  return new StartupError('config', `${file} ${problem}`, { id: 'file-not-edited' });
}

/** For secrets: a command that is killed while it replaces a file leaves a draft, which git does not ignore. */
async function append(path: string, text: string, mode: number): Promise<void> {
  const file = await open(path, 'a', mode);
  try {
    const { size } = await file.stat();
    await file.chmod(mode);
    await file.appendFile(text).catch(async (error) => {
      await file.truncate(size);
      throw error;
    });
    await file.sync();
  } finally {
    await file.close();
  }
}

/** Also for a link to a file that does not exist yet. */
async function targetOf(file: string): Promise<string> {
  const path = realPath(file);
  return resolve(realPath(dirname(path)), await readlink(path).catch(() => path));
}

async function withLock<T>(lock: string, work: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      await writeFile(lock, '', { flag: 'wx' });
      break;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== 'EEXIST') throw error;
    }
    const held = await stat(lock).catch(() => undefined);
    if (held && Math.abs(Date.now() - held.mtimeMs) > STALE_MS) await rm(lock, { force: true });
    else await sleep(RETRY_MS);
  }
  return work().finally(() => rm(lock, { force: true }));
}
