// Writes the files of `init` and `new` without overwriting any, and words what was done.
import { lstatSync, mkdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { replaceFile, StartupError, shortPath, stringifyJson } from 'flowforge-mcp';

/** By path: a file's text, or its JSON. */
export type Files = Record<string, string | object>;

/** Writes the files that do not exist yet, and gives a line about each. */
export async function writeNew(folder: string, files: Files): Promise<string[]> {
  const report: string[] = [];
  for (const [name, content] of Object.entries(files)) {
    const file = join(folder, name);
    makeFolder(dirname(file));
    const exists = lstatSync(file, { throwIfNoEntry: false });
    if (!exists)
      await writeWhole(file, typeof content === 'string' ? content : `${stringifyJson(content, 2)}\n`);
    report.push(`${exists ? 'kept   ' : 'created'}  ${shortPath(file)}`);
  }
  return report;
}

export async function writeWhole(file: string, text: string): Promise<void> {
  await replaceFile(file, text).catch((error) => Promise.reject(unwritable(file, error)));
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

/** It exits with status 2. */
export function scaffoldError(message: string): StartupError {
  return new StartupError('config', message, { id: 'scaffold-failed' });
}

function unwritable(path: string, error: unknown): StartupError {
  const { code = '' } = error as NodeJS.ErrnoException;
  const cause = ['EEXIST', 'ENOTDIR'].includes(code) ? 'a file is in the way' : code;
  return scaffoldError(`${shortPath(path)} cannot be made (${cause}). Choose another folder.`);
}
