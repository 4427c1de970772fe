// Follows tables that commands change, by polling one row: the revision that each change replaces.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Migration, Tables } from '../model/tables.js';

const POLL_MS = 1000;
/** A read that takes longer counts as a failure. With `POLL_MS`, it keeps a host within five seconds of its store. */
const SLOW_MS = 3000;
/** `catchUp` reads no more often than this. */
const CATCH_UP_MS = 100;

export type Revised = { revision: { id: string } };
/** A transaction on these tables. */
export type Db<Schema> = Parameters<Parameters<Tables<Schema>['read']>[0]>[0];

export const createRevision: Migration = (db) =>
  db.schema.createTable('revision').addColumn('id', 'text').execute();

/** Makes a change that every running host will notice. */
export function revise<Schema extends Revised, Result>(
  tables: Tables<Schema>,
  change: (db: Db<Schema>) => Promise<Result>,
): Promise<Result> {
  return tables.write(async (db) => {
    const revised = db as unknown as Db<Revised>;
    await revised.deleteFrom('revision').execute();
    await revised.insertInto('revision').values({ id: randomUUID() }).execute();
    return change(db);
  });
}

export interface Watched<Schema, Row> {
  readonly tables: Tables<Schema>;
  readonly log: Logger;
  /** For the log: what happens while the store cannot be read. */
  readonly meanwhile: string;
  select(db: Db<Schema>): Promise<Row[]>;
  /** Gets every row, after each change. */
  apply(rows: Row[]): void;
}

export class TableWatcher<Schema extends Revised, Row> {
  private revision: string | undefined;
  private failure: Error | undefined;
  private reading: Promise<void> | undefined;
  private startedAt = -Infinity;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly watched: Watched<Schema, Row>) {}

  /** Rejects unless it can read the tables, since a host must not serve without knowing them. */
  async start(): Promise<void> {
    await this.read();
    this.failure = undefined;
    this.keepPolling();
  }

  /** Instead of `start`, for a host that serves even if its store is away. Call `catchUp` for the first read. */
  keepPolling(): void {
    this.timer = setInterval(() => void this.poll(), POLL_MS).unref();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  /** Why what was last applied may be out of date. */
  get problem(): Error | undefined {
    const isSlow = this.reading && performance.now() - this.startedAt > SLOW_MS;
    return this.failure ?? (isSlow ? new Error('The store is locked, or does not answer.') : undefined);
  }

  /** Reads ahead of the next poll. Never rejects, and waits no longer than it takes to have a `problem`. */
  async catchUp(): Promise<void> {
    if (this.problem || (!this.reading && performance.now() - this.startedAt < CATCH_UP_MS)) return;
    const done = new AbortController();
    await Promise.race([this.poll(), sleep(SLOW_MS + CATCH_UP_MS, undefined, { signal: done.signal })]);
    done.abort();
  }

  /** Never rejects. */
  poll(): Promise<void> {
    this.reading ??= this.read()
      .then(
        () => this.note(undefined),
        (error) => this.note(error),
      )
      .finally(() => {
        this.reading = undefined;
      });
    return this.reading;
  }

  private async read(): Promise<void> {
    const { tables, select, apply } = this.watched;
    this.startedAt = performance.now();
    if (this.revision === undefined && !tables.mayExist()) return;
    const change = await tables.read(async (db) => {
      const row = await (db as unknown as Db<Revised>).selectFrom('revision').select('id').executeTakeFirst();
      if (row?.id === this.revision) return undefined;
      // A store that is gone reads as an empty one.
      if (!row)
        throw new Error('The store was deleted, or replaced by an empty one. Restore it, or restart.');
      return { revision: row.id, rows: await select(db) };
    });
    if (!change) return;
    apply(change.rows);
    this.revision = change.revision;
  }

  private note(failure: Error | undefined): void {
    const { log, meanwhile } = this.watched;
    if (failure && !this.failure)
      log.error({ reason: failure.message }, `the store cannot be read, so ${meanwhile}`);
    if (!failure && this.failure) log.info('the store can be read again');
    this.failure = failure;
  }
}
