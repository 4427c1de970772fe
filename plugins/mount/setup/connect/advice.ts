// What `connect` tells the user beside the entry.
import type { Serving } from 'flowforge-mcp';
import type { Client } from './clients.js';
import { credentialOf } from './entry.js';

export function adviceOn(client: Client, host: Serving): string[] {
  const isStarted = host.transport === 'stdio' || !client.remote;
  return [
    ...(host.transport === 'http' ? overHttp(client, host) : overStdio(host)),
    ...(isStarted && /[\\/]_npx[\\/]/.test(host.args[0] ?? '')
      ? ["This copy is in npx's cache, which may be cleared. Install it in the project and run this again."]
      : []),
  ];
}

export const MOUNTED_TWICE =
  'If this client reads a mounted file itself, it gets those servers twice: move them to another file, and mount that.';

function overHttp(client: Client, host: Serving): string[] {
  // The entry's URL names the profile, and the host serves the others too.
  const words = host.args.slice(1).filter((word, at, all) => ![word, all[at - 1]].includes('--profile'));
  const notes = [`The client does not start the server. Run: flowforge-mcp ${words.map(quoted).join(' ')}`];
  const variable = credentialOf(host)?.variable;
  if (client.remote)
    return variable && !client.asksForSecrets
      ? [...notes, `Set ${variable} in the client's environment.`]
      : notes;
  return [
    'That file takes no URL, so this entry starts a bridge to the server.',
    ...notes,
    ...(variable ? [`Add ${variable} to the entry under "env", with your ${host.credential?.kind}.`] : []),
  ];
}

function overStdio({ configFile, sources: { mount, apis } }: Serving): string[] {
  const isBare = !configFile && mount.length === 0 && Object.keys(apis).length === 0;
  const readers = mount.length > 0 ? 'the config, a mounted file or a plugin' : 'the config or a plugin';
  const orFile = configFile ? ', or to .env beside the config' : '';
  return [
    ...(isBare ? ['No config was found, so it serves the built-in FlowForge plugin alone.'] : []),
    ...(configFile
      ? []
      : ['Once you have a config, as after "add", run this again to name it in the entry.']),
    `If ${readers} reads environment variables, add them to the entry under "env"${orFile}.`,
  ];
}

/** One word for the user's shell. */
export function quoted(word: string): string {
  if (/^[\w.:-]+$/.test(word)) return word;
  if (process.platform === 'win32') return `"${word.replaceAll('"', '""')}"`;
  return /[$`"\\!]/.test(word) ? `'${word.replaceAll("'", "'\\''")}'` : `"${word}"`;
}
