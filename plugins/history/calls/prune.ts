// Deletes what is too old, or beyond the size limit, a few hundred rows at a time.
import type { Tables } from 'flowforge-mcp';
import { releaseLabels } from './labels.js';
import {
  BLOCK_LINES,
  type CallDb,
  POOLS,
  type Pool,
  type Schema,
  type Sql,
  type State,
  stateOf,
} from './schema.js';
import { chunks, isIn, tuples } from './sql.js';
import { changeTotals } from './totals.js';
import { changeTraffic } from './traffic.js';

export const DAY_MS = 86_400_000;
export const STEP_LINES = 500;
const STEP_PAYLOAD_BYTES = 2 * 1024 * 1024;
/** How many unknown names that clients have asked for are kept, with their lines. */
export const MAX_ASKED_NAMES = 10_000;
/** Each has a share of `maxBytes` to itself. */
const SHARES = { calls: 0.6, payloads: 0.3, refusals: 0.1 };

export interface Retention {
  readonly days: number;
  readonly maxBytes: number;
}

/** The time of the oldest line that is kept. */
export function oldestKept(days: number): number {
  return Math.max(0, Math.ceil(Date.now() - days * DAY_MS));
}

export function isTooLarge(state: State, retention: Retention): boolean {
  return (['calls', 'refusals', 'payloads'] as const).some((part) => excess(state, retention, part) > 0);
}

/** Gives whether there may be more to do. It looks before it writes, so that it creates and locks nothing in vain. */
export async function pruneStep(tables: Tables<Schema>, retention: Retention): Promise<boolean> {
  const isDue = await tables.read(
    async (db, sql) =>
      isTooLarge(await stateOf(db), retention) || (await linesToDelete(db, sql, retention)).length > 0,
  );
  if (!isDue) return false;
  return tables.write(async (db, sql) => {
    const state = await stateOf(db);
    const seqs = await deleteLines(db, sql, state, await linesToDelete(db, sql, retention));
    const over = Math.min(excess(state, retention, 'payloads'), STEP_PAYLOAD_BYTES);
    const payloads =
      over > 0 ? await deletePayloads(db, sql, state, await oldestPayloads(db, sql), over) : [];
    await deleteLeftovers(db, retention);
    await db.updateTable('state').set(state).execute();
    return seqs.length + payloads.length > 0;
  });
}

function excess(state: State, { maxBytes }: Retention, part: keyof typeof SHARES): number {
  return state[part] - maxBytes * SHARES[part];
}

async function linesToDelete(db: CallDb, sql: Sql, retention: Retention): Promise<number[]> {
  const [state, since] = [await stateOf(db), oldestKept(retention.days)];
  const seqs: number[] = [];
  for (const pool of Object.keys(POOLS) as Pool[]) {
    let over = excess(state, retention, pool);
    const oldest = db
      .selectFrom('lines')
      .select(['seq', 'time', 'bytes'])
      .where('pool', '=', POOLS[pool])
      .$if(over <= 0, (query) => query.where('time', '<', since))
      .orderBy('time')
      .orderBy('seq')
      .limit(STEP_LINES);
    const lines = await tuples<[number, number, number]>(
      sql,
      db.selectFrom(oldest.as('it')),
      'time, seq, bytes',
    );
    for (const [time, seq, bytes] of lines.sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
      if (time >= since && over <= 0) break;
      seqs.push(seq);
      over -= bytes;
    }
  }
  return [...seqs, ...(await linesOfSpareNames(db, sql))];
}

/** The lines of the made-up names that were asked for longest ago. */
async function linesOfSpareNames(db: CallDb, sql: Sql): Promise<number[]> {
  const asked = db.selectFrom('labels').where('kind', '=', 'asked');
  const { count } = await asked.select(sql<number>`count(*)`.as('count')).executeTakeFirstOrThrow();
  if (count <= MAX_ASKED_NAMES) return [];
  const spare = asked.select('id').orderBy('last').orderBy('id');
  const lines = db
    .selectFrom('lines')
    .select('seq')
    .where('name', 'in', spare.limit(Math.min(count - MAX_ASKED_NAMES, STEP_LINES)))
    .limit(STEP_LINES);
  return (await tuples<[number]>(sql, db.selectFrom(lines.as('it')), 'seq')).flat();
}

async function oldestPayloads(db: CallDb, sql: Sql): Promise<number[]> {
  const oldest = db.selectFrom('payloads').select('seq').orderBy('seq').limit(STEP_LINES);
  return (await tuples<[number]>(sql, db.selectFrom(oldest.as('it')), 'seq')).flat().sort((a, b) => a - b);
}

/** Deletes the payloads of these lines in turn, until `most` bytes are gone. Gives the lines that it got through. */
async function deletePayloads(
  db: CallDb,
  sql: Sql,
  state: State,
  seqs: number[],
  most: number,
): Promise<number[]> {
  const stored = db.selectFrom('payloads').where(isIn(sql, 'seq', seqs));
  const sizes = new Map(await tuples<[number, number]>(sql, stored, 'seq, bytes'));
  const target = state.payloads - most;
  const done: number[] = [];
  for (const seq of new Set(seqs)) {
    if (state.payloads <= target) break;
    state.payloads -= sizes.get(seq) ?? 0;
    done.push(seq);
  }
  await db
    .deleteFrom('payloads')
    .where(isIn(sql, 'seq', done))
    .execute();
  return done;
}

/** Gives those that it deleted, which are fewer if their payloads are large. */
async function deleteLines(db: CallDb, sql: Sql, state: State, wanted: number[]): Promise<number[]> {
  const seqs = await deletePayloads(db, sql, state, wanted, STEP_PAYLOAD_BYTES);
  const lines = [];
  for (const some of chunks(seqs))
    lines.push(
      ...(await db
        .deleteFrom('lines')
        .where('seq', 'in', some)
        .returning(['seq', 'time', 'pool', 'name', 'caller', 'status', 'counts', 'micros', 'chars', 'bytes'])
        .execute()),
    );
  for (const { pool, bytes } of lines) state[pool === POOLS.calls ? 'calls' : 'refusals'] -= bytes;
  await releaseLabels(db, sql, lines);
  await changeTotals(db, sql, lines, -1);
  await changeTraffic(db, sql, lines, -1);
  return seqs;
}

async function deleteLeftovers(db: CallDb, { days }: Retention): Promise<void> {
  const first = await db.selectFrom('lines').select('seq').orderBy('seq').limit(1).executeTakeFirst();
  const firstBlock = Math.floor((first?.seq ?? Number.MAX_SAFE_INTEGER) / BLOCK_LINES);
  await db.deleteFrom('blocks').where('block', '<', firstBlock).execute();
  await db.deleteFrom('gaps').where('last', '<', oldestKept(days)).execute();
  await db
    .deleteFrom('writers')
    .where('time', '<', oldestKept(Math.max(days, 7)))
    .execute();
}
