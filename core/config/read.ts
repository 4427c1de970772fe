// Finds, reads and checks the config.
import { resolve } from 'node:path';
import { shortPath } from '../diagnostics/location.js';
import { badSetup, StartupError } from '../diagnostics/startup-error.js';
import { isObject } from '../model/json.js';
import { type Additions, withAdditions } from './additions.js';
import { authSchema } from './auth.js';
import { withoutRevoked } from './auth-narrow.js';
import { loadEnvFile } from './env-file.js';
import { isCode, isFile, type Layer, parseFile, readLayer } from './file.js';
import { mergeLayers } from './layers.js';
import { importModules } from './modules.js';
import { parseConfig } from './parse.js';
import type { Config } from './schema.js';

interface ReadOptions {
  /** What flags add. */
  readonly added?: Additions;
  /** A named file that does not exist counts as empty. */
  readonly mayBeNew?: boolean;
  /** For a command that makes no call, and that no module of the user's may stop. See `importModules`. */
  onBrokenModule?(mistake: unknown): void;
}

/**
 * Reads the named config, or `FLOWFORGE_CONFIG`, or searches for one. With none, and nothing added by flags, only
 * FlowForge is served.
 */
export async function readConfig(
  path = process.env.FLOWFORGE_CONFIG,
  { added, mayBeNew, onBrokenModule }: ReadOptions = {},
): Promise<Config> {
  const read = async (file: string) => (mayBeNew && !isFile(file) ? { file, content: {} } : readNamed(file));
  const found = path
    ? await withVariables(read)(resolve(path))
    : await (await import('./find-file.js')).findConfigFile(withVariables(parseFile));
  const envWarnings = loadEnvFile(found?.file);
  if (!found) return parseConfig(added ?? { plugins: ['flowforge-mcp/flowforge'] });
  const { written, warnings } = await withWarnings(envWarnings, () => mergeLayers(found));
  const whole = added ? withAdditions(written, added) : written;
  if (isObject(whole) && Object.keys(whole).length === 0) {
    warnings.push(
      `${shortPath(found.file)} is empty, so all of FlowForge's tools and ./plugins/* are served. List what you want in \`plugins\`.`,
    );
  }
  return withWarnings(envWarnings, async () =>
    parseConfig(await importModules(whole, onBrokenModule), found.file, [...envWarnings, ...warnings]),
  );
}

/** Loads `.env` first for a config in code, which reads `process.env` as it is imported. */
function withVariables<T>(read: (file: string) => Promise<T>): (file: string) => Promise<T> {
  return (file) => withWarnings(isCode(file) ? loadEnvFile(file) : [], () => read(file));
}

/** Adds the warnings about `.env` to a mistake's message. They may be its cause, and would otherwise never be logged. */
function withWarnings<T>(warnings: readonly string[], read: () => Promise<T>): Promise<T> {
  return read().catch((error) => {
    if (error instanceof StartupError) error.message = [error.message, ...warnings].join('\n  ');
    throw error;
  });
}

/**
 * Reads only `auth`, from a config that failed to reload, so that revoked keys still stop working. If `auth` or an
 * `$import` is itself invalid, it gives `inForce` without the keys and plugins that the file no longer has. It gives `undefined` if
 * the file has no `auth` or cannot be read.
 */
export async function readAuth(file: string, inForce: Config['auth']): Promise<Config['auth']> {
  try {
    loadEnvFile(file);
  } catch {
    // The variables stay as they were, and a key that the config has lost is still revoked.
  }
  try {
    const { written, isPartial } = await mergeLayers(await readNamed(file), 'auth');
    if (!isObject(written) || !written.auth) return undefined;
    const whole = isPartial ? undefined : authSchema.safeParse(written.auth).data;
    return whole ?? (inForce && withoutRevoked(inForce, written.auth));
  } catch {
    return undefined;
  }
}

function readNamed(file: string): Promise<Layer> {
  if (isFile(file)) return readLayer(file);
  throw badSetup(
    'config-not-found',
    `There is no config file at ${file}. Check --config or FLOWFORGE_CONFIG.`,
  );
}
