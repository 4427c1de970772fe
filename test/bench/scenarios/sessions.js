import { setTimeout as sleep } from 'node:timers/promises';
import { Client } from '../client/client.js';
import { Entrant } from '../entrant.js';
import { count, figure, megabytes, table } from '../report/markdown.js';

const SESSIONS = 10_000;
const MOST_BYTES = 200e6;
// Compiled code and grown tables stay on the heap, so not quite all of the growth can go.
const LEAST_RECLAIMED = 0.9;
// The host looks for expired sessions this often.
const SWEEP_MS = 10_000;

export const sessions = {
  id: 'sessions',
  async run({ seconds }) {
    // Long enough to open them all before the first expires.
    const idleMs = Math.round(18_000 * Math.max(1, seconds));
    const host = new Entrant({ server: 'host', config: { limits: { sessionIdleMs: idleMs } } });
    let memory;
    await host.attempt(async () => {
      memory = await measure(host, idleMs);
    });
    await host.stop();
    return outcomeOf(memory, host.failure);
  },
};

async function measure(host, idleMs) {
  await host.start('2025');
  const { server, client: first } = host;
  const statusOf = async (client) => (await server.watch(10_000, client.send(client.message('ping')))).status;
  const idle = await server.ask('collect');

  let opened = 1;
  let last;
  const openMore = async () => {
    while (opened++ < SESSIONS) last = await new Client(first.wire, '2025').open();
  };
  await server.watch(idleMs, Promise.all(Array.from({ length: 16 }, openMore))).catch((error) => {
    throw new Error(`${error.message}, while opening sessions; on a slow machine, raise --seconds`);
  });
  first.wire.rest();
  const full = await server.ask('collect');
  if ((await statusOf(first)) !== 200)
    throw new Error('the oldest session was gone too soon; raise --seconds');

  // No session is named meanwhile: the host has to reclaim them unprompted.
  await sleep(idleMs + SWEEP_MS + 500);
  const after = await server.ask('collect');
  first.wire.rest();
  return { idle, full, after, areGone: (await statusOf(first)) === 404 && (await statusOf(last)) === 404 };
}

function outcomeOf(memory, failure) {
  const title = `${count(SESSIONS)} idle 2025 sessions`;
  const size = { work: title, goal: `Under ${MOST_BYTES / 1e6} MB above the idle host` };
  const expiry = {
    work: `${title}, expired`,
    goal: `At least ${LEAST_RECLAIMED * 100}% of their heap is reclaimed`,
  };
  const rows = [{ server: 'host', failure }];
  if (failure) return { rows, tables: [table(title, ['Failure'], [[failure]])], targets: [size, expiry] };

  const { idle, full, after, areGone } = memory;
  const growth = full.rss - idle.rss;
  const reclaimed = (full.heapUsed - after.heapUsed) / (full.heapUsed - idle.heapUsed);
  const lines = Object.entries({
    Idle: idle,
    'With the sessions': full,
    'Once they have expired': after,
  }).map(([moment, { rss, heapUsed }]) => [moment, megabytes(rss), megabytes(heapUsed)]);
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
