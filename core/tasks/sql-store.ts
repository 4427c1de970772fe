// Tasks in a SQL database: a SQLite file, memory or PostgreSQL. Each host queues its own tasks in memory.
import { isUtf8 } from 'node:buffer';
import type { TaskSettings } from '../config/tasks.js';
import type { Database, NamespaceTables } from '../store/database.js';
import { ValueTables } from '../store/value-tables.js';
import { type OpenTask, revisionOf, stringifyTask, type Task } from './record.js';
import { type Db, MIGRATIONS, type Schema } from './sql-schema.js';
import { answerSecret } from './sql-secret.js';
import {
  AUDIT_GRACE_MS,
  accountOf,
  type Lease,
  type Quota,
  QuotaExceeded,
  type Replaced,
  sizeOfTask,
  type TaskStore,
} from './store.js';

/** Expired tasks are deleted in steps of about this size, as SQLite needs room on the disk to journal each step. */
const SWEEP_BYTES = 512 * 1024;

export class SqlStore implements TaskStore {
  readonly isDurable: boolean;
  private readonly tables: NamespaceTables<Schema>;
  private readonly values: ValueTables;
  /** The id of each waiting task, with its caller's. */
  private readonly queue = new Map<string, string | undefined>();
  /** The caller of each run that is under way. */
  private readonly running: (string | undefined)[] = [];
  private run: ((id: string) => Promise<void>) | undefined;

  constructor(
    private readonly database: Database,
    private readonly self: string,
    private readonly settings: TaskSettings,
    /** Whether the database is only for tasks, and closes with this store. */
    private readonly ownsDatabase: boolean,
    /** How many tasks of one authenticated caller may run at once. */
    private readonly runsPerCaller = Infinity,
  ) {
    this.isDurable = database.isPostgres || database.file !== undefined;
    this.tables = database.tables('tasks', MIGRATIONS);
    this.values = new ValueTables(database);
  }

  async open(run: (id: string) => Promise<void>): Promise<void> {
    this.run = run;
  }

  async read(id: string): Promise<{ text: string; stamp: string } | undefined> {
    const row = await this.tables.read((db, sql) =>
      db
        .selectFrom('tasks')
        .innerJoin('records', 'records.id', 'tasks.id')
        .select('revision')
        // As bytes, so that text that is not UTF-8 is one damaged task, and not a failure of the store.
        .select(
          (this.database.isPostgres
            ? sql<Buffer>`convert_to(text, 'UTF8')`
            : sql<Buffer>`cast(text as blob)`
          ).as('bytes'),
        )
        .where('tasks.id', '=', id)
        .executeTakeFirst(),
    );
    return row && { text: isUtf8(row.bytes) ? row.bytes.toString() : '', stamp: String(row.revision) };
  }

  /** With `isListed` false, an ended task gets no closing audit line from any host. */
  write(task: Task, replaced: Replaced | undefined, quota?: Quota, isListed = true): Promise<boolean> {
    const { id } = task;
    return this.tables.write(async (db) => {
      const old = await db
        .selectFrom('tasks')
        .select(['revision', 'bytes'])
        .where('id', '=', id)
        .executeTakeFirst();
      if ((old && String(old.revision)) !== replaced?.stamp) return false;
      // Only now, so that writes that wait for their turn do not each hold a copy of their result.
      const text = stringifyTask(task);
      const row = {
        account: accountOf(task),
        holder: isListed ? task.holder : null,
        revision: revisionOf(task),
        is_open: Number(task.phase !== 'ended'),
        bytes: sizeOfTask(task, text),
        created_at: task.createdAt,
        expires_at: task.expiresAt,
      };
      if (quota) {
        const accounts = await db
          .selectFrom('tasks')
          .where('expires_at', '>', Date.now())
          .groupBy('account')
          .select(({ fn }) => [
            'account',
            fn.sum<number>('bytes').as('bytes'),
            fn.sum<number>('is_open').as('open'),
          ])
          .execute();
        const own = accounts.find(({ account }) => account === row.account) ?? { bytes: 0, open: 0 };
        const most = this.isDurable ? quota.callerBytes : Infinity;
        const others = accounts.reduce((sum, one) => sum + (one === own ? 0 : Math.min(one.bytes, most)), 0);
        const needed = own.bytes + row.bytes - (old?.bytes ?? 0);
        if (!old && own.open >= quota.perCaller) throw new QuotaExceeded('perCaller');
        if (needed > quota.callerBytes) throw new QuotaExceeded('callerBytes');
        if (others + needed + (old ? 0 : own.bytes) > quota.totalBytes) throw new QuotaExceeded('totalBytes');
      }
      if (old) {
        await db.updateTable('tasks').set(row).where('id', '=', id).execute();
        await db.updateTable('records').set({ text }).where('id', '=', id).execute();
      } else {
        await db
          .insertInto('tasks')
          .values({ id, ...row })
          .execute();
        await db.insertInto('records').values({ id, text }).execute();
      }
      return true;
    });
  }

