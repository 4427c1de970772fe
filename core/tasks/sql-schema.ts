// The tables that hold tasks in a SQL database, and their migrations.
import type { Kysely } from 'kysely';
import type { Migration } from '../model/tables.js';

export interface Schema {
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

export type Db = Kysely<Schema>;

export const MIGRATIONS: Migration[] = [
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
