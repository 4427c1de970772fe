// A prepared SQLite statement whose rows are safe to read from a damaged file.
import { isUtf8 } from 'node:buffer';
import type { QueryResult } from 'kysely';
import type Libsql from 'libsql/promise';

/** libsql's own types leave these as `any`. */
interface LibsqlStatement {
  columns(): { name: string }[];
  all(parameters: unknown[]): Promise<Record<string, unknown>[]>;
  run(parameters: unknown[]): { changes: number };
}

export type Statement = (parameters: unknown[]) => Promise<QueryResult<unknown>>;

export async function prepare(db: Libsql, sql: string): Promise<Statement> {
  const plain: LibsqlStatement = await db.prepare(sql);
  const names = plain.columns().map(({ name }) => name);
  if (names.length === 0)
    return async (parameters) => ({ rows: [], numAffectedRows: BigInt(plain.run(parameters).changes) });
  const wrapped: LibsqlStatement | undefined = await db
    .prepare(withTextAsBytes(sql, names))
    .catch((error: Error) => {
      // A write with `returning`, or a pragma, cannot be a subquery.
      if (!error.message.includes('syntax error')) throw error;
    });
  const decodeRow = (row: Record<string, unknown>) =>
    Object.fromEntries(
      names.map((name, at) => [
        name,
        wrapped ? decode(row[`value${at}`], row[`text${at}`]) : decode(row[name]),
      ]),
    );
  return async (parameters) => ({ rows: (await (wrapped ?? plain).all(parameters)).map(decodeRow) });
}

/** libsql aborts the process on text that is not UTF-8, so each column is read as its bytes and whether it is text. */
function withTextAsBytes(sql: string, names: string[]): string {
  const columns = names.map((_, at) => `c${at}`);
  const pairs = columns.map(
    (column, at) =>
      `iif(typeof(${column}) = 'text', cast(${column} as blob), ${column}) as value${at}, typeof(${column}) = 'text' as text${at}`,
  );
  // The offset keeps SQLite from merging the two queries, which would compute each column several times.
  const inner = `select * from (${sql.replace(/;\s*$/, '')}\n) limit -1 offset 0`;
  return `with flowforge_rows(${columns}) as (${inner}) select ${pairs} from flowforge_rows`;
}

function decode(value: unknown, isText?: unknown): unknown {
  if (!(value instanceof ArrayBuffer)) return value;
  const bytes = Buffer.from(value);
  if (!isText) return bytes;
  if (isUtf8(bytes)) return bytes.toString();
  throw Object.assign(new Error('A text is not UTF-8.'), { code: 'SQLITE_CORRUPT' });
}
