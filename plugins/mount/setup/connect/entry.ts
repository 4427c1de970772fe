// Builds the host's entry for a client: a command, a URL, or the bridge to that URL.
import { existsSync } from 'node:fs';
import { type Serving, StartupError, usageError } from 'flowforge-mcp';
import type { Json } from '../../json.js';
import { tomlTable } from '../edit/toml.js';
import type { Client, Credential } from './clients.js';

/** The host's name as a client's settings can have it. Clients put it into the names of tools. */
export function nameOf({ name, profile }: Serving): string {
  return [name.match(/[\w-]+/g)?.join('-') ?? 'flowforge', profile].filter(Boolean).join('-');
}

/** An entry for a missing config would not start. Only moved servers make one. */
export function requireConfig({ configFile }: Serving): void {
  if (!configFile || existsSync(configFile)) return;
  const message = `There is no config file at ${configFile}. Check --config or FLOWFORGE_CONFIG.`;
  throw new StartupError('config', message, { id: 'config-not-found' });
}

export function credentialOf({ transport, credential }: Serving): Credential | undefined {
  if (transport !== 'http' || !credential) return undefined;
  return { variable: `FLOWFORGE_MCP_${credential.kind.toUpperCase()}`, header: credential.header };
}

/** It never holds a secret. */
export function entryOf(client: Client, host: Serving): Json {
  const { command, args, env } = host;
  const local = (words: readonly unknown[]) => ({
    ...(client.localType && { type: client.localType }),
    command,
    args: words,
    ...(Object.keys(env).length > 0 && { env }),
  });
  if (host.transport === 'stdio') return local(args);
  const [url, credential] = [urlOf(host), credentialOf(host)];
  if (client.remote) return client.remote(url, credential);
  return local([args[0], 'bridge', url, ...(credential?.header ? ['--key-header', credential.header] : [])]);
}

function urlOf({ endpointUrl, profile }: Serving): string {
  if (!endpointUrl) throw usageError('http.port is 0, so the address changes at every start. Choose a port.');
  return profile ? `${endpointUrl.replace(/\/$/, '')}/${profile}` : endpointUrl;
}

/** The item of `inputs` that makes VS Code ask for the secret. */
export function inputOf(client: Client, host: Serving, name: string): Json | undefined {
  const id = client.asksForSecrets && credentialOf(host)?.variable;
  if (!id) return undefined;
  return { type: 'promptString', id, description: `The key or token for ${name}`, password: true };
}

/** Settings that have only this entry. */
export function settingsText(client: Client, host: Serving, name: string): string {
  const [entry, input] = [entryOf(client, host), inputOf(client, host, name)];
  if (client.dialect === 'codex') return tomlTable([client.root, name], entry);
  return JSON.stringify({ [client.root]: { [name]: entry }, inputs: input && [input] }, null, 2);
}
