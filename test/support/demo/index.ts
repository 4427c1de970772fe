// `npm run demo`: a host with the console on the FlowForge stand-in, with sample history and some live calls.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { startStandIn } from '../flowforge/index.js';
import { makeCalls } from './calls.js';

const { values } = parseArgs({
  options: { port: { type: 'string', default: '8080' }, 'no-open': { type: 'boolean' } },
});
const path = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

const { url: apiUrl, apiKey, userToken, sample } = await startStandIn({ tickMs: 500 });
const folder = mkdtempSync(join(tmpdir(), 'flowforge-demo-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
const file = join(folder, 'flowforge.config.json');
const config = {
  plugins: [
    { use: 'flowforge-mcp/flowforge', options: { apiUrl, apiKey, userToken } },
    path('sample-history.ts'),
  ],
  mcpServers: {
    memory: {
      command: process.execPath,
      args: [path('../../../node_modules/@modelcontextprotocol/server-memory/dist/index.js')],
      env: { MEMORY_FILE_PATH: join(folder, 'memory.jsonl') },
    },
  },
  policies: [{ name: 'deletes', tools: ['*_delete_*'], action: 'approve', by: 'lead' }],
  profiles: { scripts: { code: true } },
  console: true,
  history: { payloads: true },
  store: './demo.db',
  audit: { to: './audit.jsonl' },
  transport: 'http',
  http: { port: Number(values.port) },
};
writeFileSync(file, JSON.stringify(config));
const command = (...args: string[]) => [path('../../../dist/core/cli/main.js'), ...args, '--config', file];

// A lock with one description as it might have been before, so that there is a change to review.
await once(spawn(process.execPath, command('lock'), { stdio: 'ignore' }), 'exit');
const lock = join(folder, 'flowforge.lock.json');
writeFileSync(
  lock,
  readFileSync(lock, 'utf8').replace(
    'Open specific nodes in the knowledge graph',
    'Get nodes from the graph',
  ),
);

const host = spawn(process.execPath, command('serve'), { stdio: ['ignore', 'inherit', 'pipe'] });
host.on('exit', (status) => process.exit(status ?? 1));
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => host.kill());

const log: string[] = [];
process.on('exit', (status) => status && console.error(log.join('\n')));
const url = await new Promise<string>((resolve) =>
  createInterface(host.stderr).on('line', (line) => {
    if (log.length < 100) log.push(line);
    if (line.endsWith('"msg":"listening"}')) resolve(JSON.parse(line).url);
  }),
);

console.log(`MCP server: ${url}

This is a stand-in for FlowForge, not the real one: sample data in memory, and no model or worker.
The console's earlier calls are samples too. Those from now on are real calls to the stand-in.
Connect a client, and try "Why did the run for order 1042 fail? Retry it." or "Review the pending approvals."
For a new link to the console, run: npx flowforge-mcp console --config ${file}
Stop it with Ctrl-C.
`);
await makeCalls(url, sample, () => {
  spawn(process.execPath, command('console', ...(values['no-open'] ? ['--no-open'] : [])), {
    stdio: 'inherit',
  });
});
