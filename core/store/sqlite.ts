// The store on SQLite. Transactions queue for one connection, and writes that queue together share one commit.
import { SqliteAdapter, SqliteIntrospector, SqliteQueryCompiler } from 'kysely';
import { StoreError } from '../model/tables.js';
import { type Backend, type Execute, WAIT_MS, waitedTooLong } from './backend.js';
import { pause, SqliteConnection } from './sqlite-connection.js';

/** How long one commit may keep taking more writes, while other processes wait for the file. */
const BATCH_MS = 50;

interface Job {
  readonly mode: 'read' | 'write';
  readonly work: (execute: Execute) => Promise<unknown>;
  /** Fails the job if it is still queued after `WAIT_MS`. */
  readonly timer: NodeJS.Timeout;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

export class Sqlite implements Backend {
  readonly dialect: Backend['dialect'] = {
    createAdapter: () => new SqliteAdapter(),
    createQueryCompiler: () => new SqliteQueryCompiler(),
    createIntrospector: (db) => new SqliteIntrospector(db),
  };
  readonly findTable = 'select 1 from sqlite_master where name = ?';
  private readonly queue = new Set<Job>();
  private connection: SqliteConnection | undefined;
  /** A connection may remember a failure, such as a damaged page, after the file has been mended. */
  private hasFailed = false;
  private draining: Promise<void> | undefined;

  /** Without a `file` it is in memory. */
  constructor(
    private readonly file: string | undefined,
    readonly name: string,
  ) {}

  transaction<Result>(work: (execute: Execute) => Promise<Result>, lock?: string): Promise<Result> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.queue.delete(job);
        reject(waitedTooLong(this.name, this.connection?.isLockedOut ? 'lock' : 'queue'));
      }, WAIT_MS);
      const job: Job = { mode: lock === undefined ? 'read' : 'write', work, timer, resolve, reject };
      this.queue.add(job);
      this.draining ??= this.drain();
    });
  }

  async close(): Promise<void> {
    await this.draining;
    this.connection?.close();
    this.connection = undefined;
  }

  private async drain(): Promise<void> {
    for (let [first] = this.queue; first; [first] = this.queue) {
      if (await this.runBatch(first, this.queue)) continue;
      // A write that waits for another process holds up no read.
      const reads = first.mode === 'write' ? [...this.queue].filter(({ mode }) => mode === 'read') : [];
      if (!reads[0] || !(await this.runBatch(reads[0], reads))) await pause();
    }
    this.draining = undefined;
  }

  /**
   * Runs `jobs` from `first` on, as long as they have its mode, in one transaction. None is resolved before the commit.
   * Gives false, and leaves them queued, if the file is locked.
   */
  private async runBatch(first: Job, jobs: Iterable<Job>): Promise<boolean> {
    const results = new Map<Job, unknown>();
    try {
      const connection = this.connect();
      if (!(await connection.begin(first.mode))) return false;
      const deadline = performance.now() + BATCH_MS;
      for (const job of jobs) {
        if (job.mode !== first.mode || this.hasFailed || performance.now() > deadline) break;
        if (!this.take(job)) continue;
        results.set(job, undefined);
        results.set(job, await this.runJob(job, connection));
      }
      await connection.command('commit');
      for (const [job, result] of results) job.resolve(result);
    } catch (error) {
      if (this.connection?.inTransaction) await this.connection.command('rollback').catch(() => {});
      this.take(first);
      for (const job of results.size > 0 ? results.keys() : [first]) job.reject(this.explain(error));
    }
    return true;
  }

  /** A job that throws is undone and rejected alone, unless SQLite has undone the whole transaction. */
  private async runJob(job: Job, connection: SqliteConnection): Promise<unknown> {
    let fatal: unknown;
    const execute: Execute = async (sql, parameters) => {
      try {
        if (fatal) throw fatal;
        return await connection.query(sql, parameters);
      } catch (error) {
        if (!connection.inTransaction) fatal = error;
        throw job.mode === 'read' && (error as Error).message.includes('readonly')
          ? new TypeError('read() cannot change a table. Use write().')
          : this.explain(error);
      }
    };
    await execute('savepoint job');
    const result = await job.work(execute).catch(async (error) => {
      await execute('rollback to job');
      job.reject(error);
    });
    await execute('release job');
    return result;
  }

  /** Gives false if the job has waited too long meanwhile. */
  private take(job: Job): boolean {
    clearTimeout(job.timer);
    return this.queue.delete(job);
  }

  private connect(): SqliteConnection {
    if (this.file && (this.hasFailed || this.connection?.isStale)) {
      this.connection?.close();
      this.connection = undefined;
    }
    this.hasFailed = false;
    this.connection ??= new SqliteConnection(this.file);
    return this.connection;
  }

  /** A `StoreError` if the database has failed. A mistake in a query stays as it is. */
  private explain(error: unknown): unknown {
    const { code = '', message = '', syscall } = error as NodeJS.ErrnoException;
    const fail = (kind: StoreError['code'], text: string) => {
      this.hasFailed = true;
      return new StoreError(kind, `The store ${this.name} ${text}`);
    };
    if (/^SQLITE_(BUSY|LOCKED)/.test(code)) return waitedTooLong(this.name, 'lock');
    if (/^(SQLITE_FULL|SQLITE_IOERR_(WRITE|FSYNC|TRUNCATE)|ENOSPC|EDQUOT)/.test(code))
      return fail('full', `cannot be written (${code}). Its disk may be full: free some space.`);
    if (/^SQLITE_(CORRUPT|NOTADB)/.test(code))
      return fail(
        'damaged',
        'is damaged, or is not a SQLite database. It was left as it is: restore a backup, or move it away to start empty.',
      );
    if (/^(SQLITE_READONLY|EROFS|EACCES|EPERM)/.test(code))
      return fail(
        'read-only',
        `cannot be written (${code}). Let this user write to the file and its folder, or set \`store\` to another path.`,
      );
    if (syscall || /^SQLITE_(CANTOPEN|IOERR|PERM)/.test(code) || message.includes('Unable to open'))
      return fail(
        'unavailable',
        `cannot be opened (${code || 'SQLITE_CANTOPEN'}). Check that it is a file, and that this user may write to it and its folder.`,
      );
    return error;
  }
}
