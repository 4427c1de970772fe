import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Client, ERAS, wireTo } from './client/client.js';
import { pathOf, ServerProcess } from './launch.js';
import { count, figure, megabytes, table } from './report/markdown.js';
import { ACTIONS } from './soak/actions.js';
import { CONVERSATIONS, Partner } from './soak/conversations.js';
import { AUTH, bearer } from './soak/tokens.js';

const CLIENTS_AN_ERA = 6;
const PAUSE_MS = 40;
const PLAIN_CALL_SHARE = 0.5;
const PATIENCE_MS = 15_000;
const MOST_GROWTH = 0.1;
const MOST_FAILURES = 20;
const TOKENS_REMEMBERED = 10_000;

const { values } = parseArgs({ options: { minutes: { type: 'string', default: '10' } } });
const minutes = Number(values.minutes);
if (!(Number.isFinite(minutes) && minutes > 0)) {
  console.error('Usage: npm run soak -- [--minutes 10]');
  process.exit(2);
}

const config = { plugins: [pathOf('servers/plugin.js'), pathOf('soak/plugin.js')] };
const http = new ServerProcess({
  server: 'host',
  // Short, so that abandoned sessions already expire as fast as they come when the heap is first read.
  config: { ...config, auth: AUTH, http: { sse: true }, limits: { sessionIdleMs: 10_000 } },
});
const stdio = () => new ServerProcess({ server: 'host', transport: 'stdio', config });
const servers = { HTTP: http, 'stdio 2025': stdio(), 'stdio 2026': stdio() };
const wire = await wireTo(http);

// The host's cache of tokens is filled first, or its filling would look like a leak.
async function signIn(callers) {
  for (let left = callers; left > 0; left--)
    await new Client(wire, '2026', await bearer()).request('resources/list');
}
await Promise.all(Array.from({ length: 10 }, () => signIn(TOKENS_REMEMBERED / 10)));

async function plainActor(era) {
  const client = await http.watch(PATIENCE_MS, new Client(wire, era, await bearer()).open());
  return { kind: `HTTP ${era}`, server: http, client, actions: ACTIONS[era] };
}

async function talkingActor(transport, era) {
  const kind = `${transport} ${era}`;
  const server = servers[kind] ?? http;
  const client = await server.watch(PATIENCE_MS, new Partner(server, transport, era).open());
  return { kind, server, client, actions: CONVERSATIONS[transport] };
}

const actors = await Promise.all([
  ...ERAS.flatMap((era) => Array.from({ length: CLIENTS_AN_ERA }, () => plainActor(era))),
  ...ERAS.flatMap((era) => [talkingActor('HTTP', era), talkingActor('stdio', era)]),
  talkingActor('HTTP+SSE', '2025'),
]);

const done = new Map();
const failures = [];

async function keepActing({ kind, server, client, actions }, until) {
  const names = Object.keys(actions);
  while (performance.now() < until && failures.length < MOST_FAILURES) {
    const name = Math.random() < PLAIN_CALL_SHARE ? 'call' : names[Math.floor(Math.random() * names.length)];
    const label = `${kind}: ${name}`;
    done.set(label, (done.get(label) ?? 0) + 1);
    await server.watch(PATIENCE_MS, actions[name](client)).catch(({ message }) => {
      failures.push(label);
      console.error(`${label}: ${message}`);
    });
    await sleep(PAUSE_MS);
  }
}

function byServer(texts) {
  return Object.keys(servers)
    .map((name, index) => `${name} ${texts[index]}`)
    .join(', ');
}

// The heap is read each minute; a short soak is cut into three parts.
const parts = Math.max(3, Math.round(minutes));
const heaps = [];
for (let part = 1; part <= parts && failures.length < MOST_FAILURES; part++) {
  const until = performance.now() + (minutes * 60_000) / parts;
  await Promise.all(actors.map((actor) => keepActing(actor, until)));
  const read = await Promise.all(Object.values(servers).map((server) => server.ask('collect')));
  heaps.push(read.map(({ heapUsed }) => heapUsed));
  const sizes = read.map(({ heapUsed, rss }) => `${megabytes(heapUsed)} MB (RSS ${megabytes(rss)})`);
  console.log(`Minute ${figure((part * minutes) / parts)}, heap: ${byServer(sizes)}`);
}
const strays = Object.values(servers).flatMap(
  (server) => server.log().match(/^.*an error was thrown outside any call.*$/gm) ?? [],
);
for (const line of strays.slice(0, MOST_FAILURES)) console.error(line);
wire.rest();
await Promise.all(actors.map(({ client }) => client.client?.close()));
await Promise.all(Object.values(servers).map((server) => server.stop()));

const rows = [...done.keys()]
  .sort()
  .map((label) => [label, count(done.get(label)), failures.filter((failed) => failed === label).length]);
const growths = heaps.at(-1).map((heap, index) => heap / heaps[0][index] - 1);
const hasPassed = failures.length === 0 && strays.length === 0 && Math.max(...growths) <= MOST_GROWTH;
console.log(`\n${table('Soak', ['Action', 'Times', 'Wrong or lost'], rows)}`);
console.log(
  `${hasPassed ? 'Passed' : 'Failed'}: ${failures.length} wrong or lost answers, ${strays.length} uncaught errors, ` +
    `and the heap changed: ${byServer(growths.map((growth) => `${figure(growth * 100)}%`))} (it may grow by ${MOST_GROWTH * 100}%).`,
);
process.exitCode = hasPassed ? 0 : 1;
