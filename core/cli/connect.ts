// The `connect` command: prints the entry that an MCP client's settings need.
import { resolve } from 'node:path';
import type { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { listenOrigin, profileUrl, publicEndpoint } from '../config/address.js';
import { letsClientsSignIn, methodsOf } from '../config/auth.js';
import { CLIENTS, type Credential, type Local, nameInClients, type Remote } from '../config/clients.js';
import { configMistake } from '../config/parse.js';
import type { Config } from '../config/schema.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { didYouMean } from '../diagnostics/suggest.js';
import { requireProfile } from '../host/profiles.js';
import { type ConfigFlags, configFor } from './config-flags.js';
import { tell } from './terminal.js';

const BIN = fileURLToPath(import.meta.resolve('#bin'));

interface ConnectFlags extends ConfigFlags {
  readonly transport?: Config['transport'];
  readonly port?: number;
}

/** Advice goes to stderr, so the output can be saved as it is. */
export async function connect(which: string, flags: ConnectFlags, output: Writable): Promise<number> {
  const client = CLIENTS.get(which);
  if (!client) {
    const names = [...CLIENTS.keys()];
    throw badSetup(
      'usage',
      `There is no client "${which}".${didYouMean(which, names)} Choose from: ${names.join(', ')}.`,
    );
  }
  const written = await configFor(flags);
  const { transport = written.transport, port = written.http.port } = flags;
  const config = { ...written, transport, http: { ...written.http, port } };
  const sources = sourceFlags(config, flags);
  requireProfile(Object.keys(config.profiles ?? {}), config);
  const name = [nameInClients(config.name), config.profile].filter(Boolean).join('-');

  const notes = [`Add this to ${client.settings}.`];
  if (config.transport === 'http' && client.remote) {
    const server = remote(config);
    output.write(`${client.remote(name, server)}\n`);
    const words = [
      ...sources.map((word, index) => (index % 2 ? `"${word}"` : word)),
      ...(flags.transport ? ['--transport', transport] : []),
      ...(flags.port ? ['--port', port] : []),
    ];
    notes.push(`The client does not start the server. Run: ${['flowforge-mcp serve', ...words].join(' ')}`);
    if (server.credential && !client.asksForSecrets)
      notes.push(`Set ${server.credential.variable} in the client's environment.`);
  } else {
    output.write(`${client.local(name, local(written, sources))}\n`);
    if (config.transport === 'http') notes.push('That file takes no URL, so this entry serves over stdio.');
    if (sources.length === 0)
      notes.push('No config was found, so it serves the built-in FlowForge plugin alone.');
    if (/[\\/]_npx[\\/]/.test(BIN))
      notes.push(
        "This copy is in npx's cache, which may be cleared. Install it in the project and run this again.",
      );
    const readers = config.mount ? 'the config, a mounted file or a plugin' : 'the config or a plugin';
    notes.push(`If ${readers} reads environment variables, add them to the entry under "env".`);
  }
  if (config.mount?.length)
    notes.push(
      'If this client reads a mounted file itself, it gets those servers twice: move them to another file, and mount that.',
    );
  tell(notes.join('\n'));
  return 0;
}

// The paths are absolute, because a client has its own working folder and often lacks the shell's PATH.
function local({ transport, profile }: Config, sources: readonly string[]): Local {
  const flags = [
    ...(transport === 'http' ? ['--transport', 'stdio'] : []),
    ...(profile ? ['--profile', profile] : []),
  ];
  return { command: process.execPath, args: [BIN, 'serve', ...sources, ...flags] };
}

/** The flags, each with its value, that make `serve` find the same things from any folder. */
function sourceFlags({ file, apis }: Config, { mount = [], openapi, baseUrl }: ConfigFlags): string[] {
  return [
    ...(file ? ['--config', file] : []),
    ...mount.flatMap((path) => ['--mount', resolve(path)]),
    ...(openapi ? ['--openapi', String(apis?.api?.spec)] : []),
    ...(baseUrl ? ['--base-url', baseUrl] : []),
  ];
}

function remote(config: Config): Remote {
  const { publicUrl, port } = config.http;
  if (!publicUrl && port === 0)
    throw configMistake(
      config,
      'port-not-fixed',
      'http.port is 0, so the address changes at every start. Choose a port.',
    );
  const url = publicEndpoint(config.http, listenOrigin(config.http));
  return { url: config.profile ? profileUrl(url, config.profile) : url, credential: credentialOf(config) };
}

// With OAuth the client signs in by itself.
function credentialOf(config: Config): Credential | undefined {
  const methods = methodsOf(config.auth);
  const [auth] = methods.some(letsClientsSignIn) ? [] : methods;
  if (auth?.type === 'jwt') return { variable: 'FLOWFORGE_MCP_TOKEN' };
  if (!auth || !('header' in auth)) return undefined;
  return {
    variable: 'FLOWFORGE_MCP_KEY',
    header: /^authorization$/i.test(auth.header) ? undefined : auth.header,
  };
}
