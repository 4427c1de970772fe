// Recognises the host's entry in a client's file.
import { existsSync } from 'node:fs';
import { realPath, type Serving } from 'flowforge-mcp';
import { flagOf } from '../../client-files/values.js';
import { fieldsOf, isJson, itemsOf, type Json, textIn } from '../../json.js';
import { EditError } from '../edit/tree.js';
import { valueAt } from '../edit/values.js';
import { quoted } from '../wording.js';
import type { Settings } from './settings.js';

const PROGRAM = /(^|[\\/])flowforge-mcp(@.*|\.cmd|\.exe|[\\/]dist[\\/]core[\\/]cli[\\/]main\.js)?$/;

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
function configIn(entry: Json, host: Serving): string | undefined {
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

/** It throws if a stranger has the name. */
export function ownEntry({ servers }: Settings, { name, isOwn }: OwnEntry, host: Serving): Json | undefined {
  const entry = valueAt(servers, [name]);
  if (entry === undefined || (isJson(entry) && isOwn(entry))) return entry;
  const config = configIn(fieldsOf(entry), host);
  const fix = config ? `To update that one, add: --config ${quoted(config)}\nOtherwise remove` : 'Remove';
  throw new EditError(
    `has an entry "${name}" that is not this host. ${fix} or rename it, or give this one another name with --name.`,
  );
}

export function isSwitchedOff({ disabled, enabled }: Json = {}): boolean {
  return flagOf(disabled) === true || flagOf(enabled) === false;
}
