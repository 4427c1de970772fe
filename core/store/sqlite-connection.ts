// One connection to SQLite, through libsql, which never blocks the event loop on a lock or on the disk's sync.
import { accessSync, appendFileSync, closeSync, constants, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { QueryResult } from 'kysely';
import Libsql from 'libsql/promise';
import { LRUCache } from 'lru-cache';
import { WAIT_MS } from './backend.js';
import { prepare, type Statement } from './sqlite-statement.js';

// Not WAL: libsql has SQLite 3.45.1, and before 3.51.3 two processes that write and checkpoint at once can corrupt
// a database in that mode (sqlite.org/wal.html#walresetbug). A journal that is kept is faster than one that is
// deleted, and leaves room to delete rows on a full disk. `secure_delete = on` would copy all that is deleted into it.
// With `cache_spill`, a statement of a large transaction would wait for the disk, on the main thread.
const SETTINGS =
  'pragma journal_mode = persist; pragma journal_size_limit = 1048576; pragma secure_delete = fast; pragma cache_spill = off';
/** Enough journal to delete the largest value. */
const JOURNAL_RESERVE_BYTES = 256 * 1024;
/** About once a second, a write that waits keeps new readers out for this long, so that they cannot starve it. */
const INSIST = { everyAttempts: 256, ms: 200 };

/** Between two attempts at the file's lock. */
export function pause(): Promise<void> {
  return sleep(1 + Math.random() * 5);
}

export class SqliteConnection {
  private readonly db: Libsql;
  private readonly statements = new LRUCache<string, Statement>({ max: 200 });
  private readonly fileState: string | undefined;
  private isConfigured = false;
  private lockedOutAt = -Infinity;
  private attempts = 0;

  constructor(private readonly file: string | undefined) {
    if (file) createPrivately(file);
    this.fileState = file && stateOf(file);
    this.db = new Libsql(file ?? ':memory:', {});
  }

  /** Whether the file was deleted or replaced, as by restoring a backup, or is no longer read-only. */
  get isStale(): boolean {
    return this.fileState !== (this.file && stateOf(this.file));
  }

  get inTransaction(): boolean {
    return Reflect.get(this.db, 'inTransaction');
  }

  /** Whether another process has held the file's lock against this one in the last second. */
  get isLockedOut(): boolean {
    return performance.now() - this.lockedOutAt < 1000;
  }

  /** Takes its lock at once, so that no later statement can find the file locked. Gives false if it is locked. */
  async begin(mode: 'read' | 'write'): Promise<boolean> {
    try {
      if (!this.isConfigured) await this.db.exec(SETTINGS);
      await (mode === 'write' ? this.beginWrite() : this.beginRead());
    } catch (error) {
      this.noteLockedOut(error);
      if (this.inTransaction) await this.command('rollback');
      return false;
    }
    // libsql also aborts on a column whose name or type is not UTF-8. This rejects if there is one.
    if (!this.isConfigured) await this.query('select sql from sqlite_master');
    this.isConfigured = true;
    return true;
  }

  /** Runs off the main thread, and waits while another process holds the file's lock. */
  async command(sql: string): Promise<void> {
    const deadline = performance.now() + WAIT_MS;
    for (;;) {
      try {
        return await this.db.exec(sql);
      } catch (error) {
        this.noteLockedOut(error);
        if (performance.now() > deadline) throw error;
        await pause();
      }
    }
  }

  async query(sql: string, parameters: readonly unknown[] = []): Promise<QueryResult<unknown>> {
    const values = parameters.map(toSqlite);
    const statement = this.statements.get(sql) ?? (await prepare(this.db, sql));
    // A statement keeps its last parameters in memory.
    const isLarge = values.some((value) => ((value as { length?: number } | null)?.length ?? 0) > 65_536);
    // The columns of `select *` change with a migration.
    if (isLarge || /\*(?!\))/.test(sql)) this.statements.delete(sql);
    else this.statements.set(sql, statement);
    return statement(values);
  }

  close(): void {
    this.statements.clear();
    this.db.close();
  }

  private async beginRead(): Promise<void> {
    await this.db.exec('pragma busy_timeout = 0; pragma query_only = on; begin');
    await this.db.exec('select 1 from sqlite_master limit 1');
  }

  /** It begins only once nobody reads. A commit that waits for a long read, such as a backup, keeps every other reader out. */
  private async beginWrite(): Promise<void> {
    const waitMs = ++this.attempts % INSIST.everyAttempts === 0 ? INSIST.ms : 0;
    await this.db.exec(
      `pragma query_only = off; pragma busy_timeout = ${waitMs}; begin exclusive; rollback; pragma busy_timeout = 0; begin immediate`,
    );
    this.attempts = 0;
    if (this.file) reserveJournal(`${this.file}-journal`);
  }

  /** Throws any other error again. */
  private noteLockedOut(error: unknown): void {
    if (!/^SQLITE_BUSY/.test((error as { code?: string }).code ?? '')) throw error;
    this.lockedOutAt = performance.now();
  }
}

/** The file's inode, and whether it can be written. */
function stateOf(file: string): string {
  const inode = statSync(file, { bigint: true, throwIfNoEntry: false })?.ino;
  try {
    accessSync(file, constants.W_OK);
    return `${inode} writable`;
  } catch {
    return `${inode} read-only`;
  }
}

/** Pads the journal, which cannot grow once the disk is full. Hold the write lock, so that nobody is using it. */
function reserveJournal(journal: string): void {
  try {
    const missing = JOURNAL_RESERVE_BYTES - statSync(journal).size;
    if (missing > 0) appendFileSync(journal, Buffer.alloc(missing));
  } catch {
    // There is no journal before the first write, and the transaction reports any other failure.
  }
}

/** SQLite gives its journal the permissions of this file. */
function createPrivately(file: string): void {
  if (statSync(file, { throwIfNoEntry: false })) return;
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  closeSync(openSync(file, 'a', 0o600));
}

/** libsql binds every number as a real, and aborts the process on a type that it does not know. */
function toSqlite(value: unknown): unknown {
  if (typeof value === 'boolean' || Number.isSafeInteger(value)) return BigInt(value as number);
  if (value === null || typeof value === 'string' || typeof value === 'number') return value;
  if (typeof value === 'bigint' && BigInt.asIntN(64, value) === value) return value;
  if (value instanceof Uint8Array) return Buffer.from(value.buffer, value.byteOffset, value.length);
  throw new TypeError('A column takes text, a number, bytes or null. Store anything else as JSON text.');
}
