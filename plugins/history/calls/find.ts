// Finds the lines that meet some conditions, in statements that each look at a bounded number of index entries.
import type { Tables } from 'flowforge-mcp';
import type { Condition } from './conditions.js';
import { type CallDb, POOLS, SAMPLE_LINES, type Schema, type Sql } from './schema.js';
import { isIn, tuples } from './sql.js';

/** About how many entries a search looks at in its first statement, and at most in a later one. */
const FIRST_ENTRIES = 2048;
const MOST_ENTRIES = 65_536;

/** A line's place in the order of pages. */
export type Position = [time: number, seq: number];

export interface Search {
  readonly conditions: readonly Condition[];
  readonly since: number;
  /** Only lines that sort before this one. */
  readonly before: Position;
  /** Only lines up to this `seq`, so that one that commits meanwhile does not shift the pages. */
  readonly head: number;
  readonly limit: number;
}

/** Newest first. Each transaction covers a longer time than the one before, and others may run in between. */
export async function findOlder(tables: Tables<Schema>, search: Search): Promise<Position[]> {
  const [rarest] = search.conditions;
  if (!rarest) return tables.read((db, sql) => newest(db, sql, search));
  if (search.conditions.some(({ values }) => values.length === 0)) return [];
  const found: Position[] = [];
  let { before } = search;
  for (let entries = FIRST_ENTRIES; ; entries = Math.min(entries * 4, MOST_ENTRIES)) {
    const since = await tables.read(async (db, sql) => {
      const since = Math.max(search.since, await timeBefore(db, sql, before[0], entries / rarest.share));
      const part = { ...search, since, before, limit: search.limit - found.length };
      found.push(...(await matching(db, sql, part)));
      return since;
    });
    if (found.length >= search.limit || since === search.since) return found;
    before = [since, 0];
  }
}

/** The lines that were written after the one numbered `after`, in that order, and the last that it looked at. */
export async function findNewer(
  db: CallDb,
  sql: Sql,
  { conditions, since, before, head, limit }: Search,
  after: number,
): Promise<{ seqs: number[]; reached: number }> {
  const last = Math.min(head, after + MOST_ENTRIES / 4);
  let query = db.selectFrom('lines').select('seq').where('seq', '>', after).where('seq', '<=', last);
  query = query.where(sql<boolean>`time + 0 between ${since} and ${before[0] - 1}`);
  for (const { column, values } of conditions) query = query.where(isIn(sql, `${column} + 0`, values));
  const seqs = (await query.orderBy('seq').limit(limit).execute()).map(({ seq }) => seq);
  return { seqs, reached: seqs[limit - 1] ?? last };
}

function within(db: CallDb, sql: Sql, { since, before: [time, seq], head }: Search) {
  return db
    .selectFrom('lines')
    .select(['time', 'seq'])
    .where('time', '>=', since)
    .where('time', '<=', time)
    .where(sql<boolean>`seq + 0 <= ${head} and (time + 0 < ${time} or seq + 0 < ${seq})`);
}

async function newest(db: CallDb, sql: Sql, search: Search): Promise<Position[]> {
  const found: Position[] = [];
  for (const pool of Object.values(POOLS)) {
    const query = within(db, sql, search)
      .where('pool', '=', pool)
      .orderBy('time', 'desc')
      .orderBy('seq', 'desc');
    found.push(
      ...(await tuples<Position>(sql, db.selectFrom(query.limit(search.limit).as('it')), 'time, seq')),
    );
  }
  return found.sort(newestFirst).slice(0, search.limit);
}

/** `+ 0` keeps the database from using an index for that column, so it reads the one of the rarest condition. */
async function matching(db: CallDb, sql: Sql, search: Search): Promise<Position[]> {
  let query = within(db, sql, search);
  for (const [at, { column, values }] of search.conditions.entries())
    query = query.where(isIn(sql, at === 0 ? column : `${column} + 0`, values));
  query = query.orderBy(sql`time + 0`, 'desc').orderBy('seq', 'desc').limit(search.limit);
  return (await tuples<Position>(sql, db.selectFrom(query.as('it')), 'time, seq')).sort(newestFirst);
}

/** A time about this many lines before `time`, or 0 if there are fewer. */
async function timeBefore(db: CallDb, sql: Sql, time: number, lines: number): Promise<number> {
  if (!Number.isFinite(lines)) return 0;
  const sample = await db
    .selectFrom('lines')
    .select('time')
    .where(sql<boolean>`seq % ${sql.lit(SAMPLE_LINES)} = 0`)
    .where('time', '<', time)
    .orderBy('time', 'desc')
    .limit(1)
    .offset(Math.floor(lines / SAMPLE_LINES))
    .executeTakeFirst();
  return sample?.time ?? 0;
}

function newestFirst(a: Position, b: Position): number {
  return b[0] - a[0] || b[1] - a[1];
}
