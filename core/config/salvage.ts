// Finds the store of a config that cannot be read whole, for the commands that must reach its running hosts anyway.
import { resolve } from 'node:path';
import { readTextFile } from '../model/files.js';
import { MODULE_NAME, parseFile, readLayer } from './file.js';
import { findConfigFile } from './find-file.js';
import { mergeLayers } from './layers.js';
import { parseConfig } from './parse.js';
import { type Config, configSchema } from './schema.js';

/** `store: VALUE` in YAML, JSON or code, unless it is in a comment. */
const STORE =
  /^(?![ \t]*(?:#|\/\/))(?:.*?[{,])?[ \t]*["']?store["']?[ \t]*:\s*(?:"(.*?)"|'(.*?)'|([^\s,]+))/m;

/** A config of defaults, with the file's `store`, `audit` and `log`. It throws `mistake` if the store is in doubt. */
export async function salvageConfig(mistake: unknown, path = process.env.FLOWFORGE_CONFIG): Promise<Config> {
  try {
    const lenient = (file: string) => parseFile(file).catch(() => ({ [MODULE_NAME]: {} }));
    const file = path ? resolve(path) : String((await findConfigFile(lenient))?.file);
    const text = readTextFile(file);
    const layer = await readLayer(file).catch(() => ({ file, content: scan(text) }));
    const read = async (key: string) => Object((await mergeLayers(layer, key)).written)[key];
    const { store, audit, log } = configSchema.shape;
    const config = parseConfig({ plugins: [] }, file);
    return {
      ...config,
      store: store.parse(await read('store')),
      audit: audit.safeParse(await read('audit')).data,
      log: log.safeParse(await read('log')).data ?? config.log,
    };
  } catch {
    throw mistake;
  }
}

function scan(text: string): object {
  const [, double, single, bare] = STORE.exec(text) ?? [];
  return { store: double ?? single ?? bare };
}
