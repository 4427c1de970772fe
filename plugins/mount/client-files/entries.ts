// Merges the servers in clients' files, such as `.mcp.json`, with the config's `mcpServers`, and marks the unusable
// ones.
import { StartupError } from 'flowforge-mcp';
import { fieldsOf, isJson, itemsOf, type Json, textIn } from '../json.js';
import { optionsSchema } from '../options-schema.js';
import { BY_LOOK, isAuthorization } from '../personal.js';
import { type HostIdentity, isPlainlyThisHost, MOUNT_CYCLE_MESSAGE, startedThisHost } from '../self-mount.js';
import type { Files, Found } from './read-all.js';
import { allOf, flagOf, isSet } from './values.js';
import { Unresolved } from './variables.js';

const LOCAL_KEYS = ['type', 'command', 'args', 'env', 'envFile', 'cwd'];
const REMOTE_KEYS = ['type', 'url', 'headers', 'oauth'];

/** The parts of the config that decide which servers are mounted. */
export interface MountConfig extends Files {
  /** The config's own `mcpServers`. */
  readonly written: Readonly<Record<string, Json>>;
  /** The keys of an entry that the host reads itself, such as `scopes`. The rest are this plugin's options. */
  readonly operatorKeys: readonly string[];
  readonly self: HostIdentity;
  /** The closest of `names` to a misspelt name, if any is close. */
  nearest(written: string, names: readonly string[]): string | undefined;
  /** Why a caller's placeholder in these options is malformed or would not be filled, if so. */
  misplacedIn(options: unknown): string | undefined;
}

/** The servers to mount, by key: those in clients' files, with the config's own entries merged over them. */
export async function serverEntries(config: MountConfig): Promise<Record<string, Json>> {
  const { written, operatorKeys, folder, self, log } = config;
  const found =
    config.files.length > 0
      ? await (await import('./read-all.js')).readAll(config)
      : new Map<string, Found>();
  const entries = new Map<string, Json>();
  for (const key of new Set([...found.keys(), ...Object.keys(written)])) {
    const base = found.get(key);
    const over = Object.hasOwn(written, key) ? fieldsOf(written[key]) : {};
    const meant = base || over.command || over.url ? undefined : config.nearest(key, [...found.keys()]);
    if (meant) {
      const message = `mcpServers.${key} names no server in a mounted file. Did you mean "${meant}"? Correct or remove it.`;
      throw new StartupError('config', message, { id: 'config-invalid' });
    }
    const restrictions = new Set(base?.unenforced);
    if (isSet(over.sandboxEnabled)) restrictions.add('sandboxEnabled');
    const isWaiver = (name: string) => name === 'sandboxEnabled' || restrictions.has(name);
    const { disabled, ...entry } = merge(
      base?.entry ?? {},
      pick(over, (name) => !isWaiver(name)),
    );
    if (disabled === true) continue;
    const { data: options, error } = optionsSchema.safeParse(
      pick(entry, (name) => !operatorKeys.includes(name)),
    );
    if (options && startedThisHost(options, folder))
      throw new StartupError('config', `${MOUNT_CYCLE_MESSAGE}: "${key}".`, { id: 'mount-circle' });
    if (options && isPlainlyThisHost(options, folder, self)) {
      log.warn(`The server "${key}" is this host itself, so it is skipped.`);
      continue;
    }
    // An unknown key can only come from the config, and is reported later, when the plugin's options are checked.
    const mistakes = error?.issues
      .filter(({ code, path }) => code !== 'unrecognized_keys' || path.length > 0)
      .map(({ path, message }) => [path.join('.'), message].filter(Boolean).join(': '));
    const unwaived = [...restrictions].filter((name) => flagOf(over[name]) !== false);
    // A mistake in the config's own entry stops the host, unless the entry says that the host can do without it.
    const mayFail = base || over.required === false;
    const unfilled = textIn(over.unusable)?.replace(/\.$/, '');
    const problem =
      unwaived.length > 0
        ? unenforceable(key, unwaived)
        : mayFail &&
          (unfilled ??
            problemIn({ ...entry, disabled }) ??
            mistakes?.join('; ') ??
            config.misplacedIn(options));
    // Only a start shows that a required server works.
    if (!problem) entries.set(key, entry.required === true ? { ...entry, lazy: entry.lazy ?? false } : entry);
    else {
      const own = pick(over, (name) => operatorKeys.includes(name));
      const unusable = `Its entry in ${base && !unfilled ? base.path : 'the config'} cannot be used: ${problem}.`;
      entries.set(key, {
        required: entry.required === true,
        ...own,
        unusable,
        ...(unwaived.length > 0 && { isConfined: true }),
      });
    }
  }
  return Object.fromEntries(entries);
}

