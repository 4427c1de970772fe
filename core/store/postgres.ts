// The store on PostgreSQL. Each transaction has a pooled connection, and writes exclude each other by advisory locks.
import { createHash } from 'node:crypto';
import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler } from 'kysely';
import pg from 'pg';
import { StoreError } from '../model/tables.js';
import { type Backend, type Execute, WAIT_MS, waitedTooLong } from './backend.js';

/** The classes of SQLSTATE that are a query's own fault: its data, a constraint, its syntax and the like. */
const QUERY_MISTAKE = /^(0A|2[0-3]|25P02|2B|42(?!501)|54)/;

export class Postgres implements Backend {
  readonly dialect: Backend['dialect'] = {
    createAdapter: () => new PostgresAdapter(),
    createQueryCompiler: () => new PostgresQueryCompiler(),
    createIntrospector: (db) => new PostgresIntrospector(db),
  };
  // Not to_regclass(), whose cache may miss a table that was made while this transaction waited for its lock.
  readonly findTable = 'select 1 from pg_tables where tablename = $1 and schemaname = current_schema()';
  private readonly pool: pg.Pool;
  private openTransactions = 0;

  constructor(
    url: string,
    readonly name: string,
  ) {
    const types = new pg.TypeOverrides();
    // As SQLite gives them. These are the types of bigint columns, count() and sum().
    for (const type of [pg.types.builtins.INT8, pg.types.builtins.NUMERIC]) types.setTypeParser(type, Number);
    this.pool = new pg.Pool({
      connectionString: url,
      types,
      application_name: 'flowforge-mcp',
      connectionTimeoutMillis: WAIT_MS,
      query_timeout: 2 * WAIT_MS,
      keepAlive: true,
      allowExitOnIdle: true,
    });
    // An unheard 'error' would end the process. The pool drops a broken connection, and its next query rejects.
    this.pool.on('error', () => {}).on('connect', (client) => client.on('error', () => {}));
  }

  async transaction<Result>(work: (execute: Execute) => Promise<Result>, lock?: string): Promise<Result> {
    const client = await this.connect();
    this.openTransactions++;
    let failure: StoreError | undefined;
    const query = async (sql: string, parameters: readonly unknown[] = []) => {
      if (failure) throw failure;
      try {
        return await client.query(sql, [...parameters]);
      } catch (error) {
        const code = error instanceof pg.DatabaseError ? String(error.code) : '';
        if (QUERY_MISTAKE.test(code)) throw error;
        if (code === '25006' && lock === undefined)
          throw new TypeError('read() cannot change a table. Use write().');
        failure = this.explain(error);
        throw failure;
      }
    };
    try {
      await query(beginning(lock));
      const result = await work(async (sql, parameters) => {
        const { rows, rowCount } = await query(sql, parameters);
        return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
      });
      if ((await query('commit')).command === 'ROLLBACK')
        throw new Error(
          'Nothing was written: a query failed, and PostgreSQL then undoes the whole transaction.',
        );
      return result;
    } catch (error) {
      await query('rollback').catch(() => {});
      throw error;
    } finally {
      this.openTransactions--;
      client.release(failure);
    }
  }

  close(): Promise<void> {
    return this.pool.end();
  }

  private async connect(): Promise<pg.PoolClient> {
    try {
      return await this.pool.connect();
    } catch (error) {
      throw this.explain(error);
    }
  }

  private explain(error: unknown): StoreError {
    const { code = '', message } = error as NodeJS.ErrnoException;
    const fail = (kind: StoreError['code'], state: string, fix: string) =>
      new StoreError(kind, `The store ${this.name} ${state} (${message || code}). ${fix}`);
    // The pool's words for a wait in its queue. With no transaction open, it is the server that does not answer.
    if (message === 'timeout exceeded when trying to connect' && this.openTransactions > 0)
      return waitedTooLong(this.name, 'queue');
    if (code === '55P03') return waitedTooLong(this.name, 'lock');
    if (code === '53100') return fail('full', 'cannot be written', 'Free some space on its disk.');
    if (code === '25006' || code === '42501')
      return fail(
        'read-only',
        'cannot be written',
        'Use the primary server, as a user who may create tables.',
      );
    if (code === 'XX001' || code === 'XX002') return fail('damaged', 'is damaged', 'Restore a backup.');
    return fail('unavailable', 'is unavailable', 'Check that PostgreSQL runs, and the URL in `store`.');
  }
}

function beginning(lock: string | undefined): string {
  if (lock === undefined) return 'begin isolation level repeatable read read only';
  const id = createHash('sha256').update(lock).digest().readIntBE(0, 6);
  return [
    // Each statement must see what the lock's previous holder wrote.
    'begin isolation level read committed',
    `set local lock_timeout = ${WAIT_MS}`,
    // A replica that is cut off must not keep the lock.
    `set local idle_in_transaction_session_timeout = ${WAIT_MS}`,
    `select pg_advisory_xact_lock(${id})`,
  ].join('; ');
}
