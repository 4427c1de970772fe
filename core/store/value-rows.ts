// The queries on one owner's values: JSON in, rows out, with expiry and encryption.
import { isUtf8 } from 'node:buffer';
import type { ExpressionBuilder, Kysely } from 'kysely';
import { parseJson, stringifyJson } from '../model/exact-json.js';
import { StoreError } from '../model/tables.js';
import type { Cipher, KeySource } from './encryption.js';
import type { Schema } from './value-tables.js';

const MAX_VALUE_BYTES = 32 * 1024 * 1024;

type Db = Kysely<Schema>;

export interface KeyRange {
  readonly from: Buffer;
  /** Not included. */
  readonly to: Buffer;
  readonly limit?: number;
}

export interface Entry {
  readonly key: string;
  readonly value: unknown;
  readonly expiresAt: number | null;
}

const isLive = ({ eb, or }: ExpressionBuilder<Schema, 'entries'>) =>
  or([eb('expires_at', 'is', null), eb('expires_at', '>', Date.now())]);

/** A value as the bytes of its JSON. */
export function encodeValue(value: unknown): Buffer {
  const json: string | undefined = stringifyJson(value);
  if (json === undefined) throw new TypeError(`The store holds JSON values, and not ${typeof value}.`);
  const bytes = Buffer.from(json);
  if (bytes.length <= MAX_VALUE_BYTES) return bytes;
  throw new RangeError(
    `A stored value may be 32 MiB of JSON at most, and this one is ${bytes.length} bytes.`,
  );
}

export class ValueRows {
  /** With `keys`, the values are encrypted. */
  constructor(
    private readonly store: string,
    private readonly owner: string,
    private readonly keys: KeySource | undefined,
  ) {}

  async get(db: Db, key: Buffer): Promise<Entry | undefined> {
    const [entry] = await this.list(db, { from: key, to: Buffer.concat([key, Buffer.of(0)]) });
    return entry;
  }

  async list(db: Db, { from, to, limit }: KeyRange): Promise<Entry[]> {
    const query = db
      .selectFrom('entries')
      .select(['key', 'value', 'key_id', 'expires_at'])
      .where('owner', '=', this.owner)
      .where('key', '>=', from)
      .where('key', '<', to)
      .where(isLive)
      .orderBy('key');
    const rows = await (limit === undefined ? query : query.limit(limit)).execute();
    const keyId = rows[0]?.key_id;
    // A wrong key is an error even if nothing is found.
    const cipher = keyId ? this.keys?.matching(keyId) : await this.cipherInUse(db);
    return rows.map(({ key, value, key_id, expires_at }) => {
      const place = this.placeOf(key);
      const json =
        key_id === '' ? this.keys?.tryDecrypt(value, place) : (cipher?.decrypt(value, place) ?? value);
      return { key: key.toString(), value: json && this.decode(json), expiresAt: expires_at };
    });
  }

  /** Without `json`, it deletes the key. */
  async put(
    db: Db,
    key: Buffer,
    json: Buffer | undefined,
    expiresAt: number | null,
    isCache = false,
  ): Promise<void> {
    const { owner } = this;
    let cipher = await this.cipherInUse(db);
    await db.deleteFrom('entries').where('owner', '=', owner).where('key', '=', key).execute();
    if (!json) return;
    cipher ??= await this.keys?.first();
    const value = cipher?.encrypt(json, this.placeOf(key)) ?? json;
    const keyId = cipher && (isCache ? '' : cipher.keyId);
    const row = { owner, key, value, key_id: keyId ?? null, expires_at: expiresAt };
    await db.insertInto('entries').values(row).execute();
  }

  lease(db: Db, key: Buffer): Promise<Pick<Schema['leases'], 'holder' | 'expires_at'> | undefined> {
    const query = db.selectFrom('leases').select(['holder', 'expires_at']);
    return query.where('owner', '=', this.owner).where('key', '=', key).executeTakeFirst();
  }

  async takeLease(db: Db, key: Buffer, holder: string, expiresAt: number): Promise<void> {
    await db.insertInto('leases').values({ owner: this.owner, key, holder, expires_at: expiresAt }).execute();
  }

  async endLease(db: Db, key: Buffer): Promise<void> {
    await db.deleteFrom('leases').where('owner', '=', this.owner).where('key', '=', key).execute();
  }

  /** All of a database's values have one key, so any of them shows whether this process has the right one. */
  private async cipherInUse(db: Db): Promise<Cipher | undefined> {
    if (!this.keys) return undefined;
    const encrypted = db.selectFrom('entries').select('key_id').where('key_id', '>', '').where(isLive);
    const row = await encrypted.orderBy('key_id').limit(1).executeTakeFirst();
    return row?.key_id ? this.keys.matching(row.key_id) : undefined;
  }

  private decode(json: Buffer): unknown {
    try {
      if (isUtf8(json)) return parseJson(json.toString());
    } catch {
      // The parser's own message would quote the value.
    }
    throw new StoreError(
      'damaged',
      `A value in the store ${this.store} is damaged. Restore a backup, or set it anew.`,
    );
  }

  private placeOf(key: Buffer): Buffer {
    return Buffer.concat([Buffer.from(`${this.owner}\0`), key]);
  }
}
