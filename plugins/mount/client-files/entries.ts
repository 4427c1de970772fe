import { type Logger, StartupError } from 'flowforge-mcp';
import { IN_A_CIRCLE, isPlainlyThisHost, type Self, startedThisHost } from '../itself.js';
import { fieldsOf, isJson, itemsOf, type Json } from '../json.js';
import { optionsSchema } from '../options.js';
import { readClientFile } from './read.js';
import { translate } from './translate.js';
import { Missing } from './variables.js';

const LOCAL_KEYS = ['type', 'command', 'args', 'env', 'envFile', 'cwd'];
const REMOTE_KEYS = ['type', 'url', 'headers', 'oauth'];

/** What a config says about mounting. */
export interface Mounting {
  /** Clients' files, by their whole paths. */
  readonly files: readonly string[];
  /** The config's own `mcpServers`. */
  readonly written: Readonly<Record<string, Json>>;
  /** The keys of an entry that are the host's, not this plugin's options. */
  readonly operatorKeys: readonly string[];
  readonly folder: string;
  readonly self: Self;
  readonly log: Pick<Logger, 'warn'>;
}

/** The servers to mount, by key: those in clients' files, with the config's own entries merged over them. */
export async function serverEntries(mounting: Mounting): Promise<Record<string, Json>> {
  const { written, operatorKeys, folder, self, log } = mounting;
  const found = await readAll(mounting);
  const entries = new Map<string, Json>();
  for (const key of new Set([...found.keys(), ...Object.keys(written)])) {
    const base = found.get(key);
    const { disabled, ...entry } = merge(
      base?.entry ?? {},
      Object.hasOwn(written, key) ? fieldsOf(written[key]) : {},
    );
    if (disabled) continue;
    const { data: options, error } = optionsSchema.safeParse(
      pick(entry, (name) => !operatorKeys.includes(name)),
    );
    if (options && startedThisHost(options, folder))
      throw new StartupError('config', `${IN_A_CIRCLE}: "${key}".`, { id: 'mount-circle' });
    if (options && isPlainlyThisHost(options, folder, self)) {
      log.warn(`The server "${key}" is this host itself, so it is skipped.`);
      continue;
    }
    const mistakes = error?.issues.map(({ path, message }) =>
      [path.join('.'), message].filter(Boolean).join(': '),
    );
    const problem = base && (problemIn(entry) ?? mistakes?.join('; '));
    if (!problem) entries.set(key, entry);
    else {
      const own = pick(fieldsOf(written[key]), (name) => operatorKeys.includes(name));
      const unusable = `Its entry in ${base.path} cannot be used: ${problem}.`;
      entries.set(key, { required: entry.required === true, ...own, unusable });
    }
  }
  return Object.fromEntries(entries);
}

async function readAll({ files, log }: Mounting): Promise<Map<string, { entry: Json; path: string }>> {
  const found = new Map<string, { entry: Json; path: string }>();
  for (const path of new Set(files)) {
    const file = await readClientFile(path);
    for (const [key, written] of Object.entries(file.servers)) {
      if (!key) {
        log.warn(`A server in ${path} has no name, so it is skipped.`);
        continue;
      }
      const { entry, ignored } = translate(fieldsOf(written), file);
      if (file.excludes(key)) entry.disabled = true;
      const earlier = found.get(key);
      if (earlier) log.warn(`The server "${key}" in ${path} replaces the one in ${earlier.path}.`);
      if (ignored.length > 0 && !entry.disabled) {
        const danger = ignored.some((name) => name.startsWith('sandbox'))
          ? ' It runs WITHOUT a sandbox here.'
          : '';
        log.warn(`The server "${key}" in ${path} has keys that are ignored: ${ignored.join(', ')}.${danger}`);
      }
      found.set(key, { entry, path });
    }
  }
  return found;
}

function merge(base: Json, over: Json): Json {
  // A URL over a command, or the reverse, is another way to the server.
  const isSwitched = over.url ? base.command : over.command && base.url;
  const dropped = isSwitched ? (over.url ? LOCAL_KEYS : REMOTE_KEYS) : [];
  const kept = pick(base, (name) => !dropped.includes(name));
  const merged = Object.entries(over)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [
      name,
      isJson(value) && isJson(kept[name]) ? { ...kept[name], ...value } : value,
    ]);
  return { ...kept, ...Object.fromEntries(merged) };
}

function problemIn(entry: Json): string | undefined {
  const reasons = new Set(missingIn(entry, 3).map(({ message }) => message));
  if (reasons.size > 0) return [...reasons].join('; ');
  const isNames = (list: unknown = []) =>
    Array.isArray(list) && list.every((name) => name && typeof name === 'string');
  if (!Object.values(fieldsOf(entry.tools)).every(isNames)) return 'a filter of tools is a list of names';
  return typeof (entry.required ?? false) === 'boolean' ? undefined : '"required" is true or false';
}

function missingIn(value: unknown, depth: number): Missing[] {
  if (value instanceof Missing) return [value];
  const children = isJson(value) ? Object.values(value) : itemsOf(value);
  return depth === 0 ? [] : children.flatMap((child) => missingIn(child, depth - 1));
}

function pick(fields: Json, keeps: (name: string) => boolean): Json {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => keeps(name)));
}
