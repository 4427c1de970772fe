// The stored state of each request. What an approver reads is kept apart, encrypted (see requests.ts).
import type { Migration, Store, Tables } from 'flowforge-mcp';

export type Row = {
  id: string;
  /** A keyed digest of all that the request is bound to. */
  binding: string;
  /** Empty without authentication. */
  caller: string;
  state: 'pending' | 'approved' | 'rejected' | 'used';
  /** A JSON list of the scopes that no approver has had yet, or else that the last one had. */
  needs: string;
  /** A JSON list of those who have approved, or of the one who rejected. */
  deciders: string;
  reason: string | null;
  /** How many runs of its call have passed. Each question ends a run. */
  runs: number;
  created_at: number;
  /** When its present state ends. */
  expires_at: number;
  /** When the webhook is next due, if it has yet to be delivered. */
  notify_at: number | null;
  attempts: number;
};

export type Schema = { requests: Row };
export type Db = Parameters<Parameters<Tables<Schema>['read']>[0]>[0];

const MIGRATIONS: Migration[] = [
  async (db) => {
    let table = db.schema.createTable('requests').addColumn('id', 'text', (column) => column.primaryKey());
    for (const name of ['binding', 'caller', 'state', 'needs', 'deciders'])
      table = table.addColumn(name, 'text', (column) => column.notNull());
    for (const name of ['runs', 'created_at', 'expires_at', 'attempts'])
      table = table.addColumn(name, 'bigint', (column) => column.notNull());
    await table.addColumn('reason', 'text').addColumn('notify_at', 'bigint').execute();
    for (const column of ['binding', 'state', 'expires_at'])
      await db.schema.createIndex(`requests_by_${column}`).on('requests').column(column).execute();
  },
];

export function approvalTables(store: Store): Tables<Schema> {
  return store.tables('approvals', MIGRATIONS);
}

export function selectRow(db: Db, id: string): Promise<Row | undefined> {
  return db.selectFrom('requests').selectAll().where('id', '=', id).executeTakeFirst();
}

/** Oldest first. */
export function selectPending(db: Db): Promise<Row[]> {
  return db
    .selectFrom('requests')
    .selectAll()
    .where('state', '=', 'pending')
    .where('expires_at', '>', Date.now())
    .orderBy('created_at')
    .orderBy('id')
    .execute();
}

export async function updateRow(db: Db, row: Row, changes: Partial<Row>): Promise<Row> {
  await db.updateTable('requests').set(changes).where('id', '=', row.id).execute();
  return { ...row, ...changes };
}

export function isPending({ state, expires_at }: Row): boolean {
  return state === 'pending' && expires_at > Date.now();
}

export function listIn(column: string): string[] {
  return JSON.parse(column);
}
