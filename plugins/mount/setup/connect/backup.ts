// Keeps a copy of a client's file beside it, before it is changed.
import { rm, stat, writeFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import { ignoreInGit } from '../git-ignore.js';

/** Gives the copy's path: `FILE.bak`, then `FILE.2.bak`, and so on. It may hold secrets, so only its owner can read it. */
export async function backUp(file: string, text: string): Promise<string> {
  const mode = (await stat(file)).mode & 0o600;
  await ignoreInGit(dirname(file), `${basename(file)}*.bak`);
  for (let count = 1; ; count++) {
    const copy = `${file}${count > 1 ? `.${count}` : ''}.bak`;
    try {
      await writeFile(copy, text, { flag: 'wx', mode, flush: true });
      return copy;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') continue;
      await rm(copy, { force: true });
      throw error;
    }
  }
}
