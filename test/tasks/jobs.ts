import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../support/process.js';

export const JOBS = { use: join(ROOT, 'test/tasks/jobs-plugin.ts'), preset: 'essential' } as const;

/** The label of each run that the jobs have begun in this folder. */
export function journalIn(folder: string): string[] {
  const file = join(folder, 'journal');
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1).sort() : [];
}
