// What SQLite and PostgreSQL each provide to the rest of the store.
import type { Dialect, QueryResult } from 'kysely';

/** The longest wait for a lock, or for a free connection. */
export const WAIT_MS = 15_000;

export type Execute = (sql: string, parameters?: readonly unknown[]) => Promise<QueryResult<unknown>>;

export interface Backend {
  /** Safe to log. */
  readonly name: string;
  readonly dialect: Omit<Dialect, 'createDriver'>;
  /** A query that gives a row if the table that its one parameter names exists. */
  readonly findTable: string;
  /** Without `lock` it can only read. With one, it excludes every transaction that names the same lock. */
  transaction<Result>(work: (execute: Execute) => Promise<Result>, lock?: string): Promise<Result>;
  close(): Promise<void>;
}
