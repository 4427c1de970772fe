// Reads one config file: TypeScript, JavaScript, JSON, YAML, or a key of package.json.
import { statSync } from 'node:fs';
import { basename, extname } from 'node:path';
import { describeThrown } from '../diagnostics/location.js';
import { importConfigFile, noteImport } from '../loader/import.js';
import { readTextFile, whyUnreadable } from '../model/files.js';
import { isObject } from '../model/json.js';
import { isCommentedJson, withoutComments } from '../model/json-text.js';
import { parseJsonConfig, parseYamlConfig } from './json-yaml.js';
import { configMistake } from './parse.js';
import { describeSyntaxError } from './syntax-error.js';

/** The key that holds the config in a package.json, and the stem of the names that are searched for. */
export const MODULE_NAME = 'flowforge';
const CODE = ['.ts', '.mts', '.js', '.mjs', '.cjs'];
const DATA = ['.json', '.yaml', '.yml', ''];
export const EXTENSIONS: readonly string[] = [...CODE, ...DATA];
export const IMPORT_MS = 10_000;

/** The config that one file holds, as it is written. */
export interface Layer {
  readonly file: string;
  readonly content: unknown;
}

export const isCode = (file: string): boolean => CODE.includes(extname(file));
export const isFile = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isFile() ?? false;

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
  let text: string;
  try {
    text = readTextFile(file);
  } catch (error) {
    throw refuse(`It ${whyUnreadable(error, 'Check its permissions.')}`);
  }
  const isJson = extension === '.json' || isCommentedJson(text);
  if (isJson) text = withoutComments(text);
  try {
    // The rest of a package.json is not the host's to judge, and may repeat the key "//" for comments.
    if (isJson) return (await parseJsonConfig(text, basename(file) === 'package.json')) ?? {};
    // A file of comments gives null.
    return (await parseYamlConfig(text)) ?? {};
  } catch (error) {
    throw configMistake({ file }, 'config-syntax', describeSyntaxError(error, text));
  }
}

async function importConfig(file: string): Promise<unknown> {
  const module = await importConfigFile(file, IMPORT_MS).catch((error) => {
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
