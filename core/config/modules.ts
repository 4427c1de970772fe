// Imports the modules that a config names in place of code, so that YAML and JSON can say all that TypeScript can.
import { describeThrown } from '../diagnostics/location.js';
import { findModule } from '../loader/find.js';
import { importFile } from '../loader/import.js';
import { isPlainObject } from '../model/json.js';
import { IMPORT_MS, isCode } from './file.js';
import { configMistake } from './parse.js';
import { providerSchema } from './schema.js';

const LISTS = ['providers', 'middleware'] as const;

const isFunction = (value: unknown) => typeof value === 'function' && !/^class\b/.test(String(value));

/** What the default export must be, by the key that names the module. */
const EXPORTS = {
  middleware: { fits: isFunction, example: 'async (call, next) => next()' },
  providers: {
    fits: (value: unknown) => providerSchema.safeParse(value).success,
    example: '{ token, useValue }',
  },
  'audit.to': { fits: isFunction, example: '(line) => { … }' },
};

/** A path or a package's name, with the config file that it starts from. */
class ModuleName {
  constructor(
    readonly name: string,
    readonly file: string | undefined,
  ) {}
}

/** One name counts as a list of one. */
export function isModuleList(value: unknown, path: readonly string[]): boolean {
  const isList = Array.isArray(value) || typeof value === 'string';
  return isList && LISTS.some((key) => key === path.join('.'));
}

/** Marks the modules that a config's value at `path` names, so that they keep their `file` when layers merge. */
export function markModules(value: unknown, file?: string, path: readonly string[] = []): unknown {
  const key = path.join('.');
  const mark = (one: unknown) => (typeof one === 'string' && one !== '' ? new ModuleName(one, file) : one);
  if (isModuleList(value, path)) return [value].flat().map(mark);
  // Any other text there is the path of a log file.
  if (key === 'audit.to') return typeof value === 'string' && isCode(value) ? mark(value) : value;
  if (!isPlainObject(value) || (key !== '' && key !== 'audit')) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, markModules(item, file, [...path, name])]),
  );
}

/**
 * The config with each marked module's default export in its place. In a list, that may be a list too. With `onBroken`,
 * no middleware is imported, a broken provider is left out, and stderr stands in for a broken `audit.to`.
 */
export async function importModules(
  config: unknown,
  onBroken?: (mistake: unknown) => void,
): Promise<unknown> {
  if (!isPlainObject(config)) return config;
  const whole = { ...config };
  const loadOr = async (fallback: unknown, one: ModuleName, key: keyof typeof EXPORTS) => {
    if (onBroken && key === 'middleware') return fallback;
    return load(one, key).catch((mistake) => {
      if (!onBroken) throw mistake;
      onBroken(mistake);
      return fallback;
    });
  };
  for (const key of LISTS) {
    const written = config[key];
    if (!Array.isArray(written)) continue;
    const items: unknown[] = [];
    for (const one of written)
      items.push(...(one instanceof ModuleName ? [await loadOr([], one, key)].flat() : [one]));
    whole[key] = items;
  }
  const { audit } = config;
  if (isPlainObject(audit) && audit.to instanceof ModuleName)
    whole.audit = { ...audit, to: await loadOr('stderr', audit.to, 'audit.to') };
  return whole;
}

async function load({ name, file }: ModuleName, key: keyof typeof EXPORTS): Promise<unknown> {
  const refuse = (problem: string) =>
    configMistake({ file }, 'config-import-failed', `${key}: "${name}" ${problem}`);
  const module = await importFile(findModule(name, file, key), IMPORT_MS).catch((error) => {
    throw refuse(`failed to load: ${describeThrown(error)}`);
  });
  const { fits, example } = EXPORTS[key];
  if ([module.default].flat().every(fits)) return module.default;
  const problem = module.default === undefined ? 'has no default export' : 'has the wrong default export';
  throw refuse(`${problem}. Write: export default ${example}`);
}
