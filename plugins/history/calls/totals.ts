// The sums behind `usage`: one row for each name or caller in each block of lines.
import { BLOCK_LINES, type CallDb, COUNTS, type LineRow, type Schema, type Sql } from './schema.js';
import { chunks, combined, isIn } from './sql.js';

export type Counted = Pick<LineRow, 'seq' | 'time' | 'name' | 'caller' | 'counts' | 'micros' | 'chars'>;

/** Adds lines, or with `sign` -1 takes them off. Call it in the transaction that writes or deletes them. */
export async function changeTotals(
  db: CallDb,
  sql: Sql,
  lines: readonly Counted[],
  sign: 1 | -1,
): Promise<void> {
  const totals = new Map<string, Schema['totals']>();
  const blocks = new Map<number, Schema['blocks']>();
  for (const { seq, time, name, caller, counts, micros, chars } of lines) {
    if (counts === COUNTS.not) continue;
    const block = Math.floor(seq / BLOCK_LINES);
    const { first = time, last = time } = blocks.get(block) ?? {};
    blocks.set(block, { block, first: Math.min(first, time), last: Math.max(last, time) });
    for (const label of [name, caller]) {
      const key = `${label} ${block}`;
      const sums = totals.get(key) ?? { label, block, calls: 0, failures: 0, micros: 0, chars: 0, last: 0 };
      sums.calls += sign;
      sums.failures += counts === COUNTS.failure ? sign : 0;
      sums.micros += sign * micros;
      sums.chars += sign * chars;
      sums.last = Math.max(sums.last, time);
      totals.set(key, sums);
    }
  }
  for (const some of chunks([...totals.values()])) {
    await db
      .insertInto('totals')
      .values(some)
      .onConflict((conflict) =>
        conflict.columns(['label', 'block']).doUpdateSet(
          combined(sql, 'totals', {
            calls: 'sum',
            failures: 'sum',
            micros: 'sum',
            chars: 'sum',
            last: 'max',
          }),
        ),
      )
      .execute();
    if (sign > 0) continue;
    const labels = some.map(({ label }) => label);
    await db
      .deleteFrom('totals')
      .where(isIn(sql, 'label', labels))
      .where(isIn(sql, 'block', [...blocks.keys()]))
      .where('calls', '<=', 0)
      .execute();
  }
  if (sign < 0 || blocks.size === 0) return;
  await db
    .insertInto('blocks')
    .values([...blocks.values()])
    .onConflict((conflict) =>
      conflict.column('block').doUpdateSet(combined(sql, 'blocks', { first: 'min', last: 'max' })),
    )
    .execute();
}
