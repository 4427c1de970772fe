// The edits to a client's file: the host's entry is updated without losing what the user has added, and moved servers go.
import type { Serving } from 'flowforge-mcp';
import { allOf } from '../../client-files/values.js';
import { fieldsOf, isJson, itemsOf, type Json } from '../../json.js';
import { type Edit, valueAt } from '../edit/values.js';
import { entryOf, inputOf } from './entry.js';
import type { Move } from './move.js';
import type { Settings, Target } from './settings.js';

const LOCAL_KEYS = ['command', 'args'];
const REMOTE_KEYS = ['url', 'serverUrl', 'httpUrl', 'headers', 'bearer_token_env_var', 'env_http_headers'];
/** Codex refuses a file in which one entry has the keys of both transports. */
const CODEX_KEYS = { local: ['env', 'env_vars', 'cwd'], remote: ['http_headers', 'oauth', 'scopes'] };

/** `had` is the host's entry as it is now. */
export function editsOf(
  { client, name }: Target,
  file: Settings,
  had: Json | undefined,
  host: Serving,
  move: Move,
): Edit[] {
  const own = entryOf(client, host);
  // The client now starts the host in the servers' place, so the host needs their variables and their time.
  const passed = host.transport === 'stdio' && move.variables.length > 0 ? client.pass?.(move.variables) : {};
  const wanted: Json = { ...own, ...passed };
  if (passed?.env) wanted.env = { ...fieldsOf(own.env), ...passed.env };
  const { key = '', unitMs = 1, defaultMs = Infinity } = client.timeout ?? {};
  if (move.timeoutMs > (Number(had?.[key]) * unitMs || defaultMs))
    wanted[key] = Math.ceil(move.timeoutMs / unitMs);

  const input = inputOf(client, host, name);
  const inputs = itemsOf(file.content.inputs);
  const lacksInput = input && !inputs.some((one) => fieldsOf(one).id === input.id);
  const removal = (server: string) => ({ path: [client.root, server] });
  return [
    ...move.leaving.filter((server) => server === name).map(removal),
    // Added before the others go, so that it takes on their indentation.
    ...entryEdits([client.root, name], had, wanted, client.dialect === 'codex'),
    ...move.leaving.filter((server) => server !== name).map(removal),
    ...(lacksInput ? [{ path: ['inputs', inputs.length], value: input }] : []),
  ];
}

/** The edits that turn the entry at `path` into `wanted`. Its other keys stay, unless they belong to the other transport. */
function entryEdits(path: readonly string[], had: Json | undefined, wanted: Json, isCodex: boolean): Edit[] {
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
