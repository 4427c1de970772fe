// Reads a config for a command that edits it. The file may be missing, or have a mistake that the command will mend.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { realPath } from '../model/files.js';
import { loadEnvFile } from './env-file.js';
import { parseConfig } from './parse.js';
import { readConfig } from './read.js';
import { salvageConfig } from './salvage.js';
import type { Config } from './schema.js';
import { NEW_CONFIG } from './store.js';

/** The keys that decide how an entry is judged, and where its listing is kept. */
export const TRIAL_KEYS = [
  'storeKey',
  'tools',
  'preset',
  'rules',
  'limits',
  'lock',
  'transport',
  'http',
] as const;

export async function readEditableConfig(path = process.env.FLOWFORGE_CONFIG): Promise<Config> {
  const config = await readConfig(path).catch((mistake) =>
    path && !existsSync(path) ? undefined : salvageConfig(mistake, path, [...TRIAL_KEYS, 'mount']),
  );
  if (config?.file) return config;
  // The default store goes by the file's real path.
  const file = join(realPath(dirname(resolve(path || NEW_CONFIG))), basename(path || NEW_CONFIG));
  loadEnvFile(file);
  return parseConfig({ plugins: [] }, file);
}
