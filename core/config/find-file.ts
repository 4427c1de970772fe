// Finds the config file when none is named.
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { cosmiconfig, getDefaultSearchPlaces } from 'cosmiconfig';
import { isObject } from '../model/json.js';
import { EXTENSIONS, type Layer, MODULE_NAME, parseFile, readLayer } from './file.js';
import { configMistake } from './parse.js';

export const PLACES: readonly string[] = [
  ...getDefaultSearchPlaces(MODULE_NAME),
  // cosmiconfig does not look for these by itself, and a config that is passed over would go unnoticed.
  ...['mts', 'json', 'yaml', 'yml'].map((end) => `${MODULE_NAME}.config.${end}`),
];

/** Looks from a folder up to the nearest package.json. */
export async function findConfigFile(
  parse: typeof parseFile = parseFile,
  from: string = process.cwd(),
): Promise<Layer | undefined> {
  const load = async (file: string) => wrapped(await parse(file));
  let explorer: ReturnType<typeof cosmiconfig>;
  try {
    explorer = cosmiconfig(MODULE_NAME, {
      loaders: Object.fromEntries(EXTENSIONS.map((extension) => [extension || 'noExt', load])),
      searchPlaces: [...PLACES],
      // Without a package.json above it, the `project` strategy would climb to the root.
      searchStrategy: isInPackage(from) ? 'project' : 'none',
      ignoreEmptySearchPlaces: false,
    });
  } catch (error) {
    // Making an explorer reads cosmiconfig's own settings with its own loaders, which refuse a BOM.
    const file = (error as { filepath?: string }).filepath ?? '.config/config.*';
    if (basename(file) === 'package.json') return searchBeside(file);
    throw configMistake(
      { file },
      'config-unreadable',
      'cosmiconfig cannot read this as its own settings. Use --config.',
    );
  }
  const found = await explorer.search(from);
  return found ? { file: found.filepath, content: found.config?.content ?? {} } : undefined;
}

/**
 * A file's content for cosmiconfig, inside a wrapper so that cosmiconfig does not follow `$import` itself. It reads the
 * whole result for most files, and only the `flowforge` key for a package.json.
 */
function wrapped(content: unknown): object {
  const part = isObject(content) && content[MODULE_NAME];
  return { content, [MODULE_NAME]: part ? { content: part } : undefined };
}

async function searchBeside(manifest: string): Promise<Layer | undefined> {
  const content = await parseFile(manifest);
  if (isObject(content) && MODULE_NAME in content) return readLayer(manifest);
  const files = PLACES.map((place) => join(dirname(manifest), place));
  const file = files.find((path) => path !== manifest && existsSync(path));
  return file ? readLayer(file) : undefined;
}

function isInPackage(folder: string): boolean {
  return (
    existsSync(join(folder, 'package.json')) || (dirname(folder) !== folder && isInPackage(dirname(folder)))
  );
}
