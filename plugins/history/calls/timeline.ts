// Calls, failures and latency over time, to the minute.
import type { CallDb, Sql } from './schema.js';
import { tuples } from './sql.js';
import { type Counters, Histogram, HOUR_MS, MINUTE_MS } from './traffic.js';
import type { Timeline } from './types.js';

const MOST_POINTS = 100;
const STEPS_MS = [
  ...[1, 2, 5, 10, 15, 30].map((minutes) => minutes * MINUTE_MS),
  ...[1, 2, 3, 4, 6, 8, 12].map((hours) => hours * HOUR_MS),
];

/** The points start at `since`, and count nothing from before `oldest`. */
export async function trafficSince(
  db: CallDb,
  sql: Sql,
  since: number,
  oldest: number,
): Promise<Omit<Timeline, 'gaps'>> {
  const now = Date.now();
  const least = (now - since) / MOST_POINTS;
  const stepMs = STEPS_MS.find((step) => step >= least) ?? Math.ceil(least / (24 * HOUR_MS)) * 24 * HOUR_MS;
  const floor = (time: number, step: number) => time - (time % step);
  const start = floor(Math.min(since, now), stepMs);
  const points = Array.from({ length: Math.floor((now - start) / stepMs) + 1 }, () => new Histogram());
  const total = new Histogram();

  const from = floor(Math.max(since, oldest), MINUTE_MS);
  const end = start + points.length * stepMs;
  const firstHour = stepMs < HOUR_MS ? end : floor(from + HOUR_MS - 1, HOUR_MS);
  for (const [step, first, last] of [
    [MINUTE_MS, from, Math.min(firstHour, end)],
    [HOUR_MS, firstHour, end],
  ] as const) {
    const query = db
      .selectFrom('traffic')
      .where('step', '=', step)
      .where('time', '>=', first)
      .where('time', '<', last);
    for (const [time, counters] of await tuples<[number, Counters]>(sql, query, 'time, json')) {
      points[Math.floor((time - start) / stepMs)]?.add(counters);
      total.add(counters);
    }
  }
  return {
    stepMs,
    points: points.map((point, at) => ({ time: start + at * stepMs, ...point.summary() })),
    total: total.summary(),
  };
}
