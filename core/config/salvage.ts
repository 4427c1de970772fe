// Finds the store of a config that cannot be read whole, for the commands that must reach its running hosts anyway.
import { resolve } from 'node:path';
import { readTextFile } from '../model/files.js';
import { loadEnvFile } from './env-file.js';
import { isCode, MODULE_NAME, parseFile, readLayer } from './file.js';
import { findConfigFile } from './find-file.js';
import { mergeLayers } from './layers.js';
import { parseConfig } from './parse.js';
import { type Config, configSchema } from './schema.js';

/** `store: VALUE` in YAML, JSON or code, unless it is in a comment. */
const STORE =
  /^(?![ \t]*(?:#|\/\/))(?:.*?[{,])?[ \t]*["']?store["']?[ \t]*:\s*(?:"(.*?)"|'(.*?)'|([^\s,]+))/gm;

/** These say where a command's audit line goes. */
const AUDIT_KEYS = ['audit', 'log', 'history', 'console'] as const;

/** A config of defaults, with the file's `store` and its valid `AUDIT_KEYS` and `more`. It throws `mistake` if the store is in doubt. */
export async function salvageConfig(
  mistake: unknown,
  path = process.env.FLOWFORGE_CONFIG,
  more: readonly (keyof typeof configSchema.shape)[] = [],
): Promise<Config> {
  try {
    const lenient = (file: string) => parseFile(file).catch(() => ({ [MODULE_NAME]: {} }));
    const file = path ? resolve(path) : String((await findConfigFile(lenient))?.file);
    loadEnvFile(file);
    const text = readTextFile(file);
    const layer = await readLayer(file).catch(() => ({ file, content: scan(text, isCode(file)) }));
    const { $import, ...own } = Object(layer.content);
    const read = async (key: string) => {
      const merged = await mergeLayers(layer, key).catch(() => mergeLayers({ file, content: own }, key));
      return Object(merged.written)[key];
    };
    const { shape } = configSchema;
    const config = { ...parseConfig({ plugins: [] }, file), store: shape.store.parse(await read('store')) };
    for (const key of [...AUDIT_KEYS, ...more]) {
      const { success, data } = shape[key].safeParse(await read(key));
      if (success) Object.assign(config, { [key]: data });
    }
    return config;
  } catch {
    throw mistake;
  }
}

/** In code, a value without quotes is an expression, so it is unknown. */
function scan(text: string, isCode: boolean): object {
  // A plugin's option may have the same name, and is indented further.
  const [outermost = []] = [...text.matchAll(STORE)].sort(([a], [b]) => a.search(/\S/) - b.search(/\S/));
  const [, double, single, bare] = outermost;
  return { store: double ?? single ?? (isCode && bare ? null : bare) };
}
