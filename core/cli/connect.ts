import type { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { endpointUrl } from '../config/address.js';
import { configMistake } from '../config/parse.js';
import { readConfig } from '../config/read.js';
import type { Config } from '../config/schema.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { didYouMean } from '../diagnostics/suggest.js';
import { CLIENTS, type Credential, type Local, type Remote } from './clients.js';
import { tell } from './terminal.js';

const BIN = fileURLToPath(import.meta.resolve('#bin'));

/** Prints the entry that a client's settings need. Advice goes to stderr, so the output can be saved as it is. */
export async function connect(which: string, flags: { config?: string }, output: Writable): Promise<number> {
  const client = CLIENTS.get(which);
  if (!client) {
    const names = [...CLIENTS.keys()];
    throw badSetup(
      'usage',
      `There is no client "${which}".${didYouMean(which, names)} Choose from: ${names.join(', ')}.`,
    );
  }
  const config = await readConfig(flags.config);
  // Clients put this name into the names of tools.
  const name = config.name.match(/[\w-]+/g)?.join('-') ?? 'flowforge';

  const notes = [`Add this to ${client.settings}.`];
  if (config.transport === 'http' && client.remote) {
    const server = remote(config);
    output.write(`${client.remote(name, server)}\n`);
    const flag = config.file ? ` --config "${config.file}"` : '';
    notes.push(`The client does not start the server. Run: flowforge-mcp serve${flag}`);
    if (server.credential && !client.asksForSecrets)
      notes.push(`Set ${server.credential.variable} in the client's environment.`);
  } else {
    output.write(`${client.local(name, local(config))}\n`);
    if (config.transport === 'http') notes.push('That file takes no URL, so this entry serves over stdio.');
    if (!config.file) notes.push('No config was found, so it serves the built-in FlowForge plugin alone.');
    if (/[\\/]_npx[\\/]/.test(BIN))
      notes.push(
        "This copy is in npx's cache, which may be cleared. Install it in the project and run this again.",
      );
    notes.push('If the config or a plugin reads environment variables, add them to the entry under "env".');
  }
  tell(notes.join('\n'));
  return 0;
}

// Absolute, because a client has its own working folder and often lacks the shell's PATH.
function local({ file, transport }: Config): Local {
  const flags = [
    ...(file ? ['--config', file] : []),
    ...(transport === 'http' ? ['--transport', 'stdio'] : []),
  ];
  return { command: process.execPath, args: [BIN, 'serve', ...flags] };
}

function remote(config: Config): Remote {
  const { publicUrl, host, port, path, tls } = config.http;
  if (!publicUrl && port === 0)
    throw configMistake(
      config,
      'port-not-fixed',
      'http.port is 0, so the address changes at every start. Choose a port.',
    );
  const address = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host.replace(/^[^[]*:.*/, '[$&]');
  const base = publicUrl ?? `${tls ? 'https' : 'http'}://${address}:${port}`;
  return { url: endpointUrl(base, path), credential: credentialOf(config) };
}

// With OAuth the client signs in by itself.
function credentialOf({ auth }: Config): Credential | undefined {
  if (auth?.type === 'jwt') return { variable: 'FLOWFORGE_MCP_TOKEN' };
  if (auth?.type !== 'api-key') return undefined;
  return {
    variable: 'FLOWFORGE_MCP_KEY',
    header: /^authorization$/i.test(auth.header) ? undefined : auth.header,
  };
}
