import { join } from 'node:path';
import { WORK } from './client/work.js';
import { Entrant } from './entrant.js';
import { median } from './statistics.js';

// The compiler works by how often code has run, so a slow server needs more rounds to warm up than a fast one.
const WARM_REQUESTS = 15_000;
// Enough for calls to get there on a slow machine. Some peers' lists would take minutes.
const WARM_ROUNDS = { 'tools/call': 15, 'tools/list': 5 };

/**
 * Starts the servers, and measures each job on them in turn. Gives one table of rows for each job. A job is a
 * `method` and its load: `weight` scales the length of a round; `warmUps` and `mostRounds` cap their number.
 */
export async function contest({ id, setups, era, jobs }, options) {
  const entrants = setups
    .filter(({ server }) => options.servers.includes(server))
    .map((setup) => new Entrant(setup));
  const tables = [];
  try {
    for (const entrant of entrants) await entrant.attempt(() => entrant.start(era));
    for (const job of jobs) {
      const rows = await measure(entrants, id, job, options);
      tables.push({ method: job.method, rows });
    }
    return tables;
  } finally {
    await Promise.all(entrants.map((entrant) => entrant.stop()));
  }
}

async function measure(entrants, id, job, options) {
  const { method, weight = 1, warmUps = WARM_ROUNDS[method], mostRounds = Infinity, inFlight = 16 } = job;
  const lanes = entrants.map((entrant) => ({
    entrant,
    work: WORK[method](entrant.setup.tools),
    warmth: 0,
    rounds: [],
  }));
  const run = ({ entrant, work }) => entrant.round(work, options.seconds * weight, inFlight);
  const profiled = options.profile ? entrants.filter(({ setup }) => setup.server === 'host') : [];

  await interleave(lanes, warmUps, async (lane) => {
    if (lane.warmth < WARM_REQUESTS) lane.warmth += (await run(lane)).requests;
  });
  for (const host of profiled) await host.attempt(() => host.server.ask('startProfile'));
  await interleave(lanes, Math.min(options.rounds, mostRounds), async (lane) =>
    lane.rounds.push(await run(lane)),
  );
  for (const host of profiled) {
    const name = `${id} ${method} ${host.label}`.replace(/\W+/g, '-');
    await host.attempt(() => host.server.ask('stopProfile', join(options.profile, `${name}.cpuprofile`)));
  }
  return lanes.map(rowOf);
}

/** Each round begins with another server, so that a machine whose speed drifts favours none. */
export async function interleave(lanes, rounds, run) {
  for (let round = 0; round < rounds; round++) {
    for (let turn = 0; turn < lanes.length; turn++) {
      const lane = lanes[(round + turn) % lanes.length];
      await lane.entrant.attempt(() => run(lane));
    }
  }
}

function rowOf({ entrant: { label, setup, failure, isExcused, startMs }, warmth, rounds }) {
  const row = { label, server: setup.server };
  if (failure) return { ...row, failure, isExcused };
  const all = (figure) => rounds.map((round) => round[figure]);
  return {
    ...row,
    startMs,
    warmth,
    cpu: median(all('cpu')),
    cpuRange: [Math.min(...all('cpu')), Math.max(...all('cpu'))],
    perSecond: median(all('perSecond')),
    p99: median(all('p99')),
    rss: median(all('rss')),
    requests: all('requests').reduce((sum, count) => sum + count),
  };
}
