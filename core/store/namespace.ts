// Runs one namespace's queries and migrations, after checking the versions of the store and of its tables.
import { createHash } from 'node:crypto';
import { type DatabaseConnection, DummyDriver, Kysely, sql } from 'kysely';
import { type Migration, type Queries, StoreError } from '../model/tables.js';
import { within } from '../time/deadline.js';
import { type Backend, type Execute, WAIT_MS } from './backend.js';
import { withTablePrefix } from './table-prefix.js';

/** The version of the store's own layout: the table below, and how tables are named. */
const FORMAT = 1;
/** Has a row for the format, named '', and one for each namespace with the count of its migrations. */
const VERSIONS = 'flowforge_versions';

type Version = { name: string; version: number };
type Versions = { [VERSIONS]: Version };

export class Namespace<Schema> {
  private readonly prefix: string;

  constructor(
    private readonly backend: Backend,
    private readonly name: string,
    private readonly migrations: readonly Migration[],
    /** The names, with counts of migrations, that the owner has used. It may go on when newer code migrates them. */
    private readonly used: Set<string>,
  ) {
    // PostgreSQL cuts a name at 63 bytes and SQLite ignores case, so the hash is what keeps namespaces apart.
    const label = name.toLowerCase().replace(/[^a-z\d]/g, '_');
    this.prefix = `${label.slice(0, 12)}_${createHash('sha256').update(name).digest('hex').slice(0, 10)}_`;
  }

  /** Runs nothing, and gives the tables' version, if they need migrating. Another process may migrate at any time. */
  run<Result>(
    queries: Queries<Schema, Result>,
    lock?: string,
  ): Promise<{ result: Result } | { version: number }> {
    return this.transaction(lock === undefined ? undefined : this.prefix + lock, async (db, execute) => {
      const version = await this.version(execute);
      if (version < this.migrations.length) return { version };
      const result = await within(WAIT_MS, queries(withTablePrefix(db, this.prefix), sql), () => {
        throw new Error(
          `A transaction on "${this.name}" was undone after ${WAIT_MS / 1000} s. Await only its own queries in it.`,
        );
      });
      return { result };
    });
  }

  migrate(): Promise<void> {
    return this.transaction(VERSIONS, async (db, execute) => {
      const pending = this.migrations.slice(await this.version(execute));
      if (pending.length === 0) return;
      await execute(
        `create table if not exists ${VERSIONS} (name text primary key, version integer not null)`,
      );
      for (const migration of pending) await migration(withTablePrefix(db, this.prefix), sql);
      await db
        .insertInto(VERSIONS)
        .values([
          { name: '', version: FORMAT },
          { name: this.name, version: this.migrations.length },
        ])
        .onConflict((conflict) => conflict.column('name').doUpdateSet({ version: sql`excluded.version` }))
        .execute();
    });
  }

  private async version(execute: Execute): Promise<number> {
    const hasTable = (await execute(this.backend.findTable, [VERSIONS])).rows.length > 0;
    const rows = (hasTable ? (await execute(`select name, version from ${VERSIONS}`)).rows : []) as Version[];
    const versionOf = (name: string) => rows.find((row) => row.name === name)?.version ?? 0;
    const refuse = (what: string, found: number, known: number) =>
      new StoreError(
        'newer',
        `The store ${this.backend.name} was written by a newer version of ${what} (version ${found}; this one knows ${known}). Upgrade it, or use another store.`,
      );
    if (versionOf('') > FORMAT) throw refuse('flowforge-mcp', versionOf(''), FORMAT);
    const version = versionOf(this.name);
    const known = this.migrations.length;
    const use = `${this.name}@${known}`;
    if (version > known && !this.used.has(use)) throw refuse(`"${this.name}"`, version, known);
    this.used.add(use);
    return version;
  }

  private transaction<Result>(
    lock: string | undefined,
    work: (db: Kysely<Versions>, execute: Execute) => Promise<Result>,
  ): Promise<Result> {
    return this.backend.transaction(async (execute) => {
      const driver = new TransactionDriver(execute);
      try {
        return await work(
          new Kysely({ dialect: { ...this.backend.dialect, createDriver: () => driver } }),
          execute,
        );
      } finally {
        driver.hasEnded = true;
      }
    }, lock);
  }
}

/** Has Kysely send its queries into a transaction that is already open. */
class TransactionDriver extends DummyDriver {
  hasEnded = false;

  constructor(private readonly execute: Execute) {
    super();
  }

  override async acquireConnection(): Promise<DatabaseConnection> {
    return {
      executeQuery: async (query) => {
        // It would run in someone else's transaction.
        if (this.hasEnded)
          throw new Error('This transaction has ended. Await every query inside read() or write().');
        // SQLite's driver would cut the text there without a word, and PostgreSQL refuses it.
        if (query.parameters.some((value) => typeof value === 'string' && value.includes('\0')))
          throw new TypeError(
            'A text column cannot hold a NUL character. Store it as JSON, or in a bytea column.',
          );
        return (await this.execute(query.sql, query.parameters)) as never;
      },
      streamQuery() {
        throw new Error('The store does not stream rows. Read them in pages, with limit().');
      },
    };
  }

  override async beginTransaction(): Promise<void> {
    throw new Error('read() and write() are transactions already, and cannot hold another.');
  }
}
