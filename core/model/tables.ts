// The types of the store's SQL tables, which the host and plugins share.
import type { Kysely, Sql } from 'kysely';

/**
 * One step of a schema. Steps run once, in order, so add new ones at the end and never edit a released one.
 * Use the column types `text`, `integer`, `bigint`, `double precision` and `bytea`, which both databases read alike.
 */
// biome-ignore lint/suspicious/noExplicitAny: a step sees the tables as they were then, which no type describes
export type Migration = (db: Kysely<any>, sql: Sql) => Promise<unknown>;

/** Runs in one transaction. Await only queries on `db` in it: other users of the store wait until it ends. */
export type Queries<Schema, Result> = (db: Kysely<Schema>, sql: Sql) => Promise<Result>;

/** SQL tables that are private to their owner, queried with Kysely. */
export interface Tables<Schema> {
  /** `false` if the store is certainly empty, as a file that is not there. It opens and loads nothing. */
  mayExist(): boolean;
  /** Sees one consistent state. If nothing was ever written, it sees empty tables and creates nothing. */
  read<Result>(queries: Queries<Schema, Result>): Promise<Result>;
  /** All or nothing, and as if no other `write` to these tables ran meanwhile, in any process. */
  write<Result>(queries: Queries<Schema, Result>): Promise<Result>;
}

/** The store cannot be read or written. The message names the store, the cause and the fix. */
export class StoreError extends Error {
  override name = 'StoreError';

  constructor(
    /** `unavailable` (unreachable, or locked for too long) and `full` may pass by themselves. */
    readonly code: 'unavailable' | 'full' | 'read-only' | 'damaged' | 'newer' | 'key' | 'closed',
    message: string,
  ) {
    super(message);
  }
}
