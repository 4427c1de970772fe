// A database that is opened on first use, and that keeps each namespace's tables migrated.
import { statSync } from 'node:fs';
import type { Logger } from 'pino';
import { type Migration, type Queries, StoreError, type Tables } from '../model/tables.js';
import { WorkCounter, within } from '../time/deadline.js';
import type { Backend } from './backend.js';

/** How long a shutdown waits for work on the store. */
export const CLOSE_MS = 3000;

/** Imported once, since each `import()` waits for the thread of the loader's hooks. */
let namespaces: Promise<typeof import('./namespace.js')> | undefined;

export type Location = 'memory' | { readonly file: string } | { readonly url: string };

export interface DatabaseOptions {
  readonly log: Logger;
  /** The config's `storeKey`. */
  readonly key?: string;
  /** Whether the config names this database. */
  readonly isExplicit?: boolean;
  /** It is never created or migrated, and writes go to empty tables in memory. */
  readonly isReadOnly?: boolean;
}

export interface NamespaceTables<Schema> extends Tables<Schema> {
  /** With `lock`, PostgreSQL makes it wait only for the writes that name the same lock. */
  write<Result>(queries: Queries<Schema, Result>, lock?: string): Promise<Result>;
}

export class Database {
  /** Its path, or its URL without the user, password and query. Safe to log. */
  readonly name: string;
  /** The SQLite file, if it is one. */
  readonly file: string | undefined;
  readonly isPostgres: boolean;
  readonly isExplicit: boolean;
  private backend: Promise<Backend> | undefined;
  /** Stands in for this one when tables are read that were never written. */
  private blank: Database | undefined;
  private readonly transactions = new WorkCounter();
  private isClosed = false;

  constructor(
    private readonly location: Location,
    readonly options: DatabaseOptions,
  ) {
    this.isExplicit = options.isExplicit ?? false;
    this.isPostgres = location !== 'memory' && 'url' in location;
    this.file = location !== 'memory' && 'file' in location ? location.file : undefined;
    this.name = nameOf(location);
  }

  /** False if it is certainly empty, as a file that is not there. This loads and creates nothing. */
  exists(): boolean {
    this.checkOpen();
    return this.isThere();
  }

  /**
   * The tables of `namespace`. Their names in the database get a prefix, so that namespaces never clash.
   * An owner that asks for them more than once passes the same `used` each time (see `Namespace`).
   */
  tables<Schema>(
    namespace: string,
    migrations: readonly Migration[],
    used: Set<string> = new Set(),
  ): NamespaceTables<Schema> {
    const run = async <Result>(queries: Queries<Schema, Result>, lock?: string): Promise<Result> => {
      this.checkOpen();
      this.transactions.begin();
      return this.run(namespace, migrations, used, queries, lock).finally(() => this.transactions.end());
    };
    return {
      mayExist: () => this.exists(),
      read: (queries) => run(queries),
      write: (queries, lock = '') => run(queries, lock),
    };
  }

  /** Gives the transactions that were asked for a moment to finish. Later ones are refused. */
  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    const closing = this.transactions.idle().then(async () => {
      await (await this.backend?.catch(() => undefined))?.close();
      await this.blank?.close();
    });
    await within(CLOSE_MS, closing, () => {});
  }

  /** Without `lock`, it is a read. */
  private async run<Schema, Result>(
    namespace: string,
    migrations: readonly Migration[],
    used: Set<string>,
    queries: Queries<Schema, Result>,
    lock: string | undefined,
  ): Promise<Result> {
    const mayReadBlank = lock === undefined && this.location !== 'memory';
    const isReadOnly = this.options.isReadOnly && this.location !== 'memory';
    if (mayReadBlank ? this.isThere() : !isReadOnly) {
      namespaces ??= import('./namespace.js');
      const [backend, { Namespace }] = await Promise.all([this.open(), namespaces]);
      const tables = new Namespace<Schema>(backend, namespace, migrations, used);
      for (;;) {
        const outcome = await tables.run(queries, lock);
        if ('result' in outcome) return outcome.result;
        if (mayReadBlank && outcome.version === 0) break;
        if (isReadOnly)
          throw new StoreError(
            'read-only',
            `The store ${this.name} has older tables of "${namespace}", and this command only reads. Use the version that the hosts run, or upgrade them first.`,
          );
        await tables.migrate();
      }
    }
    this.blank ??= new Database('memory', this.options);
    return this.blank.run(namespace, migrations, used, queries, lock);
  }

  private isThere(): boolean {
    if (this.file === undefined) return this.isPostgres || this.backend !== undefined;
    try {
      return statSync(this.file, { throwIfNoEntry: false }) !== undefined;
    } catch {
      // A file that cannot be seen is not an empty store. Opening it reports why.
      return true;
    }
  }

  private checkOpen(): void {
    if (this.isClosed)
      throw new StoreError('closed', `The store ${this.name} is closed: the host has stopped.`);
  }

  private open(): Promise<Backend> {
    const { location, name } = this;
    if (!this.backend && location !== 'memory') this.options.log.info(`using the store ${name}`);
    this.backend ??=
      location !== 'memory' && 'url' in location
        ? import('./postgres.js').then(({ Postgres }) => new Postgres(location.url, name))
        : import('./sqlite.js').then(({ Sqlite }) => new Sqlite(this.file, name));
    return this.backend;
  }
}

function nameOf(location: Location): string {
  if (location === 'memory') return 'in memory';
  if ('file' in location) return location.file;
  const { protocol, host, pathname } = new URL(location.url);
  return `${protocol}//${host}${pathname}`;
}
