// Recognises the host's entry in a client's file, and updates it without losing what the user has added.
import { existsSync } from 'node:fs';
import { isLoopback, realPath, type Serving } from 'flowforge-mcp';
import { allOf } from '../../client-files/values.js';
import { fieldsOf, isJson, itemsOf, type Json, textIn } from '../../json.js';
import type { Edit } from '../edit/text.js';

const PROGRAM = /(^|[\\/])flowforge-mcp(@.*|\.cmd|\.exe|[\\/]dist[\\/]core[\\/]cli[\\/]main\.js)?$/;
const LOCAL_KEYS = ['command', 'args'];
const REMOTE_KEYS = ['url', 'serverUrl', 'httpUrl', 'headers', 'bearer_token_env_var', 'env_http_headers'];
/** Codex refuses a file in which one entry has the keys of both transports. */
const CODEX_KEYS = { local: ['env', 'env_vars', 'cwd'], remote: ['http_headers', 'oauth', 'scopes'] };

/** The words from `serve` or `bridge` on, if the entry runs one of those commands, from any copy of the host. */
export function hostWords({ command, args }: Json, { args: [script] }: Serving): string[] | undefined {
  const words = [command, ...itemsOf(args)].map(String).flatMap((word) => word.split(/(?<=^--[a-z-]+)=/));
  const at = words.findIndex(
    (word, index) =>
      (word === script || PROGRAM.test(word)) && /^(serve|bridge)$/.test(words[index + 1] ?? ''),
  );
  return at < 0 ? undefined : words.slice(at + 1);
}

const urlIn = ({ url, serverUrl, httpUrl }: Json) => textIn(url ?? serverUrl ?? httpUrl);

/** Whether the entry has the URL of this host, or of one of its profiles. */
export function reachesHost(entry: Json, host: Serving): boolean {
  const url = urlIn(entry) ?? hostWords(entry, host)?.find((word) => /^https?:/.test(word));
  const spelling = (one = '') =>
    `${one.replace(/(?<=^https?:\/\/)localhost\b/, '127.0.0.1').replace(/\/$/, '')}/`;
  return Boolean(url && host.endpointUrl) && spelling(url).startsWith(spelling(host.endpointUrl));
}

/** Another project's host is a stranger too: replacing its entry would take its servers from the client. */
export function isOwn(entry: Json, host: Serving): boolean {
  const words = hostWords(entry, host);
  if (words?.[0] === 'serve') {
    const config =
      words.find((_, index) => words[index - 1] === '--config') ??
      textIn(fieldsOf(entry.env).FLOWFORGE_CONFIG);
    return !config || !existsSync(config) || realPath(config) === realPath(host.configFile ?? '');
  }
  // A port that `connect` was once given is in no config, so only the bridge or our variable tells such a URL from others.
  const url = urlIn(entry) ?? words?.[1] ?? '';
  const isMarked = words !== undefined || /FLOWFORGE_MCP_(KEY|TOKEN)/.test(JSON.stringify(entry));
  return reachesHost(entry, host) || (isMarked && isLocal(url));
}

const isLocal = (url: string) => URL.canParse(url) && isLoopback(new URL(url).hostname);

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
    return Object.entries(value)
      .filter(([name]) => name === 'XDG_DATA_HOME' || !Object.hasOwn(fieldsOf(had[key]), name))
      .map(([name, text]) => ({ path: [...path, key, name], value: text }));
  });
  return [...changes, ...stale.map((key) => ({ path: [...path, key] }))];
}
