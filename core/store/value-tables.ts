// The tables that hold every plugin's JSON values in one database, and the deletion of expired rows.
import type { Kysely } from 'kysely';
import type { Migration } from '../model/tables.js';
import { WorkCounter } from '../time/deadline.js';
import { KeyedQueue } from '../time/keyed-queue.js';
import type { Database, NamespaceTables } from './database.js';
import { KeySource } from './encryption.js';
import { newHolder } from './holder.js';

const SWEEP_MS = 60_000;
const SWEEP_ROWS = 200;

/** Keys are UTF-8 bytes, which both databases compare and sort alike whatever their collation. */
export interface Schema {
  /** `key_id` is null unless the value is encrypted, and empty if it does not bind the store to its key. */
  entries: { owner: string; key: Buffer; key_id: string | null; expires_at: number | null; value: Buffer };
  /** A key is leased while an `update` waits for an async function. */
  leases: { owner: string; key: Buffer; holder: string; expires_at: number };
}

async function createTables(db: Kysely<Schema>): Promise<void> {
  const keyed = (name: keyof Schema) =>
    db.schema
      .createTable(name)
      .addColumn('owner', 'text', (column) => column.notNull())
      .addColumn('key', 'bytea', (column) => column.notNull())
      .addColumn('expires_at', 'bigint')
      .addPrimaryKeyConstraint(`${name}_key`, ['owner', 'key']);
  await keyed('entries')
    .addColumn('key_id', 'text')
    .addColumn('value', 'bytea', (column) => column.notNull())
    .execute();
  await keyed('leases').addColumn('holder', 'text').execute();
  for (const column of ['expires_at', 'key_id'])
    await db.schema.createIndex(`entries_${column}`).on('entries').column(column).execute();
}

const MIGRATIONS: Migration[] = [createTables];

export class ValueTables {
  readonly keys: KeySource;
  /** This host's name in the leases that it takes. */
  readonly holder: string = newHolder();
  /** The writes that have been asked for, which a shutdown waits for. */
  readonly writes = new WorkCounter();
  /** This process's writes to a key take turns. */
  readonly turns = new KeyedQueue();
  private readonly tables: NamespaceTables<Schema>;
  private sweeper: NodeJS.Timeout | undefined;

  constructor(readonly database: Database) {
    this.keys = new KeySource(database);
    this.tables = database.tables('values', MIGRATIONS);
  }

  /** From the first use on, expired rows are deleted every minute. */
  use(): NamespaceTables<Schema> {
    if (!this.sweeper && !this.database.options.isReadOnly) {
      this.sweeper = setInterval(() => this.sweep(), SWEEP_MS).unref();
      this.sweep();
    }
    return this.tables;
  }

  stopSweeping(): void {
    clearInterval(this.sweeper);
  }

  private sweep(): void {
    this.writes.begin();
    this.deleteExpired('entries')
      // On a full disk, the journal may have room for only a few rows.
      .catch(() => this.deleteExpired('entries', 1))
      .then(() => this.deleteExpired('leases'))
      // Reads skip expired rows, and the plugins that use the store hear of its failure.
      .catch((err) => this.database.options.log.debug({ err }, 'expired values were not deleted'))
      .finally(() => this.writes.end());
  }

  /** Looks before it writes, so that it neither creates the store nor locks it for nothing. */
  private async deleteExpired(table: keyof Schema, rowsAtOnce = SWEEP_ROWS): Promise<void> {
    const now = Date.now();
    const expired = (db: Kysely<Schema>) =>
      db.selectFrom(table).select(['owner', 'key']).where('expires_at', '<=', now).limit(rowsAtOnce);
    while (this.database.exists() && (await this.tables.read((db) => expired(db).executeTakeFirst()))) {
      await this.tables.write((db, sql) =>
        db
          .deleteFrom(table)
          .where(sql`(owner, key)`, 'in', expired(db))
          // PostgreSQL checks this again on a row that someone has renewed meanwhile.
          .where('expires_at', '<=', now)
          .execute(),
      );
    }
  }
}
