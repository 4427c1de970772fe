// Ways to keep each statement short, since SQLite runs one on the event loop.
import { parseJson, StoreError } from 'flowforge-mcp';
import type { Sql } from './schema.js';

const ROWS_AT_ONCE = 100;

export function* chunks<T>(items: readonly T[], size: number = ROWS_AT_ONCE): Generator<T[]> {
  for (let at = 0; at < items.length; at += size) yield items.slice(at, at + size);
}

/** `expression in (…)`. The numbers are in the statement's text, as there may be more than it takes parameters. */
export function isIn(
  sql: Sql,
  expression: string,
  numbers: readonly number[],
): ReturnType<typeof sql.raw<boolean>> {
  return sql.raw<boolean>(numbers.length > 0 ? `${expression} in (${numbers.map(Number)})` : '1 = 0');
}

/** For an upsert into `table`: how each column combines the stored value with the new one. */
export function combined(sql: Sql, table: string, ways: Record<string, 'sum' | 'max' | 'min'>): object {
  return Object.fromEntries(
    Object.entries(ways).map(([column, way]) => {
      const [old, given] = [sql.ref(`${table}.${column}`), sql.raw(`excluded.${column}`)];
      if (way === 'sum') return [column, sql`${old} + ${given}`];
      return [
        column,
        sql`case when ${given} ${sql.raw(way === 'max' ? '>' : '<')} ${old} then ${given} else ${old} end`,
      ];
    }),
  );
}

interface Query {
  clearSelect(): { select(selection: never): { executeTakeFirst(): Promise<unknown> } };
}

/**
 * Every row of `query` as a list of `columns`, each a number or JSON and never null, in no order. They come as one
 * text, which is several times faster than the drivers' rows.
 */
export async function tuples<Row extends unknown[]>(sql: Sql, query: Query, columns: string): Promise<Row[]> {
  const joined = sql.raw(`string_agg('[' || concat_ws(',', ${columns}) || ']', ',')`).as('joined');
  const row = await query
    .clearSelect()
    .select(joined as never)
    .executeTakeFirst();
  try {
    return parseJson(`[${(row as { joined: string | null }).joined ?? ''}]`) as Row[];
  } catch {
    throw new StoreError('damaged', 'The history in the store is damaged. Restore a backup.');
  }
}
