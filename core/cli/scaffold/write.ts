import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { shortPath } from '../../diagnostics/location.js';
import { badSetup, type StartupError } from '../../diagnostics/startup-error.js';

/** By path: a file's text, or its JSON. */
export type Files = Record<string, string | object>;

/** Writes the files that do not exist yet, and gives a line about each. */
export function writeNew(folder: string, files: Files): string[] {
  return Object.entries(files).map(([name, content]) => {
    const file = join(folder, name);
    makeFolder(dirname(file));
    try {
      const text = typeof content === 'string' ? content : `${JSON.stringify(content, null, 2)}\n`;
      writeFileSync(file, text, { flag: 'wx' });
      return `created  ${shortPath(file)}`;
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'EEXIST') return `kept     ${shortPath(file)}`;
      throw unwritable(file, error);
    }
  });
}

export function makeFolder(folder: string): void {
  try {
    mkdirSync(folder, { recursive: true });
  } catch (error) {
    throw unwritable(folder, error);
  }
}

/** The commands to run next, from the working folder. */
export function nextSteps(folder: string, ...commands: string[]): string[] {
  const path = relative('.', folder);
  const move = path === '' ? [] : [`cd ${/^[\w./\\-]+$/.test(path) ? path : `"${path}"`}`];
  return ['', 'Next:', ...[...move, ...commands].map((command) => `  ${command}`)];
}

function unwritable(path: string, error: unknown): StartupError {
  const { code = '' } = error as NodeJS.ErrnoException;
  const cause = ['EEXIST', 'ENOTDIR'].includes(code) ? 'a file is in the way' : code;
  return badSetup('scaffold-failed', `${shortPath(path)} cannot be made (${cause}). Choose another folder.`);
}