  async listedUnder(holder: string): Promise<Map<string, number>> {
    const rows = await this.tables.read((db) =>
      db
        .selectFrom('tasks')
        .select(['id', 'revision'])
        .where('holder', '=', holder)
        .orderBy('created_at')
        .execute(),
    );
    return new Map(rows.map(({ id, revision }) => [id, revision]));
  }

  async unlist({ id, holder }: Task): Promise<void> {
    await this.tables.write((db) =>
      db
        .updateTable('tasks')
        .set({ holder: null })
        .where('id', '=', id)
        .where('holder', '=', holder)
        .execute(),
    );
  }

  async allowEviction({ id }: Task, at: number): Promise<void> {
    await this.tables.write((db) =>
      db
        .updateTable('tasks')
        .set({ evictable_at: at })
        .where('id', '=', id)
        .where((is) => is('evictable_at', 'is', null).or('evictable_at', '>', at))
        .execute(),
    );
  }

  evict(account?: string): Promise<boolean> {
    return this.tables.write(async (db) => {
      const evictable = db
        .selectFrom('tasks')
        .select('id')
        .where('evictable_at', '<=', Date.now())
        .orderBy('evictable_at')
        .limit(1);
      const oldest = await (account
        ? evictable.where('account', '=', account)
        : evictable
      ).executeTakeFirst();
      if (oldest) await remove(db, [oldest]);
      return !!oldest;
    });
  }

  async removeExpired(): Promise<boolean> {
    const now = Date.now();
    const expired = await this.tables.read((db) =>
      db
        .selectFrom('tasks')
        .select(['id', 'bytes'])
        .where('expires_at', '<=', now)
        .where((is) => is('holder', 'is', null).or('expires_at', '<', now - AUDIT_GRACE_MS))
        // The smallest first, so that one that is too large for a full disk does not hold up the rest.
        .orderBy('bytes')
        .limit(128)
        .execute(),
    );
    const step = expired.filter(({ bytes }, before) => before === 0 || bytes * (before + 1) <= SWEEP_BYTES);
    if (step.length === 0) return false;
    await this.tables.write((db) => remove(db, step));
    return true;
  }

  async secret(): Promise<string | undefined> {
    return this.isDurable ? answerSecret(this.tables, this.values, this.settings.ttlMs) : undefined;
  }

  renewLease(): Promise<void> {
    return this.tables.write(async (db, sql) => {
      const lease = {
        renewed_at: Date.now(),
        connection: this.database.isPostgres ? sql<number>`pg_backend_pid()` : 0,
      };
      await db
        .insertInto('leases')
        .values({ holder: this.self, ...lease })
        .onConflict((conflict) => conflict.column('holder').doUpdateSet(lease))
        .execute();
    });
  }

  leases(): Promise<Lease[]> {
    return this.tables.read(async (db, sql) => {
      const leases = new Map(
        (await db.selectFrom('leases').selectAll().execute()).map((row) => [row.holder, row]),
      );
      const listed = await db
        .selectFrom('tasks')
        .select('holder')
        .distinct()
        .where('holder', '>', '')
        .execute();
      const backends = this.database.isPostgres
        ? (await sql<{ pid: number }>`select pid from pg_stat_activity`.execute(db)).rows
        : [];
      const holders = new Set([...leases.keys(), ...listed.map(({ holder }) => String(holder))]);
      holders.delete(this.self);
      return [...holders].map((holder) => {
        const lease = leases.get(holder);
        const isConnected = backends.some(({ pid }) => pid === lease?.connection);
        return { holder, ageMs: lease && Date.now() - lease.renewed_at, isConnected, predatesRestart: false };
      });
    });
  }

  async removeHost(holder: string): Promise<void> {
    await this.tables.write((db) => db.deleteFrom('leases').where('holder', '=', holder).execute());
  }

  async enqueue({ id, caller }: OpenTask): Promise<void> {
    this.queue.set(id, caller?.id);
    this.dispatch();
  }

  async close(): Promise<void> {
    this.values.stopSweeping();
    await this.removeHost(this.self).catch(() => {});
    if (this.ownsDatabase) await this.database.close();
  }

  private dispatch(): void {
    const { running } = this;
    for (const [id, caller] of this.queue) {
      if (running.length >= this.settings.concurrency || !this.run) return;
      if (caller && running.filter((other) => other === caller).length >= this.runsPerCaller) continue;
      this.queue.delete(id);
      running.push(caller);
      void this.run(id).then(() => {
        running.splice(running.indexOf(caller), 1);
        this.dispatch();
      });
    }
  }
}

async function remove(db: Db, tasks: { id: string }[]): Promise<void> {
  const ids = tasks.map(({ id }) => id);
  for (const table of ['records', 'tasks'] as const)
    await db.deleteFrom(table).where('id', 'in', ids).execute();
}
