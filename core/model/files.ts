// Reads UTF-8 text files strictly, and replaces files atomically.
import { isUtf8 } from 'node:buffer';
import { randomInt } from 'node:crypto';
import { readFileSync, realpathSync } from 'node:fs';
import { open, realpath, rename, rm, stat } from 'node:fs/promises';
import { resolve } from 'node:path';

/** A file's bytes are not UTF-8. The message continues a sentence that names the file: "…is not UTF-8 text…". */
export class EncodingError extends Error {
  override name = 'EncodingError';
}

/** A file's bytes as text, without a BOM. Any other encoding is refused, as it would pass for other text. */
export function decodeUtf8(bytes: Uint8Array): string {
  if (bytes.includes(0)) throw new EncodingError('is not UTF-8 text (UTF-16, perhaps). Save it as UTF-8.');
  if (!isUtf8(bytes)) throw new EncodingError('is not UTF-8 text (Windows-1252, perhaps). Save it as UTF-8.');
  return new TextDecoder().decode(bytes);
}

/** Throws an `EncodingError`, or what reading the file throws. */
export function readTextFile(path: string | URL): string {
  return decodeUtf8(readFileSync(path));
}

/** Why `readTextFile` threw, to continue a sentence that names the file. `fix` is for a file that cannot be opened. */
export function whyUnreadable(error: unknown, fix: string): string {
  if (error instanceof EncodingError) return error.message;
  return `cannot be read (${(error as NodeJS.ErrnoException).code}). ${fix}`;
}

/**
 * Replaces a file with `text` atomically, or throws and leaves it as it was. It follows a symbolic link, and without
 * `mode` keeps the permissions. The usual libraries for this do not notice a short write on a full disk.
 */
export async function replaceFile(path: string, text: string, mode?: number): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const old = await stat(target).catch(() => undefined);
  const draft = `${target}.${randomInt(2 ** 32)}`;
  try {
    const file = await open(draft, 'wx', mode ?? old?.mode);
    try {
      await file.writeFile(text);
      if (old && mode === undefined) await file.chmod(old.mode);
      // Only root may change a file's owner. For anyone else, the new file stays their own.
      if (old) await file.chown(old.uid, old.gid).catch(() => {});
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    throw error;
  }
}

/** Absolute, and with links followed if the file exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return resolve(path);
  }
}
