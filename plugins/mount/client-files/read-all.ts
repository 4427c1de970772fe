// Reads and translates the servers of all mounted files. A config that mounts no file does not load this.
import type { Logger } from 'flowforge-mcp';
import { fieldsOf } from '../json.js';
import { readClientFile } from './read.js';
import { readRestrictions } from './restrictions.js';
import { type Translated, translate } from './translate.js';

export interface Files {
  /** Clients' files, as absolute paths. */
  readonly files: readonly string[];
  readonly folder: string;
  readonly log: Pick<Logger, 'warn'>;
}

export interface Found extends Translated {
  readonly path: string;
}

/** The servers in clients' files, by key. */
export async function readAll({ files, folder, log }: Files): Promise<Map<string, Found>> {
  const found = new Map<string, Found>();
  for (const path of new Set(files)) {
    const file = await readClientFile(path, folder);
    const restrictionsOn = await readRestrictions(file);
    for (const [key, written] of Object.entries(file.servers)) {
      if (!key) {
        log.warn(`A server in ${path} has no name, so it is skipped.`);
        continue;
      }
      const translated = translate(fieldsOf(written), file, restrictionsOn(key));
      const { entry, ignored } = translated;
      const earlier = found.get(key);
      if (earlier) log.warn(`The server "${key}" in ${path} replaces the one in ${earlier.path}.`);
      if (ignored.length > 0 && !entry.disabled)
        log.warn(`The server "${key}" in ${path} has keys that are ignored: ${ignored.join(', ')}.`);
      found.set(key, { ...translated, path });
    }
  }
  return found;
}
