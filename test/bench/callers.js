// What each caller's own connection to a mounted server costs. It reads /proc, so it needs Linux. See docs/performance.md.
// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are the config's placeholders
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { SignJWT } from 'jose';
import { pathOf, ServerProcess } from './launch.js';
import { figure, megabytes, table } from './report/markdown.js';
import { median } from './statistics.js';

const PEOPLE = 300;
const PROCESSES = 20;
const MODERN = '2026-07-28';
const AUTH = {
  type: 'jwt',
  secret: 'a-signing-secret-of-32-bytes-or-more',
  audience: 'https://example.com/mcp',
};
const MEMORY_SERVER = pathOf('../../node_modules/@modelcontextprotocol/server-memory/dist/index.js');

const folder = mkdtempSync(join(tmpdir(), 'flowforge-callers-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));

/** A host that mounts this entry. `call` is one person's call, and says whether it ran. */
async function mount(entry, name, args) {
  const limits = { joinMs: 60_000, loadMs: 60_000 };
  const config = { plugins: [], auth: AUTH, store: ':memory:', limits, mcpServers: { up: entry } };
  const host = new ServerProcess({ server: 'host', config });
  const url = `http://127.0.0.1:${await host.watch(90_000, host.port)}/mcp`;
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': MODERN,
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const call = async (person) => {
    const token = await new SignJWT({ sub: `person-${person}`, aud: AUTH.audience })
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime('1h')
      .sign(Buffer.from(AUTH.secret));
    const response = await fetch(url, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${token}`,
        accept: 'application/json, text/event-stream',
        'content-type': 'application/json',
        'mcp-protocol-version': MODERN,
        'mcp-method': 'tools/call',
        'mcp-name': name,
      },
      body: JSON.stringify({
        jsonrpc: '2.0',
        id: 1,
        method: 'tools/call',
        params: { name, arguments: args, _meta },
      }),
    });
    const answer = await response.text();
    if (answer.includes('(maxCallers)')) return false;
    if (!answer.includes('"content"') || answer.includes('"isError":true')) throw new Error(answer);
    return true;
  };
  return { host, call };
}

function read(file) {
  try {
    return readFileSync(file, 'utf8');
  } catch {
    // The process has just ended.
    return '';
  }
}

/** The ids of the host's children whose command line has this text. */
function childrenOf({ child: { pid } }, text) {
  const all = read(`/proc/${pid}/task/${pid}/children`).split(' ').filter(Boolean);
  return all.filter((id) => read(`/proc/${id}/cmdline`).includes(text));
}

function memoryOf(pids, field) {
  const bytes = (pid) => 1024 * RegExp(`^${field}: +(\\d+)`, 'm').exec(read(`/proc/${pid}/smaps_rollup`))[1];
  return megabytes(median(pids.map(bytes)));
}

/** The host's growth for each further connection, after one caller has warmed it up. */
async function growth({ host, call }, connections) {
  for (let round = 0; round < 500; round++) await call(0);
  const before = await host.ask('collect');
  for (let person = 1; person < connections; person++) await call(person);
  const after = await host.ask('collect');
  return ['heapUsed', 'rss'].map((key) => figure((after[key] - before[key]) / (connections - 1) / 1000));
}

const command = { command: process.execPath, args: [MEMORY_SERVER] };
const env = { MEMORY_FILE_PATH: join(folder, '${caller:id}.jsonl') };
const stdio = await mount({ ...command, env, idleMs: 3_600_000 }, 'up_read_graph', {});
const rows = [['stdio, server-memory', PROCESSES, ...(await growth(stdio, PROCESSES))]];
for (const text of [MEMORY_SERVER, 'kill -TERM'])
  rows[0].push(['Rss', 'Pss'].map((field) => memoryOf(childrenOf(stdio.host, text), field)).join(', '));

const running = () => childrenOf(stdio.host, MEMORY_SERVER).length;
const forListing = running() - PROCESSES;
let most = 0;
const watch = setInterval(() => {
  most = Math.max(most, running() - forListing);
}, 20);
const started = performance.now();
const burst = await Promise.all(
  Array.from({ length: PEOPLE }, (_, person) => stdio.call(PROCESSES + person)),
);
const seconds = (performance.now() - started) / 1000;
clearInterval(watch);
await stdio.host.stop();

const upstream = new ServerProcess({ server: 'everything' });
const url = `http://127.0.0.1:${await upstream.watch(60_000, upstream.port)}/mcp`;
const headers = { 'X-User': '${caller:id}' };
const http = await mount({ url, headers, idleMs: 3_600_000 }, 'up_echo', { message: 'hello' });
rows.push(['Streamable HTTP, server-everything', PEOPLE, ...(await growth(http, PEOPLE))]);
await Promise.all([http.host.stop(), upstream.stop()]);

const head = [
  'Server',
  'Connections',
  'Host heap kB',
  'Host RSS kB',
  'Child RSS, PSS MB',
  'Watchdog RSS, PSS MB',
];
console.log(table('For each connection', head, rows));
console.log(
  `${PEOPLE} first calls at once to the command: ${burst.filter(Boolean).length} ran in ${figure(seconds)} s, ` +
    `and the rest were refused. Callers had at most ${most} processes, and ${forListing} more read the lists.`,
);
