import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Client, ERAS, wireTo } from './client/client.js';
import { pathOf, ServerProcess } from './launch.js';
import { count, figure, megabytes, table } from './report/markdown.js';
import { ACTIONS } from './soak/actions.js';

const CLIENTS_AN_ERA = 6;
const PAUSE_MS = 40;
const PLAIN_CALL_SHARE = 0.5;
const PATIENCE_MS = 15_000;
const MOST_GROWTH = 0.1;
const MOST_FAILURES = 20;

const { values } = parseArgs({ options: { minutes: { type: 'string', default: '10' } } });
const minutes = Number(values.minutes);
if (!(Number.isFinite(minutes) && minutes > 0)) {
  console.error('Usage: npm run soak -- [--minutes 10]');
  process.exit(2);
}

const server = new ServerProcess({
  server: 'host',
  config: {
    plugins: [pathOf('servers/plugin.js'), pathOf('soak/plugin.js')],
    // Short, so that abandoned sessions already expire as fast as they come when the heap is first read.
    limits: { sessionIdleMs: 10_000 },
  },
});
const wire = await wireTo(server);
const opening = ERAS.flatMap((era) =>
  Array.from({ length: CLIENTS_AN_ERA }, () => new Client(wire, era).open()),
);
const clients = await server.watch(PATIENCE_MS, Promise.all(opening));

const done = new Map();
const failures = [];

async function keepActing(client, until) {
  const actions = ACTIONS[client.era];
  const names = Object.keys(actions);
  while (performance.now() < until && failures.length < MOST_FAILURES) {
    const name = Math.random() < PLAIN_CALL_SHARE ? 'call' : names[Math.floor(Math.random() * names.length)];
    const label = `${client.era} ${name}`;
    done.set(label, (done.get(label) ?? 0) + 1);
    await server.watch(PATIENCE_MS, actions[name](client)).catch(({ message }) => {
      failures.push(label);
      console.error(`${label}: ${message}`);
    });
    await sleep(PAUSE_MS);
  }
}

// The heap is read each minute; a short soak is cut into three parts.
const parts = Math.max(3, Math.round(minutes));
const heaps = [];
for (let part = 1; part <= parts && failures.length < MOST_FAILURES; part++) {
  const until = performance.now() + (minutes * 60_000) / parts;
  await Promise.all(clients.map((client) => keepActing(client, until)));
  const { heapUsed, rss } = await server.ask('collect');
  heaps.push(heapUsed);
  console.log(
    `Minute ${figure((part * minutes) / parts)}: heap ${megabytes(heapUsed)} MB, RSS ${megabytes(rss)} MB`,
  );
}
const strays = server.log().match(/^.*an error was thrown outside any call.*$/gm) ?? [];
for (const line of strays.slice(0, MOST_FAILURES)) console.error(line);
wire.rest();
await server.stop();

const rows = [...done.keys()]
  .sort()
  .map((label) => [label, count(done.get(label)), failures.filter((failed) => failed === label).length]);
const growth = heaps.at(-1) / heaps[0] - 1;
const hasPassed = failures.length === 0 && strays.length === 0 && growth <= MOST_GROWTH;
console.log(`\n${table('Soak', ['Action', 'Times', 'Wrong or lost'], rows)}`);
console.log(
  `${hasPassed ? 'Passed' : 'Failed'}: ${failures.length} wrong or lost answers, ${strays.length} uncaught errors, ` +
    `and the heap changed by ${figure(growth * 100)}% (it may grow by ${MOST_GROWTH * 100}%).`,
);
process.exitCode = hasPassed ? 0 : 1;
