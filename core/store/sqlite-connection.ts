// One connection to SQLite, through libsql, which never blocks the event loop on a lock or on the disk's sync.
import { closeSync, mkdirSync, openSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { QueryResult } from 'kysely';
import Libsql from 'libsql/promise';
import { LRUCache } from 'lru-cache';
import { WAIT_MS } from './backend.js';

/** libsql's own types leave these as `any`. */
interface Statement {
  columns(): unknown[];
  all(parameters: unknown[]): Promise<Record<string, unknown>[]>;
  run(parameters: unknown[]): { changes: number };
}

// Not WAL: libsql has SQLite 3.45.1, and before 3.51.3 two processes that write and checkpoint at once can corrupt
// a database in that mode (sqlite.org/wal.html#walresetbug). A journal that is kept is faster than one that is
// deleted, and leaves room to delete rows on a full disk.
const SETTINGS =
  'pragma journal_mode = persist; pragma journal_size_limit = 1048576; pragma secure_delete = on';

export class SqliteConnection {
  private readonly db: Libsql;
  private readonly statements = new LRUCache<string, Statement>({ max: 200 });
  private readonly inode: bigint | undefined;
  private isConfigured = false;

  constructor(private readonly file: string | undefined) {
    if (file) createPrivately(file);
    this.inode = this.currentInode();
    this.db = new Libsql(file ?? ':memory:', {});
  }

  /** Whether the file was deleted or replaced, as by restoring a backup. */
  get isStale(): boolean {
    return this.inode !== this.currentInode();
  }

  get inTransaction(): boolean {
    return Reflect.get(this.db, 'inTransaction');
  }

  /** Takes its lock at once, so that no later statement can find the file locked. */
  async begin(mode: 'read' | 'write'): Promise<void> {
    if (!this.isConfigured) await this.command(SETTINGS);
    this.isConfigured = true;
    if (mode === 'write') return this.command('pragma query_only = off; begin immediate');
    await this.command('pragma query_only = on; begin');
    await this.command('select 1 from sqlite_master limit 1');
  }

  /** Runs off the main thread, and waits while another process holds the file's lock. */
  async command(sql: string): Promise<void> {
    const deadline = performance.now() + WAIT_MS;
    for (;;) {
      try {
        return await this.db.exec(sql);
      } catch (error) {
        const isBusy = (error as { code?: string }).code?.startsWith('SQLITE_BUSY');
        if (!isBusy || performance.now() > deadline) throw error;
        await sleep(1 + Math.random() * 5);
      }
    }
  }

  async query(sql: string, parameters: readonly unknown[] = []): Promise<QueryResult<unknown>> {
    const values = parameters.map(toSqlite);
    const statement: Statement = this.statements.get(sql) ?? (await this.db.prepare(sql));
    // A statement keeps its last parameters in memory.
    const isLarge = values.some((value) => ((value as { length?: number } | null)?.length ?? 0) > 65_536);
    if (isLarge) this.statements.delete(sql);
    else this.statements.set(sql, statement);
    if (statement.columns().length === 0)
      return { rows: [], numAffectedRows: BigInt(statement.run(values).changes) };
    const rows = await statement.all(values);
    for (const row of rows) {
      for (const [column, value] of Object.entries(row))
        if (value instanceof ArrayBuffer) row[column] = Buffer.from(value);
    }
    return { rows };
  }

  close(): void {
    this.statements.clear();
    this.db.close();
  }

  private currentInode(): bigint | undefined {
    return this.file ? statSync(this.file, { bigint: true, throwIfNoEntry: false })?.ino : undefined;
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
