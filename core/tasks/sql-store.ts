// Tasks in a SQL database: a SQLite file, memory or PostgreSQL. Each host queues its own tasks in memory.
import { randomBytes } from 'node:crypto';
import { stringifyJson } from '../model/exact-json.js';
import type { Migration } from '../model/tables.js';
import type { Database, NamespaceTables } from '../store/database.js';
import { StoredValues } from '../store/key-values.js';
import { ValueTables } from '../store/value-tables.js';
import { type OpenTask, revisionOf, type Task } from './record.js';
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

/** The longest that `tasks.ttlMs` can be. */
const MAX_TTL_MS = 2 ** 31;

interface Schema {
  tasks: {
    id: string;
    account: string;
    /** Null once the task has ended and its closing audit line is written. */
    holder: string | null;
    revision: number;
    is_open: number;
    bytes: number;
    created_at: number;
    expires_at: number;
    evictable_at: number | null;
  };
  /** Apart, so that a change to a task's row does not rewrite a large result. */
  records: { id: string; text: string };
  /** `connection` is the pid of the PostgreSQL backend that took the last renewal. */
  leases: { holder: string; renewed_at: number; connection: number };
}

const MIGRATIONS: Migration[] = [
  async ({ schema }) => {
    let tasks = schema.createTable('tasks').addColumn('id', 'text', (id) => id.primaryKey());
    for (const name of ['account', 'holder']) tasks = tasks.addColumn(name, 'text');
    for (const name of ['revision', 'is_open', 'bytes', 'created_at', 'expires_at', 'evictable_at'])
      tasks = tasks.addColumn(name, 'bigint');
    const index = (name: string, columns: string[]) => schema.createIndex(name).on('tasks').columns(columns);
    for (const step of [
      tasks,
      index('by_account', ['account', 'expires_at', 'bytes', 'is_open', 'id']),
      index('by_holder', ['holder', 'created_at']),
      index('by_expiry', ['expires_at', 'bytes']),
      schema
        .createTable('records')
        .addColumn('id', 'text', (id) => id.primaryKey())
        .addColumn('text', 'text'),
      schema
        .createTable('leases')
        .addColumn('holder', 'text', (holder) => holder.primaryKey())
        .addColumn('renewed_at', 'bigint')
        .addColumn('connection', 'integer'),
    ])
      await step.execute();
  },
];

export class SqlStore implements TaskStore {
  readonly isDurable: boolean;
  private readonly tables: NamespaceTables<Schema>;
  private readonly values: ValueTables;
  private readonly queue = new Set<string>();
  private run: ((id: string) => Promise<void>) | undefined;

  constructor(
    private readonly database: Database,
    private readonly self: string,
    private freeSlots: number,
    /** Whether the database is only for tasks, and closes with this store. */
    private readonly ownsDatabase: boolean,
  ) {
    this.isDurable = database.isPostgres || database.file !== undefined;
    this.tables = database.tables('tasks', MIGRATIONS);
    this.values = new ValueTables(database);
  }

  async open(run: (id: string) => Promise<void>): Promise<void> {
    this.run = run;
  }

  async read(id: string): Promise<{ text: string; stamp: string } | undefined> {
    const row = await this.tables.read((db) =>
      db
        .selectFrom('tasks')
        .innerJoin('records', 'records.id', 'tasks.id')
        .select(['text', 'revision'])
        .where('tasks.id', '=', id)
        .executeTakeFirst(),
    );
    return row && { text: row.text, stamp: String(row.revision) };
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
      const text = stringifyJson(task);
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
        const live = db
          .selectFrom('tasks')
          .where('expires_at', '>', Date.now())
          .select(({ fn }) => fn.sum<number | null>('bytes').as('bytes'));
        const all = await live.executeTakeFirstOrThrow();
        const own = await live
          .select(({ fn }) => fn.sum<number | null>('is_open').as('open'))
          .where('account', '=', row.account)
          .executeTakeFirstOrThrow();
        const growth = row.bytes - (old?.bytes ?? 0);
        if (!old && (own.open ?? 0) >= quota.perCaller) throw new QuotaExceeded('perCaller');
        if ((own.bytes ?? 0) + growth > quota.callerBytes) throw new QuotaExceeded('callerBytes');
        if ((all.bytes ?? 0) + growth + (old ? 0 : (own.bytes ?? 0)) > quota.totalBytes)
          throw new QuotaExceeded('totalBytes');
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
      if (!oldest) return false;
      for (const table of ['records', 'tasks'] as const)
        await db.deleteFrom(table).where('id', '=', oldest.id).execute();
      return true;
    });
  }

  /** Kept as one of the store's encrypted values, so that the rules of `storeKey` hold for it. */
  async secret(): Promise<string | undefined> {
    if (!this.isDurable) return undefined;
    const orNew = (secret: string | undefined) => secret ?? randomBytes(32).toString('hex');
    return new StoredValues(this.values, '/tasks', 'encrypted').update('answers', orNew, {
      ttlMs: MAX_TTL_MS,
    });
  }

  /** Also removes what has expired. */
  renewLease(): Promise<void> {
    return this.tables.write(async (db, sql) => {
      const now = Date.now();
      const lease = {
        renewed_at: now,
        connection: this.database.isPostgres ? sql<number>`pg_backend_pid()` : 0,
      };
      await db
        .insertInto('leases')
        .values({ holder: this.self, ...lease })
        .onConflict((conflict) => conflict.column('holder').doUpdateSet(lease))
        .execute();
      const expired = db
        .selectFrom('tasks')
        .select('id')
        .where('expires_at', '<=', now)
        .where((is) => is('holder', 'is', null).or('expires_at', '<', now - AUDIT_GRACE_MS));
      for (const table of ['records', 'tasks'] as const)
        await db.deleteFrom(table).where('id', 'in', expired).execute();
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

  async enqueue({ id }: OpenTask): Promise<void> {
    this.queue.add(id);
    this.dispatch();
  }

  async close(): Promise<void> {
    this.values.stopSweeping();
    await this.removeHost(this.self).catch(() => {});
    if (this.ownsDatabase) await this.database.close();
  }

  private dispatch(): void {
    for (const id of this.queue) {
      if (this.freeSlots === 0 || !this.run) return;
      this.queue.delete(id);
      this.freeSlots--;
      void this.run(id).then(() => {
        this.freeSlots++;
        this.dispatch();
      });
    }
  }
}
