import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { describeThrown } from '../diagnostics/location.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { importFile } from '../loader/import.js';
import { isObject } from '../model/json.js';
import { type Additions, withAdditions } from './additions.js';
import { configMistake, parseConfig } from './parse.js';
import type { Config } from './schema.js';
import { describeSyntaxError } from './syntax.js';

const MODULE_NAME = 'flowforge';
const CODE = ['.ts', '.mts', '.js', '.mjs', '.cjs'];
const DATA = ['.json', '.yaml', '.yml', ''];
// cosmiconfig does not look for these by itself, and a config that is passed over would go unnoticed.
const FURTHER_PLACES = ['mts', 'json', 'yaml', 'yml'].map((end) => `${MODULE_NAME}.config.${end}`);
const IMPORT_MS = 10_000;

/**
 * Reads the named config, or `FLOWFORGE_CONFIG`, or searches for one. With none, and nothing added by flags, only
 * FlowForge is served.
 */
export async function readConfig(path = process.env.FLOWFORGE_CONFIG, added?: Additions): Promise<Config> {
  const found = path ? await load(resolve(path)) : await search();
  if (!found) return parseConfig(added ?? { plugins: ['flowforge-mcp/flowforge'] });
  const { filepath, config } = found;
  const written = CODE.includes(extname(filepath)) ? config : withEnvironment(config ?? {}, filepath);
  return parseConfig(added ? withAdditions(written, added) : written, filepath);
}

interface Found {
  readonly filepath: string;
  readonly config: unknown;
}

async function search(): Promise<Found | null> {
  const { cosmiconfig, getDefaultSearchPlaces } = await import('cosmiconfig');
  const loaders = Object.fromEntries(
    [...CODE, ...DATA].map((extension) => [extension || 'noExt', parseFile]),
  );
  // Without a package.json above it, the `project` strategy would climb to the root.
  const searchStrategy = isInPackage(process.cwd()) ? 'project' : 'none';
  const searchPlaces = [...getDefaultSearchPlaces(MODULE_NAME), ...FURTHER_PLACES];
  const options = { loaders, searchPlaces, searchStrategy, ignoreEmptySearchPlaces: false } as const;
  try {
    return cosmiconfig(MODULE_NAME, options).search();
  } catch (error) {
    // Making an explorer reads cosmiconfig's own settings with its own loaders, which refuse a BOM.
    const file = (error as { filepath?: string }).filepath ?? '.config/config.*';
    if (basename(file) === 'package.json') return searchBeside(file, searchPlaces);
    throw configMistake(
      { file },
      'config-unreadable',
      'cosmiconfig cannot read this as its own settings. Use --config.',
    );
  }
}

async function searchBeside(manifest: string, places: readonly string[]): Promise<Found | null> {
  const content = await parseFile(manifest);
  if (isObject(content) && MODULE_NAME in content) return load(manifest);
  const files = places.map((place) => join(dirname(manifest), place));
  const file = files.find((path) => path !== manifest && existsSync(path));
  return file ? load(file) : null;
}

// Not through an explorer: making one runs `.config/config.js` in the working folder.
async function load(filepath: string): Promise<Found> {
  if (!statSync(filepath, { throwIfNoEntry: false })?.isFile()) {
    throw badSetup(
      'config-not-found',
      `There is no config file at ${filepath}. Check --config or FLOWFORGE_CONFIG.`,
    );
  }
  const content = await parseFile(filepath);
  if (basename(filepath) !== 'package.json') return { filepath, config: content };
  if (isObject(content) && MODULE_NAME in content) return { filepath, config: content[MODULE_NAME] };
  throw configMistake(
    { file: filepath },
    'config-not-found',
    `It has no "${MODULE_NAME}" key. Add one, or name another file.`,
  );
}

async function parseFile(file: string): Promise<unknown> {
  if (CODE.includes(extname(file))) return importConfig(file);
  const extension = extname(file).toLowerCase();
  if (!DATA.includes(extension)) {
    throw configMistake(
      { file },
      'config-unreadable',
      `A config ends in one of ${[...CODE, ...DATA].join(' ').trim()}. Rename it.`,
    );
  }
  const text = new TextDecoder().decode(readFileSync(file));
  if (text.includes('\0'))
    throw configMistake(
      { file },
      'config-unreadable',
      'It is not UTF-8 text (UTF-16, perhaps). Save it as UTF-8.',
    );
  try {
    if (extension === '.json') return JSON.parse(text);
    const { defaultLoaders } = await import('cosmiconfig');
    // A file of comments gives null, which a search would take for no file.
    return (await defaultLoaders['.yaml'](file, text)) ?? {};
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

function withEnvironment(value: unknown, file: string): unknown {
  if (Array.isArray(value)) return value.map((element) => withEnvironment(element, file));
  if (isObject(value) && !(value instanceof Date)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, child]) => [key, withEnvironment(child, file)]),
    );
  }
  if (typeof value !== 'string') return value;
  return value.replace(/\$\{([A-Za-z_]\w*)\}/g, (reference, name: string) => {
    const found = process.env[name];
    if (found === undefined)
      throw configMistake(
        { file },
        'variable-unset',
        `It uses ${reference}, but ${name} is not set. Set it in the environment.`,
      );
    return found;
  });
}

function isInPackage(folder: string): boolean {
  return (
    existsSync(join(folder, 'package.json')) || (dirname(folder) !== folder && isInPackage(dirname(folder)))
  );
}
