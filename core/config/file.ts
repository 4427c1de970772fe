import { readFileSync, statSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { describeThrown } from '../diagnostics/location.js';
import { importFile, noteImport } from '../loader/import.js';
import { isObject, type JsonObject } from '../model/json.js';
import { configMistake } from './parse.js';
import { describeSyntaxError } from './syntax.js';

/** The key that holds the config in a package.json, and the stem of the names that are searched for. */
export const MODULE_NAME = 'flowforge';
const CODE = ['.ts', '.mts', '.js', '.mjs', '.cjs'];
const DATA = ['.json', '.yaml', '.yml', ''];
export const EXTENSIONS: readonly string[] = [...CODE, ...DATA];
const IMPORT_MS = 10_000;

/** The config that one file holds, as it is written. */
export interface Layer {
  readonly file: string;
  readonly content: unknown;
}

export const isCode = (file: string): boolean => CODE.includes(extname(file));
export const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

/** Not a YAML date, nor an instance that a config in code holds. */
export function isPlainObject(value: unknown): value is JsonObject {
  return isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

export async function readLayer(file: string): Promise<Layer> {
  const content = await parseFile(file);
  if (basename(file) !== 'package.json') return { file, content };
  if (isObject(content) && MODULE_NAME in content) return { file, content: content[MODULE_NAME] ?? {} };
  throw configMistake(
    { file },
    'config-not-found',
    `It has no "${MODULE_NAME}" key. Add one, or name another file.`,
  );
}

export async function parseFile(file: string): Promise<unknown> {
  if (isCode(file)) return importConfig(file);
  const refuse = (problem: string) => configMistake({ file }, 'config-unreadable', problem);
  const extension = extname(file).toLowerCase();
  if (!DATA.includes(extension)) {
    throw refuse(`A config ends in one of ${EXTENSIONS.join(' ').trim()}. Rename it.`);
  }
  noteImport(file);
  const text = new TextDecoder().decode(readFileSync(file));
  if (text.includes('\0')) throw refuse('It is not UTF-8 text (UTF-16, perhaps). Save it as UTF-8.');
  try {
    // A file of comments gives null.
    return (extension === '.json' ? JSON.parse(text) : (await import('js-yaml')).load(text)) ?? {};
  } catch (error) {
    throw configMistake({ file }, 'config-syntax', describeSyntaxError(error, text));
  }
}

async function importConfig(file: string): Promise<unknown> {
  const module = await importFile(file, IMPORT_MS).catch((error) => {
    throw configMistake({ file }, 'config-import-failed', `It failed to load: ${describeThrown(error)}`);
  });
  if (!module.default) {
    throw configMistake(
      { file },
      'config-import-failed',
      'It has no default export. Write: export default defineConfig({ … })',
    );
  }
  return module.default;
}
