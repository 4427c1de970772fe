// Decides which of a client's servers go into the config. It writes nothing.
import { dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type EditableConfig, realPath, type Serving } from 'flowforge-mcp';
import { merge } from '../../client-files/entries.js';
import { readAll } from '../../client-files/read-all.js';
import { readRestrictions } from '../../client-files/restrictions.js';
import { allOf } from '../../client-files/values.js';
import { fieldsOf, isJson, type Json } from '../../json.js';
import { fields } from '../../options.js';
import { isCode } from '../edit/config.js';
import { valueAt } from '../edit/values.js';
import type { Projects } from './claude-projects.js';
import { hostWords, type OwnEntry, reachesHost } from './own-entry.js';
import { type Portable, portable } from './portable.js';
import type { Settings } from './settings.js';

const CONNECTION = ['command', 'args', 'env', 'envFile', 'cwd', 'url', 'headers', 'oauth'];

export interface Server extends Portable {
  readonly name: string;
  /** The config has it already. */
  readonly isPresent: boolean;
  /** The config mounts the client's file, and has these keys for the server. */
  readonly overrides?: Json;
}

export interface Move {
  readonly config: string;
  readonly servers: readonly Server[];
  /** The names that go from the client's file. With a config in code, only those that it already has. */
  readonly leaving: readonly string[];
  /** Each name that cannot be moved, with the reason. */
  readonly staying: readonly (readonly [string, string])[];
  /** What those that leave read from the environment. */
  readonly variables: readonly string[];
  /** The longest that one of them allows a call. */
  readonly timeoutMs: number;
  /** Where the commands of a user-wide file will run. */
  readonly fixedFolder?: string;
}

export const NO_MOVE: Move = {
  config: '',
  servers: [],
  leaving: [],
  staying: [],
  variables: [],
  timeoutMs: 0,
};

/** `taken` has the names of the config's plugins. */
export async function planMove(
  file: Settings,
  host: Serving,
  { name: ownName, isOwn }: OwnEntry,
  { config: { file: config }, taken }: { config: EditableConfig; taken: ReadonlySet<string> },
  { off }: Projects,
): Promise<Move> {
  const folder = dirname(config);
  const { mcpServers, mount, apis } = host.sources;
  const others = mount.filter((path) => realPath(path) !== realPath(file.path));
  const mounted = await readAll({ files: others, folder, log: { warn() {} } });
  const restrictionsOn = await readRestrictions(file);

  function judge(name: string, given: unknown): Server | string {
    if (!isJson(given)) return 'it is not the entry of a server';
    if (!name || name === '__proto__') return 'a config cannot have that name. Rename it';
    // On stdio the config's address is only a default, which any other server may have.
    const isThisHost = reachesHost(given, host) && (host.transport === 'http' || name.startsWith(ownName));
    if (isThisHost || hostWords(given, host)) return 'it is an entry for flowforge-mcp itself';
    const restrictions = restrictionsOn(name);
    if (file.isUserWide && off.includes(name)) return 'it is switched off in only some projects';
    const isOff = restrictions.isOff || off.includes(name);
    const moved = portable(given, file, { ...restrictions, isOff }, folder);
    if (typeof moved === 'string') return moved;
    const own = valueAt(mcpServers, [name]) as Json | undefined;
    const base = mounted.get(name);
    const isMounted = others.length < mount.length;
    if (Object.hasOwn(apis, name) || (taken.has(name) && !own && !base && !isMounted))
      return 'the config has an API or a plugin of that name. Rename one of them';
    if (!base && !own?.command && !own?.url && (!own || isMounted))
      return { ...moved, name, isPresent: false, overrides: own };
    if (isSame(moved.filled, merge(base?.entry ?? {}, own ?? {}), folder))
      return { ...moved, name, isPresent: true };
    return `${base?.path ?? 'the config'} has a different server of that name. Rename or remove one of them`;
  }

  const verdicts = Object.entries(file.servers)
    .filter(([name, entry]) => name !== ownName || !isOwn(fieldsOf(entry)))
    .map(([name, entry]) => [name, judge(name, entry)] as const);
  const servers = verdicts.flatMap(([, verdict]) => (typeof verdict === 'string' ? [] : verdict));
  const leaving = servers.filter(({ isPresent }) => isPresent || !isCode(config));
  return {
    config,
    servers,
    leaving: leaving.map(({ name }) => name),
    staying: verdicts.flatMap(([name, why]) => (typeof why === 'string' ? [[name, why] as const] : [])),
    variables: [...new Set(leaving.flatMap(({ variables }) => variables))],
    timeoutMs: leaving.reduce((most, { filled }) => Math.max(most, Number(filled.timeoutMs ?? 0)), 0),
    fixedFolder: file.isUserWide ? file.workspace : undefined,
  };
}

/** Whether the host already serves the client's server as the client would. The config may add keys such as `scopes`. */
function isSame(client: Json, served: Json, folder: string): boolean {
  if (!client.disabled !== !served.disabled) return false;
  // The host reads no key of a disabled server that has a placeholder.
  const keys = CONNECTION.filter((key) => !served.disabled || key in served);
  const timeouts = ['timeoutMs', 'startMs'].filter((key) => key in client);
  const facts = (entry: Json) => {
    const { data } = fields.safeParse(
      Object.fromEntries([...keys, ...timeouts].map((key) => [key, entry[key]])),
    );
    const { include = ['*'], exclude } = fieldsOf(entry.tools);
    const paths = [data?.command && (data.cwd ?? '.'), data?.envFile].map(
      (path) => path && resolve(folder, path),
    );
    return (
      data && [{ ...data, cwd: paths[0], envFile: paths[1] }, allOf(include).sort(), allOf(exclude).sort()]
    );
  };
  return facts(client) !== undefined && isDeepStrictEqual(facts(client), facts(served));
}
