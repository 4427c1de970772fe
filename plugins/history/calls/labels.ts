// Labels: the distinct names, callers and statuses of the lines. A line holds their ids, which keeps indexes small.
import { createHash } from 'node:crypto';
import type { Entry } from './entry.js';
import { type CallDb, DIMENSIONS, type Dimension, type Schema, type Sql, type State } from './schema.js';
import { chunks, combined, isIn, tuples } from './sql.js';

/** A name that a client made up is of its own kind, so that their number can be bounded. */
export type LabelKind = Dimension | 'asked';
export type Label<Value> = [id: number, lines: number, last: number, value: Value];

export function readLabels<Value>(db: CallDb, sql: Sql, kinds: LabelKind[]): Promise<Label<Value>[]> {
  return tuples(sql, db.selectFrom('labels').where('kind', 'in', kinds), 'id, lines, last, json');
}

/** Counts new lines in their labels, and makes those that are missing. Advances `state.label`. */
export async function addLabels(
  db: CallDb,
  sql: Sql,
  state: State,
  entries: readonly Entry[],
): Promise<(entry: Entry) => Record<Dimension, number>> {
  const labels = new Map<string, Schema['labels']>();
  for (const entry of entries)
    for (const dimension of DIMENSIONS) {
      const [json, key] = [entry[dimension], dimension + entry[dimension]];
      const kind = dimension === 'name' && entry.isAsked ? 'asked' : dimension;
      const label = labels.get(key) ?? { id: 0, digest: digestOf(key), kind, json, lines: 0, last: 0 };
      label.lines++;
      label.last = Math.max(label.last, entry.time);
      labels.set(key, label);
    }
  for (const some of chunks([...labels.values()])) {
    const digests = some.map(({ digest }) => digest);
    const query = db.selectFrom('labels').where('digest', 'in', digests);
    const known = new Map(await tuples<[string, number]>(sql, query, `'"' || digest || '"', id`));
    for (const label of some) label.id = known.get(label.digest) ?? ++state.label;
    await db
      .insertInto('labels')
      .values(some)
      .onConflict((conflict) =>
        conflict.column('id').doUpdateSet(combined(sql, 'labels', { lines: 'sum', last: 'max' })),
      )
      .execute();
  }
  const idOf = (entry: Entry, dimension: Dimension) => labels.get(dimension + entry[dimension])?.id as number;
  return (entry) => ({
    name: idOf(entry, 'name'),
    caller: idOf(entry, 'caller'),
    status: idOf(entry, 'status'),
  });
}

/** Takes deleted lines off their labels, and deletes those that no line has any more. */
export async function releaseLabels(
  db: CallDb,
  sql: Sql,
  lines: readonly Record<Dimension, number>[],
): Promise<void> {
  const counts = new Map<number, number>();
  for (const line of lines)
    for (const dimension of DIMENSIONS) counts.set(line[dimension], (counts.get(line[dimension]) ?? 0) + 1);
  for (const some of chunks([...counts])) {
    const ids = isIn(
      sql,
      'id',
      some.map(([id]) => id),
    );
    const cases = some.map(([id, count]) => `when ${id} then ${count}`).join(' ');
    const left = sql.raw<number>(`lines - case id ${cases} end`);
    await db.updateTable('labels').set({ lines: left }).where(ids).execute();
    await db.deleteFrom('labels').where(ids).where('lines', '<=', 0).execute();
  }
}

/** PostgreSQL cannot index a long text. */
function digestOf(text: string): string {
  return createHash('sha256').update(text).digest('base64url').slice(0, 22);
}
