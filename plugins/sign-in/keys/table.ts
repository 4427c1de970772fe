// The stored keys, and the form of a key.
import { createHash, randomBytes } from 'node:crypto';
import {
  createRevision,
  type Db,
  type Migration,
  type Revised,
  type Store,
  type Tables,
} from 'flowforge-mcp';

/** By this the host, and a scanner for leaked secrets, knows a managed key. */
const PREFIX = 'ffmcp_';

/** Times are epoch milliseconds. A row is never deleted, so its holder can be told what became of the key. */
export type KeyRow = {
  id: string;
  name: string;
  hash: string;
  /** Separated by spaces. */
  scopes: string;
  created_at: number;
  expires_at: number | null;
  revoked_at: number | null;
  used_at: number | null;
  /** Whose it is, named as for `block`. */
  owner: string | null;
  /** The JSON of the `Person` who made it, unless the operator did. */
  maker: string | null;
};
export type Schema = Revised & { keys: KeyRow };

const MIGRATIONS: Migration[] = [
  createRevision,
  (db) =>
    db.schema
      .createTable('keys')
      .addColumn('id', 'text', (column) => column.primaryKey())
      .addColumn('name', 'text', (column) => column.notNull())
      .addColumn('hash', 'text', (column) => column.notNull())
      .addColumn('scopes', 'text', (column) => column.notNull())
      .addColumn('created_at', 'bigint', (column) => column.notNull())
      .addColumn('expires_at', 'bigint')
      .addColumn('revoked_at', 'bigint')
      .addColumn('used_at', 'bigint')
      .execute(),
  (db) => db.schema.alterTable('keys').addColumn('owner', 'text').execute(),
  (db) => db.schema.alterTable('keys').addColumn('maker', 'text').execute(),
];

export function keyTables(store: Store): Tables<Schema> {
  return store.tables('keys', MIGRATIONS);
}

/** Every key, or those of one name, oldest first. */
export function selectKeys(db: Db<Schema>, name?: string): Promise<KeyRow[]> {
  const all = db.selectFrom('keys').selectAll().orderBy('created_at');
  return (name === undefined ? all : all.where('name', '=', name)).execute();
}

export async function activeKey(db: Db<Schema>, name: string): Promise<KeyRow | undefined> {
  return (await selectKeys(db, name)).find((key) => stateOf(key) === 'active');
}

export function stateOf({ revoked_at, expires_at }: KeyRow): 'active' | 'expired' | 'revoked' {
  if (revoked_at !== null) return 'revoked';
  return expires_at !== null && expires_at <= Date.now() ? 'expired' : 'active';
}

/** Its owner, and every name of whoever made it. */
export function ownersOf({ owner, maker }: KeyRow): string[] {
  return [...(owner ? [owner] : []), ...JSON.parse(maker ?? '[]')];
}

/** Also true of one that is mistyped or cut short. The tokens of `oidc` go on with their kind, as in `ffmcp_at_`. */
export function looksLikeKey(credential: string): boolean {
  return credential.startsWith(PREFIX) && !/^[a-z]{2}_/.test(credential.slice(PREFIX.length));
}

export function newKey(): string {
  return PREFIX + randomBytes(32).toString('hex');
}

/** A key is 256 random bits, so it needs no salt and no slow hash. */
export function hashOf(key: string): string {
  return createHash('sha256').update(key).digest('hex');
}
