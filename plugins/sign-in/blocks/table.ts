// The stored blocks.
import {
  createRevision,
  type Db,
  type Migration,
  normalizeCaller,
  type Revised,
  revise,
  type Store,
  type Tables,
} from 'flowforge-mcp';

/** `unblock` keeps the row, so that a host can tell it from a store that has lost the block. */
export type BlockRow = { caller: string; state: 'blocked' | 'unblocked'; changed_at: number };
export type Schema = Revised & { blocks: BlockRow };

const MIGRATIONS: Migration[] = [
  createRevision,
  (db) =>
    db.schema
      .createTable('blocks')
      .addColumn('caller', 'text', (column) => column.primaryKey())
      .addColumn('state', 'text', (column) => column.notNull())
      .addColumn('changed_at', 'bigint', (column) => column.notNull())
      .execute(),
];

export function blockTables(store: Store): Tables<Schema> {
  return store.tables('blocks', MIGRATIONS);
}

export function selectBlocks(db: Db<Schema>): Promise<BlockRow[]> {
  return db.selectFrom('blocks').select(['caller', 'state', 'changed_at']).orderBy('changed_at').execute();
}

/** Gives whether the store had the caller blocked before. */
export function setState(store: Store, name: string, state: BlockRow['state']): Promise<boolean> {
  const caller = normalizeCaller(name);
  return revise(blockTables(store), async (db) => {
    const old = await db
      .selectFrom('blocks')
      .select(['state', 'changed_at'])
      .where('caller', '=', caller)
      .executeTakeFirst();
    // Later than the last change, even if that was made by a clock that is ahead.
    const change = { state, changed_at: Math.max(Date.now(), (old?.changed_at ?? 0) + 1) };
    await db
      .insertInto('blocks')
      .values({ caller, ...change })
      .onConflict((conflict) => conflict.column('caller').doUpdateSet(change))
      .execute();
    return old?.state === 'blocked';
  });
}
