// `flowforge-mcp` with no command: a drop-in replacement for FlowForge's earlier MCP server, with the same flags.
import type { Writable } from 'node:stream';
import { parseConfig } from '../config/parse.js';
import { badSetup } from '../diagnostics/startup-error.js';
import { didYouMean } from '../diagnostics/suggest.js';
import { serveConfig } from './serve.js';

const FLAGS = ['--server-url', '--api-key', '--transport', '--port', '--tools', '--read-only'];

/** Reads no config file: the flags become the config. */
export async function serveAsEarlier(args: readonly string[], output: Writable): Promise<number> {
  const flags = readFlags(args);
  const transport = flags.get('--transport')?.[0] ?? 'stdio';
  if (transport !== 'stdio' && transport !== 'http') {
    console.error('--transport is stdio or http.');
    return 1;
  }
  // A blank flag falls back to the variable, as in the plugin, so that the key in use also guards HTTP.
  const apiKey = flags.get('--api-key')?.[0]?.trim() || process.env.FLOWFORGE_API_KEY?.trim() || undefined;
  const isGuarded = apiKey !== undefined && transport === 'http';
  const config = parseConfig({
    name: 'FlowForge',
    plugins: [
      { use: 'flowforge-mcp/flowforge', options: { apiUrl: flags.get('--server-url')?.[0], apiKey } },
    ],
    tools: { include: flags.get('--tools'), readOnly: flags.has('--read-only') },
    lock: 'off',
    transport,
    http: { host: isGuarded ? '0.0.0.0' : '127.0.0.1', port: flags.get('--port')?.[0] ?? 3100 },
    auth: isGuarded ? { type: 'api-key', secret: apiKey, header: 'X-FlowForge-API-Key' } : undefined,
  });
  return serveConfig(config, output);
}

/** Each flag with the words after it. The earlier server ignores unknown flags, so they only cause a warning. */
function readFlags(args: readonly string[]): Map<string, string[]> {
  const flags = new Map<string, string[]>();
  let values: string[] = [];
  for (const arg of args) {
    if (!arg.startsWith('--')) {
      values.push(arg);
      continue;
    }
    const [name = '', ...inline] = arg.split('=');
    values = inline.length > 0 ? [inline.join('=')] : [];
    flags.set(name, values);
    if (name === '--config')
      throw badSetup('usage', 'Put a command before --config, as in: flowforge-mcp serve --config FILE');
    if (!FLAGS.includes(name))
      console.error(`Ignoring the unknown flag ${JSON.stringify(name)}.${didYouMean(name, FLAGS)}`);
  }
  return flags;
}
