import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../client/client.js';
import { Entrant } from '../entrant.js';
import { count, figure, megabytes, table } from '../report/markdown.js';

const SESSIONS = 10_000;
const MOST_BYTES = 200e6;
// Compiled code and grown tables stay on the heap, so not quite all of the growth can go.
const LEAST_RECLAIMED = 0.9;
const SHORT_IDLE_MS = 3000;

// Two hosts, so that no race between opening and expiry depends on the machine's speed.
export const sessions = {
  id: 'sessions',
  async run() {
    const kept = await fill({}, 0);
    // Within one more idle time, the host's sweep has come by.
    const expired = await fill({ limits: { sessionIdleMs: SHORT_IDLE_MS } }, 2 * SHORT_IDLE_MS + 500);
    const lost = kept.statuses?.some((status) => status !== 200) ? 'a session was lost' : undefined;
    return outcomeOf(kept, expired, kept.failure ?? expired.failure ?? lost);
  },
};

/** Opens the sessions and leaves them alone for `waitMs`. Gives the memory before and after. */
async function fill(config, waitMs) {
  const host = new Entrant({ server: 'host', config });
  const found = {};
  await host.attempt(async () => {
    await host.start('2025');
    const { server, client: first } = host;
    found.before = await server.ask('collect');
    let opened = 1;
    let last;
    const openMore = async () => {
      while (opened++ < SESSIONS) last = await new Client(first.wire, '2025').open();
    };
    await server.watch(180_000, Promise.all(Array.from({ length: 16 }, openMore)));
    first.wire.rest();
    await sleep(waitMs);
    found.after = await server.ask('collect');
    const pings = [first, last].map((client) => client.send(client.message('ping')));
    found.statuses = (await server.watch(10_000, Promise.all(pings))).map(({ status }) => status);
  });
  await host.stop();
  return { ...found, failure: host.failure };
}

function outcomeOf(kept, expired, failure) {
  const title = `${count(SESSIONS)} idle 2025 sessions`;
  const size = { work: title, goal: `Under ${MOST_BYTES / 1e6} MB above the idle host` };
  const expiry = {
    work: `${title}, expired`,
    goal: `At least ${LEAST_RECLAIMED * 100}% of their heap is reclaimed`,
  };
  const rows = [{ server: 'host', failure }];
  if (failure) return { rows, tables: [table(title, ['Failure'], [[failure]])], targets: [size, expiry] };

  const growthOf = ({ before, after }, key) => after[key] - before[key];
  const growth = growthOf(kept, 'rss');
  const reclaimed = 1 - growthOf(expired, 'heapUsed') / growthOf(kept, 'heapUsed');
  const areGone = expired.statuses.every((status) => status === 404);
  const moments = {
    Idle: kept.before,
    'With the sessions': kept.after,
    'Once they have expired': expired.after,
  };
  const lines = Object.entries(moments).map(([moment, { rss, heapUsed }]) => [
    moment,
    megabytes(rss),
    megabytes(heapUsed),
  ]);
  return {
    rows,
    tables: [table(title, ['After collection', 'RSS MB', 'Heap MB'], lines)],
    targets: [
      { ...size, measured: `${megabytes(growth)} MB of RSS`, isMet: growth < MOST_BYTES },
      {
        ...expiry,
        measured: `${figure(reclaimed * 100)}%${areGone ? '' : ', but they still answer'}`,
        isMet: areGone && reclaimed >= LEAST_RECLAIMED,
      },
    ],
  };
}
