// What `connect` tells the user beside the entry.
import type { Serving } from 'flowforge-mcp';
import { fieldsOf, type Json } from '../../json.js';
import { commandLine } from '../wording.js';
import type { Client } from './clients.js';
import { credentialOf } from './entry.js';

/** `entry` is as the client has it, with what the user has added. */
export function adviceOn(client: Client, host: Serving, entry: Json): string[] {
  const isStarted = host.transport === 'stdio' || !client.remote;
  return [
    ...(host.transport === 'http' ? overHttp(client, host, entry) : overStdio(host)),
    ...(isStarted && /[\\/]_npx[\\/]/.test(host.args[0] ?? '')
      ? ["This copy is in npx's cache, which may be cleared. Install it in the project and run this again."]
      : []),
  ];
}

export const MOUNTED_TWICE =
  'If this client reads a mounted file itself, it gets those servers twice: move them to another file, and mount that.';

function overHttp(client: Client, host: Serving, entry: Json): string[] {
  // The entry's URL names the profile, and the host serves the others too.
  const words = host.args.slice(1).filter((word, at, all) => ![word, all[at - 1]].includes('--profile'));
  return [
    ...(client.remote ? [] : ['That file takes no URL, so this entry starts a bridge to the server.']),
    `The client does not start the server. Run: ${commandLine(words)}`,
    ...onCredential(client, host, entry),
  ];
}

/** Nothing if the user has put the secret itself in the entry. */
function onCredential(client: Client, host: Serving, entry: Json): string[] {
  const variable = credentialOf(host)?.variable;
  if (!variable || client.asksForSecrets) return [];
  if (client.remote)
    return JSON.stringify(entry).includes(variable) ? [`Set ${variable} in the client's environment.`] : [];
  if (fieldsOf(entry.env)[variable]) return [];
  return [`Add ${variable} to the entry under "env", with your ${host.credential?.kind}.`];
}

/** It serves the built-in FlowForge plugin alone. */
export function isBare({ configFile, sources: { mount, apis } }: Serving): boolean {
  return !configFile && mount.length === 0 && Object.keys(apis).length === 0;
}

function overStdio(host: Serving): string[] {
  const { configFile, sources } = host;
  const readers =
    sources.mount.length > 0 ? 'the config, a mounted file or a plugin' : 'the config or a plugin';
  const orFile = configFile ? ', or to .env beside the config' : '';
  return [
    ...(isBare(host) ? ['No config was found, so it serves the built-in FlowForge plugin alone.'] : []),
    ...(configFile
      ? []
      : ['Once you have a config, as after "add", run this again to name it in the entry.']),
    `If ${readers} reads environment variables, add them to the entry under "env"${orFile}.`,
  ];
}
