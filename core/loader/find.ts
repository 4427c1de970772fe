// Resolves the paths, globs and package names in the config's `plugins` to files.
import { existsSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, isAbsolute, join, parse, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { configMistake } from '../config/parse.js';
import { hasGuards, type PluginEntry } from '../config/plugin-entry.js';
import type { Config } from '../config/schema.js';
import { readTextFile } from '../model/files.js';
import { noteImport, resolveFrom } from './import.js';

/** Loaded only for a glob. */
const picomatch = (): typeof import('picomatch') => createRequire(import.meta.url)('picomatch');

const MODULE = /\.(m?ts|[mc]?js)$/;
/** A path may leave these out. */
const ENDINGS = ['.ts', '.js', '.mjs'];
const BUILT_IN =
  /^flowforge-mcp\/(flowforge|mount(?:\/setup|\/bridge)?|openapi|search|results|code|policy|redact|profiles|scaffold|credentials|console|history(?:\/disabled|\/hosts)?|sign-in(?:\/keys|\/blocks)?)$/;
const PACKAGE_NAME = /^(@[^/]+\/)?[^/]+$/;
const NOT_PLUGIN_CODE = /\.(test|spec|d)\.\w+$|^(node_modules|__tests__)$|^\./;
// Inside a plugin's folder only: a plugin may itself have such a name.
const TOOLING = /\.config\.\w+$|^tests?$/;

/** One plugin to import. A config entry with a glob gives several. */
export interface Candidate {
  readonly entry: PluginEntry;
  /** Its name, unless it gives itself one. */
  readonly name: string;
  /** The file or folder that it was found at. */
  readonly path?: string;
  readonly files?: readonly string[];
  readonly fromGlob?: boolean;
}

/** Turns the config's entries into plugins to import, in order. One that is not found is a mistake in the config. */
export function findPlugins(config: Config, entries: readonly PluginEntry[]): Candidate[] {
  const candidates = entries.flatMap((entry, index): Candidate[] => {
    if (typeof entry.use !== 'string') return [{ entry, name: `plugin-${index + 1}` }];
    // Built in, so it needs no search and no hooks.
    if (isBuiltIn(entry.use)) return [{ entry, name: basename(entry.use) }];
    const use = normalized(entry.use);
    if (!isPath(use)) return [{ entry, name: use, files: [findPackage(config, use)] }];
    const path = resolve(config.folder, use);
    if (existsSync(path)) return [atPath(entry, path)];
    if (picomatch().scan(use).isGlob) {
      return expand(config.folder, use)
        .map((match) => ({ ...atPath(entry, match), fromGlob: true }))
        .filter(({ name, files }) => files?.length || !TOOLING.test(name));
    }
    const file = ENDINGS.map((extension) => path + extension).find(existsSync);
    if (file) return [atPath(entry, file)];
    throw configMistake(
      config,
      'plugin-not-found',
      `The plugin "${entry.use}" was not found at ${path}. Paths start from the config's folder.`,
    );
  });
  const taken = new Set(candidates.filter(({ fromGlob }) => !fromGlob).map(identify));
  const kept = candidates.filter((candidate) => {
    if (!candidate.fromGlob) return true;
    const identity = identify(candidate);
    return !taken.has(identity) && taken.add(identity);
  });
  for (const lost of candidates.filter(
    ({ entry }) => hasGuards(entry) && !kept.some((one) => one.entry === entry),
  )) {
    const winner = kept.find((one) => one.fromGlob && identify(one) === identify(lost));
    if (!winner) continue;
    const message = `The guards of "${lost.entry.use}" would not apply, as "${winner.entry.use}" has taken its plugins. Put the narrower glob first.`;
    throw configMistake(config, 'config-invalid', message);
  }
  return kept;
}

/** Whether it is the project's own code, and no package, server or API. */
export function isLocal(use: PluginEntry['use']): boolean {
  if (typeof use !== 'string') return !('foreign' in use && use.foreign);
  const path = use.replaceAll('\\', '/');
  return (path.startsWith('file:') || isPath(path)) && !path.includes('node_modules/');
}

/** Gives one path for a plugin's folder, its index file and a symbolic link to either. */
function identify({ files, path }: Candidate): string | undefined {
  const [first] = files ?? [];
  return first && existsSync(first) ? realpathSync(first) : path;
}

/** The folders in which a new file could be, or be part of, a plugin. */
export function pluginFolders({ plugins, folder }: Config): string[] {
  return plugins.flatMap(({ use }) => {
    const path = typeof use === 'string' ? use.replaceAll('\\', '/') : '';
    return isPath(path) ? resolve(folder, picomatch().scan(path).base) : [];
  });
}

function isPath(use: string): boolean {
  return /^\.\.?(\/|$)/.test(use) || isAbsolute(use);
}

/** The file of a path or a package that a config file names under `key`. With no file, it starts from the working folder. */
export function findModule(name: string, file: string | undefined, key: string): string {
  const folder = file ? dirname(file) : process.cwd();
  const use = normalized(name);
  if (!isPath(use)) return findPackage({ file, folder }, use, key, 'config-import-failed');
  const path = resolve(folder, use);
  const found = isFolder(path) ? mainOf(path) : ['', ...ENDINGS].map((end) => path + end).find(existsSync);
  if (found) return found;
  // So that --watch reloads once it is there.
  noteImport(path);
  const message = `${key}: "${name}" was not found at ${path}. A path starts from the folder of this file.`;
  throw configMistake({ file }, 'config-import-failed', message);
}

function normalized(use: string): string {
  return use.startsWith('file:') ? fileURLToPath(use) : use.replaceAll('\\', '/');
}

function findPackage(
  config: Pick<Config, 'file' | 'folder'>,
  name: string,
  role = 'plugin',
  id = 'plugin-not-found',
): string {
  try {
    const file = resolvePackage(config.folder, name);
    if (existsSync(file)) return file;
    throw new Error(`${file} does not exist`);
  } catch (error) {
    const isInstalled = !/Cannot find package '[^/]*(\/[^/]*)?' imported/.test((error as Error).message);
    const asPackage = isInstalled
      ? `${(error as Error).message}. Check that it was built before it was packed.`
      : `Run "npm install ${name}" in ${config.folder}.`;
    const { base, isGlob } = picomatch().scan(name);
    const path = join(config.folder, base);
    const asPath = `For a path, write "./${name}".`;
    let fix = existsSync(path) ? asPath : asPackage;
    // npm would take "a/b" for a GitHub repository, so only a package's name gets both.
    if (!isInstalled && !isGlob && isFolder(path) && PACKAGE_NAME.test(name))
      fix = `${asPath} For the package, run "npm install ${name}" in ${config.folder}.`;
    throw configMistake(config, id, `The ${role} package "${name}" was not found. ${fix}`);
  }
}

function resolvePackage(folder: string, name: string): string {
  try {
    return fileURLToPath(resolveFrom(folder, name));
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_PACKAGE_PATH_NOT_EXPORTED') throw error;
    // A CommonJS package may export only to `require`.
    return createRequire(join(folder, 'importer.js')).resolve(name);
  }
}

function expand(folder: string, pattern: string): string[] {
  // A folder that exists is meant literally, even one called "app (old)".
  const steps = pattern.split('/');
  const first = steps.findIndex((_, end) => !existsSync(resolve(folder, steps.slice(0, end + 1).join('/'))));
  const [base, glob] = [steps.slice(0, first).join('/'), steps.slice(first).join('/')];
  const matches = picomatch()(glob.replace(/\/$/, ''));
  const depth = glob.includes('**') ? Infinity : glob.split('/').filter(Boolean).length;
  const walk = (directory: string, prefix: string, left: number): string[] =>
    left === 0
      ? []
      : children(directory).flatMap((path) => {
          const name = prefix + basename(path);
          if (matches(name)) return isFolder(path) || MODULE.test(path) ? path : [];
          return walk(path, `${name}/`, left - 1);
        });
  return walk(resolve(folder, base), '', depth);
}

function atPath(entry: PluginEntry, path: string): Candidate {
  if (!isFolder(path)) return { entry, path, name: parse(path).name, files: [path] };
  const main = mainOf(path);
  return { entry, path, name: basename(path), files: main ? [main] : modulesIn(path) };
}

function mainOf(folder: string): string | undefined {
  const indexes = ['ts', 'mts', 'js', 'mjs', 'cjs'].map((extension) => join(folder, `index.${extension}`));
  return indexes.find(existsSync) ?? packageEntry(folder);
}

function packageEntry(folder: string): string | undefined {
  try {
    const { name, exports, main } = JSON.parse(readTextFile(join(folder, 'package.json')));
    const file = exports ? fileURLToPath(resolveFrom(folder, name)) : join(folder, main);
    return existsSync(file) ? file : undefined;
  } catch {
    // A plugin folder needs no package.json, nor one that names an entry.
    return undefined;
  }
}

function modulesIn(folder: string): string[] {
  return children(folder)
    .filter((path) => !TOOLING.test(basename(path)))
    .flatMap((path) => (isFolder(path) ? modulesIn(path) : MODULE.test(path) ? path : []));
}

function children(folder: string): string[] {
  const names = isFolder(folder) ? readdirSync(folder).sort() : [];
  return names.filter((name) => !NOT_PLUGIN_CODE.test(name)).map((name) => join(folder, name));
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

export function isBuiltIn(use: string): boolean {
  return BUILT_IN.test(use);
}
