// The stored patterns of disabled tools.
import {
  createRevision,
  type Db,
  type Migration,
  type Revised,
  type Store,
  type Tables,
} from 'flowforge-mcp';

export type DisabledRow = {
  pattern: string;
  /** A `name` is a tool's, and a `plugin` a whole server's or plugin's. Both are matched literally, whatever characters they have. */
  kind: 'name' | 'glob' | 'plugin';
  disabled_by: string;
  /** In epoch milliseconds. */
  disabled_at: number;
};
export type Pattern = Pick<DisabledRow, 'pattern' | 'kind'>;
export type Schema = Revised & { disabled: DisabledRow };

const MIGRATIONS: Migration[] = [
  createRevision,
  (db) =>
    db.schema
      .createTable('disabled')
      .addColumn('pattern', 'text', (column) => column.notNull())
      .addColumn('kind', 'text', (column) => column.notNull())
      .addColumn('disabled_by', 'text', (column) => column.notNull())
      .addColumn('disabled_at', 'bigint', (column) => column.notNull())
      .execute(),
];

export function disabledTables(store: Store): Tables<Schema> {
  return store.tables('disabled', MIGRATIONS);
}

/** Oldest first. */
export function selectDisabled(db: Db<Schema>): Promise<DisabledRow[]> {
  return db.selectFrom('disabled').selectAll().orderBy('disabled_at').orderBy('pattern').execute();
}
