// The managed keys that a running host knows.
import {
  type Identity,
  type Logger,
  ownerChains,
  type Store,
  TableWatcher,
  type TokenInfo,
  ToolError,
} from 'flowforge-mcp';
import { LastUse } from './last-use.js';
import { hashOf, type KeyRow, keyTables, ownersOf, type Schema, selectKeys } from './table.js';

/** With the key's id after it, so that a new key of an old name is another caller. */
const ISSUER = 'urn:flowforge-mcp:key:';

type KeyIdentity = Extract<Identity, { key: string }>;

export class KeyList {
  private byHash = new Map<string, { row: KeyRow; identity?: KeyIdentity }>();
  private chainOf = ownerChains([]);
  /** By issuer. It only grows, so that restoring an old backup brings no key back. */
  private readonly revoked = new Set<string>();
  private readonly watcher: TableWatcher<Schema, KeyRow>;
  private readonly lastUse: LastUse;

  constructor(store: Store, log: Logger) {
    const tables = keyTables(store);
    this.watcher = new TableWatcher({
      tables,
      log,
      meanwhile: 'managed keys get 503',
      select: selectKeys,
      apply: (rows) => this.replace(rows),
    });
    this.lastUse = new LastUse(tables, log, () => this.watcher.poll().then(() => !this.watcher.problem));
  }

  async init(): Promise<void> {
    await this.watcher.start();
    this.lastUse.start();
  }

  async dispose(): Promise<void> {
    this.watcher.stop();
    await this.lastUse.stop();
  }

  /** @throws ToolError for a key that is refused, and any other error if the store cannot be read. */
  async identify(key: string): Promise<Identity> {
    const hash = hashOf(key);
    // It may have been added a moment ago.
    if (!this.byHash.has(hash)) await this.watcher.catchUp();
    const { problem } = this.watcher;
    if (problem) throw problem;
    const known = this.byHash.get(hash);
    if (!known) throw new ToolError('The API key is not known.');
    const { row } = known;
    known.identity ??= {
      ...identityOf(row),
      ...(row.owner && { owner: row.owner, owners: this.chainOf(ownersOf(row)) }),
    };
    const { identity } = known;
    this.refuseEnded({ iss: identity.iss, expiration: identity.exp });
    this.lastUse.note(row.id);
    return identity;
  }

  /** @throws ToolError for the holder of a managed key that has been revoked or has expired. */
  refuseEnded({ iss, expiration = Infinity }: Pick<TokenInfo, 'iss' | 'expiration'>): void {
    if (!iss?.startsWith(ISSUER)) return;
    if (this.revoked.has(iss)) throw new ToolError('The API key has been revoked.');
    if (expiration * 1000 <= Date.now()) throw new ToolError('The API key has expired.');
  }

  private replace(rows: readonly KeyRow[]): void {
    const earlier = this.byHash;
    this.byHash = new Map();
    // Ended keys too: what such a key made is still its owner's.
    this.chainOf = ownerChains(
      rows.flatMap((row) => {
        const names = [row.name, `${ISSUER}${row.id}#${row.name}`];
        return [{ names }, ...ownersOf(row).map((owner) => ({ names, owner }))];
      }),
    );
    for (const row of rows) {
      // Nothing of a key changes but its end, its last use and the owners of its owner.
      this.byHash.set(row.hash, (!row.owner && earlier.get(row.hash)) || { row });
      if (row.revoked_at !== null) this.revoked.add(ISSUER + row.id);
    }
  }
}

export function isManagedIssuer(issuer: string): boolean {
  return issuer.startsWith(ISSUER);
}

export function identityOf({ id, name, scopes, expires_at }: KeyRow): KeyIdentity {
  const expiry = expires_at !== null && { exp: expires_at / 1000 };
  return { key: name, iss: ISSUER + id, scopes: scopes.split(' '), ...expiry };
}
