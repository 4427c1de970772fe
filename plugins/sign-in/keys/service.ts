// Adds, lists and revokes managed keys, for the commands and for other plugins.
import { randomUUID } from 'node:crypto';
import {
  type CallerInfo,
  expandScopes,
  formatTime,
  inject,
  OPTIONS,
  parseDuration,
  personOf,
  type RouteContext,
  requireSharedStore,
  revise,
  Service,
  Setup,
  Store,
  splitScopes,
  type Tables,
  ToolError,
  usageError,
} from 'flowforge-mcp';
import { callerIn } from '../caller-name.js';
import type { Options } from './options.js';
import {
  activeKey,
  hashOf,
  type KeyRow,
  keyTables,
  newKey,
  type Schema,
  selectKeys,
  stateOf,
} from './table.js';

const NAME = /^[\p{L}\p{N}][\p{L}\p{N}._@:/-]{0,99}$/u;
// RFC 6749, section 3.3.
const SCOPE = /^[\x21\x23-\x5b\x5d-\x7e]+$/;

export interface KeyRequest {
  readonly name: string;
  /** Each may hold several, separated by spaces or commas. */
  readonly scopes?: readonly string[];
  /** Such as `90d`. */
  readonly expires?: string;
  readonly owner?: string;
  /** The caller who makes it. The key is then theirs, under every name that they have. */
  readonly maker?: CallerInfo;
}

/** Times are in ISO 8601. */
export interface ManagedKey {
  readonly name: string;
  readonly state: 'active' | 'expired' | 'revoked';
  readonly scopes: readonly string[];
  readonly owner: string | null;
  readonly createdAt: string | null;
  readonly expiresAt: string | null;
  readonly revokedAt: string | null;
  readonly lastUsedAt: string | null;
}

/** A route's or a command's context. */
type Audited = Pick<RouteContext, 'audit'>;

/** Exported under the token `sign-in:keys`. Bad input throws a `usageError`. */
@Service()
export class ManagedKeys {
  constructor(
    @inject(Store) private readonly store: Store,
    @inject(OPTIONS) private readonly options: Options,
    @inject(Setup) private readonly setup: Setup,
  ) {}

  /** The names of the config's own keys. */
  get configured(): readonly string[] {
    return this.options.takenNames;
  }

  /** All that a key with these scopes would hold, implied ones included. */
  granted(words: readonly string[]): string[] {
    return [...expandScopes(scopesIn(words), this.options.impliedScopes)];
  }

  /** Oldest first. */
  async list(): Promise<ManagedKey[]> {
    return (await this.tables().read((db) => selectKeys(db))).map(describe);
  }

  /** Only its hash is stored, so `secret` cannot be had again. */
  async add(
    { name, scopes = [], expires, owner, maker }: KeyRequest,
    ctx: Audited,
  ): Promise<ManagedKey & { readonly secret: string }> {
    const tables = this.tables();
    if (!NAME.test(name))
      throw usageError('A name has up to 100 letters, digits and ._@:/-, and starts with a letter or digit.');
    if (this.configured.includes(name))
      throw new ToolError(`The config has a key named "${name}". Choose another name.`);
    const secret = newKey();
    const ownerName = owner ?? maker?.tokenInfo?.email ?? maker?.tokenInfo?.sub ?? maker?.callerId;
    const row: KeyRow = {
      id: randomUUID(),
      name,
      hash: hashOf(secret),
      scopes: scopesIn(scopes).join(' '),
      created_at: Date.now(),
      expires_at: expiryIn(expires),
      revoked_at: null,
      used_at: null,
      owner: ownerName === undefined ? null : callerIn(ownerName),
      maker: maker ? JSON.stringify(personOf(maker)) : null,
    };
    await revise(tables, async (db) => {
      if (await activeKey(db, name))
        throw new ToolError(
          `There is already a key named "${name}". Choose another name, or revoke it first.`,
        );
      await db.insertInto('keys').values(row).execute();
    });
    const key = describe(row);
    ctx.audit({
      target: name,
      scopes: key.scopes,
      owner: key.owner ?? undefined,
      expiresAt: key.expiresAt ?? undefined,
    });
    return { ...key, secret };
  }

  /** Gives `false`, and changes nothing, if no managed key ever had the name. */
  async revoke(name: string, ctx: Audited): Promise<boolean> {
    const tables = this.tables();
    if (!NAME.test(name) || (await tables.read((db) => selectKeys(db, name))).length === 0) return false;
    await revise(tables, (db) =>
      db
        .updateTable('keys')
        .set({ revoked_at: Date.now() })
        .where('name', '=', name)
        .where('revoked_at', 'is', null)
        .execute(),
    );
    ctx.audit({ target: name });
    return true;
  }

  private tables(): Tables<Schema> {
    // A host reaches its own store, even one in memory.
    if (!this.setup.isServing) requireSharedStore(this.store);
    return keyTables(this.store);
  }
}

function scopesIn(words: readonly string[]): string[] {
  const scopes = [...new Set(splitScopes(words))];
  if (scopes.length === 0)
    throw usageError("Give the key's scopes, such as orders:read, or * for all of them.");
  if (scopes.some((scope) => /^[[{"']*anyOf["']?(:|$)/.test(scope)))
    throw usageError('anyOf is only for scopes that are needed. List each scope that the key is given.');
  if (scopes.every((scope) => SCOPE.test(scope))) return scopes;
  throw usageError('A scope is printable ASCII without spaces, quotes or backslashes, such as orders:write.');
}

function expiryIn(duration: string | undefined): number | null {
  if (duration === undefined) return null;
  const ms = parseDuration(duration);
  if (ms) return Math.ceil(Date.now() / 1000) * 1000 + ms;
  throw usageError('An expiry is a whole number above 0 and a unit (s, m, h, d or w), such as 90d.');
}

function describe(key: KeyRow): ManagedKey {
  return {
    name: key.name,
    state: stateOf(key),
    scopes: key.scopes.split(' '),
    owner: key.owner,
    createdAt: formatTime(key.created_at),
    expiresAt: formatTime(key.expires_at),
    revokedAt: formatTime(key.revoked_at),
    lastUsedAt: formatTime(key.used_at),
  };
}
