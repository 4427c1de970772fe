// Writes one batch of lines, with their labels and sums, in one transaction.
import { type Entry, requestKey } from './entry.js';
import { addGap } from './gaps.js';
import { addLabels } from './labels.js';
import type { PayloadCipher } from './payloads.js';
import { type CallDb, type LineRow, POOLS, type Schema, type Sql, type State, stateOf } from './schema.js';
import { chunks } from './sql.js';
import { changeTotals } from './totals.js';
import { changeTraffic } from './traffic.js';
import type { Gap } from './types.js';

/** What a payload's row takes beside its value. */
const ROW_BYTES = 50;
const PAYLOADS_AT_ONCE = 25;

export interface Batch {
  /** Names the recorder, which numbers its batches from 1. */
  readonly writer: string;
  readonly number: number;
  readonly entries: readonly Entry[];
  readonly gap: Gap | undefined;
}

/** Does nothing if the batch is there already. Without `cipher`, it leaves the payloads out. */
export async function append(db: CallDb, sql: Sql, batch: Batch, cipher?: PayloadCipher): Promise<State> {
  const { writer, number, entries, gap } = batch;
  const state = await stateOf(db);
  const mark = { batch: number, time: Date.now() };
  const last = await db.selectFrom('writers').select('batch').where('id', '=', writer).executeTakeFirst();
  if (last?.batch === number) return state;
  await db
    .insertInto('writers')
    .values({ id: writer, ...mark })
    .onConflict((conflict) => conflict.column('id').doUpdateSet(mark))
    .execute();

  const labelsOf = await addLabels(db, sql, state, entries);
  const lines: LineRow[] = [];
  for (const some of chunks(entries)) {
    const payloads: Schema['payloads'][] = [];
    const rows = some.map((entry): LineRow => {
      const { time, pool, counts, micros, chars, bytes, json, payload } = entry;
      const seq = ++state.seq;
      state[pool] += bytes;
      const value = payload && cipher?.encrypt(seq, payload);
      if (value) payloads.push({ seq, value, bytes: value.length + ROW_BYTES });
      const request = requestKey(entry.requestId, seq);
      const parent = entry.parent === undefined ? null : requestKey(entry.parent, seq);
      const { name, caller, status } = labelsOf(entry);
      return {
        seq,
        time,
        pool: POOLS[pool],
        name,
        caller,
        status,
        counts,
        micros,
        chars,
        request,
        parent,
        bytes,
        json,
      };
    });
    await db.insertInto('lines').values(rows).execute();
    for (const few of chunks(payloads, PAYLOADS_AT_ONCE))
      await db.insertInto('payloads').values(few).execute();
    for (const { bytes } of payloads) state.payloads += bytes;
    lines.push(...rows);
  }
  await changeTotals(db, sql, lines, 1);
  await changeTraffic(db, sql, lines, 1);
  if (gap) await addGap(db, gap);
  await db.updateTable('state').set(state).execute();
  return state;
}
