import { existsSync, readFileSync, statSync } from 'node:fs';
import { basename, dirname, extname, join, resolve } from 'node:path';
import { isObject } from '../json.js';
import { importFile } from '../loader/import.js';
import { describeThrown } from '../location.js';
import { StartupError } from '../startup-error.js';
import { configMistake, parseConfig } from './parse.js';
import type { Config } from './schema.js';

const MODULE_NAME = 'flowforge';
const CODE = ['.ts', '.mts', '.js', '.mjs', '.cjs'];
const DATA = ['.json', '.yaml', '.yml', ''];
const IMPORT_MS = 10_000;

/** Reads the named config, or `FLOWFORGE_CONFIG`, or searches for one. With none, only FlowForge is served. */
export async function readConfig(path = process.env.FLOWFORGE_CONFIG): Promise<Config> {
  const found = path ? await load(resolve(path)) : await search();
  if (!found) return parseConfig({ plugins: ['flowforge-mcp/flowforge'] });
  const { filepath, config } = found;
  return parseConfig(
    CODE.includes(extname(filepath)) ? config : withEnvironment(config ?? {}, filepath),
    filepath,
  );
}

interface Found {
  readonly filepath: string;
  readonly config: unknown;
}

async function search(): Promise<Found | null> {
  const { cosmiconfig } = await import('cosmiconfig');
  const loaders = Object.fromEntries(
    [...CODE, ...DATA].map((extension) => [extension || 'noExt', parseFile]),
  );
  // Without a package.json above it, the `project` strategy would climb to the root.
  const searchStrategy = isInPackage(process.cwd()) ? 'project' : 'none';
  return cosmiconfig(MODULE_NAME, { loaders, searchStrategy, ignoreEmptySearchPlaces: false }).search();
}

// Not through an explorer: making one runs `.config/config.js` in the working folder.
async function load(filepath: string): Promise<Found> {
  if (!statSync(filepath, { throwIfNoEntry: false })?.isFile()) {
    throw new StartupError(
      'config',
      `There is no config file at ${filepath}. Check --config or FLOWFORGE_CONFIG.`,
    );
  }
  const content = await parseFile(filepath);
  if (basename(filepath) !== 'package.json') return { filepath, config: content };
  if (isObject(content) && MODULE_NAME in content) return { filepath, config: content[MODULE_NAME] };
  throw configMistake({ file: filepath }, `It has no "${MODULE_NAME}" key. Add one, or name another file.`);
}

async function parseFile(file: string): Promise<unknown> {
  const extension = extname(file);
  if (CODE.includes(extension)) return importConfig(file);
  if (!DATA.includes(extension)) {
    throw configMistake(
      { file },
      `A config ends in one of ${[...CODE, ...DATA].join(' ').trim()}. Rename it.`,
    );
  }
  const text = new TextDecoder().decode(readFileSync(file));
  if (text.includes('\0'))
    throw configMistake({ file }, 'It is not UTF-8 text (UTF-16, perhaps). Save it as UTF-8.');
  const { defaultLoaders } = await import('cosmiconfig');
  try {
    return await defaultLoaders[extension === '.json' ? '.json' : '.yaml'](file, text);
  } catch (error) {
    throw configMistake({ file }, describeSyntaxError(error as Error, text));
  }
}

async function importConfig(file: string): Promise<unknown> {
  const module = await importFile(file, IMPORT_MS).catch((error) => {
    throw configMistake({ file }, `It failed to load: ${describeThrown(error)}`);
  });
  if (module.default === undefined) {
    throw configMistake({ file }, 'It has no default export. Write: export default defineConfig({ … })');
  }
  return module.default;
}

// The parsers quote the text around a mistake, which may hold a secret.
function describeSyntaxError({ message, mark }: Error & { mark?: { line: number } }, text: string): string {
  const cause = message
    .split('\n')[1]
    ?.replace(/,? (while parsing|\.{0,3}".*"\.{0,3} is not valid JSON).*/, '');
  const position = /at position (\d+)/.exec(message)?.[1];
  const line = mark ? mark.line + 1 : position && text.slice(0, Number(position)).split('\n').length;
  return `It cannot be parsed${line ? ` at line ${line}` : ''}: ${cause?.split(', ..."')[0]}. Correct its syntax.`;
}

function withEnvironment(value: unknown, file: string): unknown {
  if (Array.isArray(value)) return value.map((element) => withEnvironment(element, file));
  if (isObject(value)) {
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
