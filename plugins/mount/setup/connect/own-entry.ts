// Recognises the host's entry in a client's file, and updates it without losing what the user has added.
import { existsSync } from 'node:fs';
import { realPath, type Serving } from 'flowforge-mcp';
import { allOf } from '../../client-files/values.js';
import { fieldsOf, isJson, itemsOf, type Json, textIn } from '../../json.js';
import { type Edit, valueAt } from '../edit/text.js';

const PROGRAM = /(^|[\\/])flowforge-mcp(@.*|\.cmd|\.exe|[\\/]dist[\\/]core[\\/]cli[\\/]main\.js)?$/;
const LOCAL_KEYS = ['command', 'args'];
const REMOTE_KEYS = ['url', 'serverUrl', 'httpUrl', 'headers', 'bearer_token_env_var', 'env_http_headers'];
/** Codex refuses a file in which one entry has the keys of both transports. */
const CODEX_KEYS = { local: ['env', 'env_vars', 'cwd'], remote: ['http_headers', 'oauth', 'scopes'] };

/** The name of the host's entry, and whether an entry of that name is it. */
export interface OwnEntry {
  readonly name: string;
  isOwn(entry: Json): boolean;
}

/** The words from `serve` or `bridge` on, if the entry runs one of those commands, from any copy of the host. */
export function hostWords({ command, args }: Json, { args: [script] }: Serving): string[] | undefined {
  const words = [command, ...itemsOf(args)].map(String).flatMap((word) => word.split(/(?<=^--[a-z-]+)=/));
  const at = words.findIndex(
    (word, index) =>
      (word === script || PROGRAM.test(word)) && /^(serve|bridge)$/.test(words[index + 1] ?? ''),
  );
  return at < 0 ? undefined : words.slice(at + 1);
}

/** Its own URL, or the bridge's. */
export function urlIn(entry: Json, host: Serving): string | undefined {
  const [command, address] = hostWords(entry, host) ?? [];
  return command === 'bridge' ? address : textIn(entry.url ?? entry.serverUrl ?? entry.httpUrl);
}

/** Whether the entry has the URL of this host, or of one of its profiles. */
export function reachesHost(entry: Json, host: Serving): boolean {
  const url = urlIn(entry, host);
  const spelling = (one = '') =>
    `${one.replace(/(?<=^https?:\/\/)localhost\b/, '127.0.0.1').replace(/\/$/, '')}/`;
  return Boolean(url && host.endpointUrl) && spelling(url).startsWith(spelling(host.endpointUrl));
}

/** The config that the entry gives a host. */
export function configIn(entry: Json, host: Serving): string | undefined {
  const named = hostWords(entry, host)?.find((_, index, words) => words[index - 1] === '--config');
  return named ?? textIn(fieldsOf(entry.env).FLOWFORGE_CONFIG);
}

/** Another project's host is a stranger too: replacing its entry would take its servers from the client. */
export function isOwn(entry: Json, host: Serving, writtenUrl: string | undefined): boolean {
  if (hostWords(entry, host)?.[0] === 'serve') {
    const config = configIn(entry, host);
    return !config || !existsSync(config) || realPath(config) === realPath(host.configFile ?? '');
  }
  return reachesHost(entry, host) || (writtenUrl !== undefined && urlIn(entry, host) === writtenUrl);
}

/** The edits that turn the entry at `path` into `wanted`. Its other keys stay, unless they belong to the other transport. */
export function entryEdits(
  path: readonly string[],
  had: Json | undefined,
  wanted: Json,
  isCodex: boolean,
): Edit[] {
  if (!had) return [{ path, value: wanted }];
  const { local = [], remote = [] } = isCodex ? CODEX_KEYS : {};
  const other = wanted.command ? [...REMOTE_KEYS, ...remote] : [...LOCAL_KEYS, ...local, 'url', 'httpUrl'];
  const isSwitched = !had.command !== !wanted.command;
  const stale = [...other, ...(isSwitched ? ['type'] : [])].filter((key) => key in had && !(key in wanted));
  const changes = Object.entries(wanted).flatMap(([key, value]): Edit[] => {
    if (key === 'env_vars') return [{ path: [...path, key], value: allOf(had[key], value) }];
    if (!isJson(value) || !isJson(had[key])) return [{ path: [...path, key], value }];
    // The user may have put a key's value in the place of our reference to it.
    const isUsers = (name: string, text = valueAt(had, [key, name])) =>
      text !== undefined && name !== 'XDG_DATA_HOME' && !isReference(text);
    return Object.entries(value).flatMap(([name, text]) =>
      isUsers(name) ? [] : { path: [...path, key, name], value: text },
    );
  });
  // The host may now take its key in another header, or need none.
  const references = [
    ['bearer_token_env_var'],
    ...['headers', 'env_http_headers'].flatMap((key) =>
      Object.keys(fieldsOf(had[key])).map((name) => [key, name]),
    ),
  ];
  const unused = references.filter(
    (keys) => isReference(valueAt(had, keys)) && valueAt(wanted, keys) === undefined,
  );
  return [
    ...changes,
    ...[...stale.map((key) => [key]), ...unused].map((keys) => ({ path: [...path, ...keys] })),
  ];
}

const isReference = (value: unknown): boolean => /FLOWFORGE_MCP_(KEY|TOKEN)\b/.test(String(value));