function unenforceable(server: string, keys: readonly string[]): string {
  const waivers = keys.map((key) => `${key}: false`).join(', ');
  const missing = keys.includes('sandboxEnabled') ? 'a sandbox' : 'a restriction';
  return `it needs ${missing} (${keys.join(', ')}), which this host cannot enforce. To run it without, set { ${waivers} } under mcpServers.${server} in the config`;
}

/** A file's entry, with the config's keys over it. */
export function merge(base: Json, over: Json): Json {
  // If the config replaces a command with a URL, or the reverse, the keys of the old transport are dropped.
  const isSwitched = over.url ? base.command : over.command && base.url;
  const dropped = isSwitched ? (over.url ? LOCAL_KEYS : REMOTE_KEYS) : [];
  const kept = withoutReplacedCredential(
    pick(base, (name) => !dropped.includes(name)),
    over,
  );
  const merged = Object.entries(over)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [
      name,
      isJson(value) && isJson(kept[name]) ? { ...kept[name], ...value } : value,
    ]);
  const entry: Json = { ...kept, ...Object.fromEntries(merged) };
  // The config's `exclude` adds to the client's, and does not replace it.
  const exclude = allOf(fieldsOf(base.tools).exclude, fieldsOf(over.tools).exclude);
  if (base.tools instanceof Unresolved) entry.tools = base.tools;
  else if (exclude.length > 0) entry.tools = { ...fieldsOf(entry.tools), exclude };
  if (fieldsOf(over.oauth).callbackPort && !fieldsOf(over.oauth).redirectUri)
    entry.oauth = pick(fieldsOf(entry.oauth), (name) => name !== 'redirectUri');
  return entry;
}

/** If the config has each caller bring a token, the one that the file shares among them is left out. */
function withoutReplacedCredential(base: Json, over: Json): Json {
  const { perUser, exchange } = fieldsOf(over.oauth);
  const hasOwnHeader = Object.entries(fieldsOf(over.headers)).some(
    ([name, text]) => isAuthorization(name) && BY_LOOK.isPersonal(text),
  );
  if (!hasOwnHeader && !flagOf(perUser) && !flagOf(exchange)) return base;
  const rest = pick(base, (name) => !hasOwnHeader || name !== 'oauth');
  return isJson(base.headers)
    ? { ...rest, headers: pick(base.headers, (name) => !isAuthorization(name)) }
    : rest;
}

/** Why a translated entry cannot be used, apart from its options. */
export function problemIn(entry: Json): string | undefined {
  const reasons = new Set(missingIn(entry, 3).map(({ message }) => message));
  if (reasons.size > 0) return [...reasons].join('; ');
  const isNames = (list: unknown = []) =>
    Array.isArray(list) && list.every((name) => name && typeof name === 'string');
  if (!Object.values(fieldsOf(entry.tools)).every(isNames)) return 'a filter of tools is a list of names';
  return typeof (entry.required ?? false) === 'boolean' ? undefined : '"required" is true or false';
}

function missingIn(value: unknown, depth: number): Unresolved[] {
  if (value instanceof Unresolved) return [value];
  const children = isJson(value) ? Object.values(value) : itemsOf(value);
  return depth === 0 ? [] : children.flatMap((child) => missingIn(child, depth - 1));
}

function pick(fields: Json, keeps: (name: string) => boolean): Json {
  return Object.fromEntries(Object.entries(fields).filter(([name]) => keeps(name)));
}
