// The sums behind the timeline: for each minute and each hour, the failures and a histogram of the calls' durations.
import { type CallDb, COUNTS, type Sql } from './schema.js';
import { chunks, isIn, tuples } from './sql.js';
import type { Counted } from './totals.js';
import type { Traffic } from './types.js';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 3_600_000;
/** So the middle of a bin is within 5% of any duration in it. */
const BINS_PER_DOUBLING = 8;

/** As stored: the failures, and then a bin and its calls in turn. */
export type Counters = number[];

export class Histogram {
  calls = 0;
  private failures = 0;
  private readonly bins: number[] = [];

  add(counters: Counters): void {
    this.failures += counters[0] ?? 0;
    for (let at = 1; at < counters.length; at += 2) {
      const [bin, calls] = [counters[at] as number, counters[at + 1] as number];
      this.bins[bin] = (this.bins[bin] ?? 0) + calls;
      this.calls += calls;
    }
  }

  toJSON(): Counters {
    return [this.failures, ...this.bins.flatMap((calls, bin) => (calls ? [bin, calls] : []))];
  }

  summary(): Traffic {
    return {
      calls: this.calls,
      failures: this.failures,
      p50Ms: this.quantile(0.5),
      p95Ms: this.quantile(0.95),
    };
  }

  private quantile(share: number): number | null {
    let seen = 0;
    for (const [bin, calls = 0] of this.bins.entries()) {
      seen += calls;
      if (seen > 0 && seen >= share * this.calls)
        return Math.round(2 ** (bin / BINS_PER_DOUBLING) / 10) / 100;
    }
    return null;
  }
}

/** Adds lines, or with `sign` -1 takes them off. Call it in the transaction that writes or deletes them. */
export async function changeTraffic(
  db: CallDb,
  sql: Sql,
  lines: readonly Counted[],
  sign: 1 | -1,
): Promise<void> {
  for (const step of [MINUTE_MS, HOUR_MS]) {
    const changes = new Map<number, Histogram>();
    for (const { time, counts, micros } of lines) {
      if (counts === COUNTS.not) continue;
      const start = time - (time % step);
      const bin = Math.round(Math.log2(Math.max(micros, 1)) * BINS_PER_DOUBLING);
      if (!changes.has(start)) changes.set(start, new Histogram());
      changes.get(start)?.add([counts === COUNTS.failure ? sign : 0, bin, sign]);
    }
    for (const some of chunks([...changes])) {
      const starts = some.map(([start]) => start);
      const times = isIn(sql, 'time', starts);
      const stored = db.selectFrom('traffic').where('step', '=', step).where(times);
      for (const [time, counters] of await tuples<[number, Counters]>(sql, stored, 'time, json'))
        changes.get(time)?.add(counters);
      await db.deleteFrom('traffic').where('step', '=', step).where(times).execute();
      const rows = some.flatMap(([time, sums]) =>
        sums.calls > 0 ? { step, time, json: JSON.stringify(sums) } : [],
      );
      if (rows.length > 0) await db.insertInto('traffic').values(rows).execute();
    }
  }
}
