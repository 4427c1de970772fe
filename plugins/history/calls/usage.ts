// Sums the calls by tool and by caller: from `totals`, and from the lines of a block that `since` cuts through.
import type { CallerLabel, NameLabel } from './entry.js';
import { type Label, readLabels } from './labels.js';
import { BLOCK_LINES, type CallDb, COUNTS, POOLS, type Schema, type Sql, type Sums } from './schema.js';
import { chunks, isIn, tuples } from './sql.js';
import type { Totals, Usage } from './types.js';

/** About how many rows one statement sums. */
const ROWS_AT_ONCE = 32_768;

type SumRow = [label: number, calls: number, failures: number, micros: number, chars: number, last: number];

export async function usageSince(db: CallDb, sql: Sql, since: number): Promise<Usage> {
  const names = await readLabels<NameLabel>(db, sql, ['name']);
  const callers = await readLabels<CallerLabel>(db, sql, ['caller']);
  const tools = names.filter(([, , , [type]]) => type === 'tool');
  const ids = [...tools, ...callers].map(([id]) => id).sort((a, b) => a - b);
  const sums = await sumsSince(db, sql, since, ids);
  return {
    tools: merged(tools, sums, ([, tool]) => tool).map(([[, tool, plugin], totals]) => ({
      tool: tool as string,
      ...(plugin !== null && { plugin }),
      ...totals,
    })),
    callers: merged(callers, sums, ([caller, issuer]) => JSON.stringify([caller, issuer])).map(
      ([[caller, issuer, callerName], totals]) => ({
        caller,
        ...(issuer !== null && { issuer }),
        ...(callerName !== null && { callerName }),
        ...totals,
      }),
    ),
  };
}

/** The lines of a block on one side of `since`, and the range of their `seq`. */
interface Side {
  readonly isOlder: boolean;
  readonly lines: number;
  readonly low: number;
  readonly high: number;
}

async function sumsSince(db: CallDb, sql: Sql, since: number, ids: number[]): Promise<Map<number, Sums>> {
  const sums = new Map<number, Sums>();
  const add = async (grouped: { as(alias: 'it'): never }, sign = 1) => {
    const columns = `label, ${sign} * a, ${sign} * b, ${sign} * c, ${sign} * d, e`;
    const rows = await tuples<SumRow>(sql, db.selectFrom(grouped.as('it')), columns);
    for (const [label, calls, failures, micros, chars, last] of rows)
      sums.set(label, plus(sums.get(label), { calls, failures, micros, chars, last }));
  };
  const selected = (...expressions: string[]) =>
    expressions.map((text, at) => sql.raw(text).as(at === 0 ? 'label' : 'abcde'.charAt(at - 1)));

  // Of a block that `since` cuts through, it adds the newer lines, or takes the older ones off if they are fewer.
  const whole: number[] = [];
  const failures = `sum(case counts when ${COUNTS.failure} then 1 else 0 end)`;
  const blocks = db.selectFrom('blocks').select(['block', 'first', 'last']).where('last', '>=', since);
  for (const block of await blocks.execute()) {
    const side = block.first < since ? await smallerSide(db, sql, block, since) : undefined;
    if (!side || side.isOlder) whole.push(block.block);
    if (!side?.lines) continue;
    for (const column of ['name + 0', 'caller + 0'])
      await add(
        db
          .selectFrom('lines')
          .select(selected(column, 'count(*)', failures, 'sum(micros)', 'sum(chars)', 'max(time)'))
          .where('seq', '>=', side.low)
          .where('seq', '<=', side.high)
          .where(sql`time + 0`, side.isOlder ? '<' : '>=', since)
          .where('counts', '!=', COUNTS.not)
          .groupBy(sql.raw(column)) as never,
        side.isOlder ? -1 : 1,
      );
  }
  if (whole.length > 0)
    for (const some of chunks(ids, Math.ceil(ROWS_AT_ONCE / whole.length)))
      await add(
        db
          .selectFrom('totals')
          .select(selected('label', 'sum(calls)', 'sum(failures)', 'sum(micros)', 'sum(chars)', 'max(last)'))
          .where('label', '>=', some[0] as number)
          .where('label', '<=', some.at(-1) as number)
          .where(isIn(sql, 'block + 0', whole))
          .groupBy('label') as never,
      );
  return sums;
}

async function smallerSide(db: CallDb, sql: Sql, of: Schema['blocks'], since: number): Promise<Side> {
  const side = async (isOlder: boolean): Promise<Side> => ({
    isOlder,
    ...(await db
      .selectFrom('lines')
      .select(({ fn }) => [
        fn.countAll<number>().as('lines'),
        fn.min('seq').as('low'),
        fn.max('seq').as('high'),
      ])
      .where(isIn(sql, 'pool', Object.values(POOLS)))
      .where('time', '>=', isOlder ? of.first : since)
      .where('time', '<=', isOlder ? since - 1 : of.last)
      .where(sql`seq / ${sql.lit(BLOCK_LINES)}`, '=', of.block)
      .executeTakeFirstOrThrow()),
  });
  const [older, newer] = [await side(true), await side(false)];
  return older.lines < newer.lines ? older : newer;
}

/** One row for the labels that share a key, as a caller's do whose name has changed. The most called come first. */
function merged<Value extends unknown[]>(
  labels: Label<Value>[],
  sums: Map<number, Sums>,
  keyOf: (value: Value) => unknown,
): [Value, Totals][] {
  const rows = new Map<unknown, [Value, Sums]>();
  for (const [id, , , value] of labels.sort((a, b) => a[2] - b[2])) {
    const own = sums.get(id);
    if (!own?.calls) continue;
    const [earlier, sum] = rows.get(keyOf(value)) ?? [];
    rows.set(keyOf(value), [earlier && value.at(-1) === null ? earlier : value, plus(sum, own)]);
  }
  return [...rows.values()]
    .sort(([, a], [, b]) => b.calls - a.calls || b.last - a.last)
    .map(([value, { calls, failures, micros, chars, last }]) => [
      value,
      { calls, failures, durationMs: micros / 1000, resultChars: chars, lastUsed: last },
    ]);
}

function plus(one: Sums | undefined, other: Sums): Sums {
  if (!one) return other;
  return {
    calls: one.calls + other.calls,
    failures: one.failures + other.failures,
    micros: one.micros + other.micros,
    chars: one.chars + other.chars,
    last: Math.max(one.last, other.last),
  };
}
