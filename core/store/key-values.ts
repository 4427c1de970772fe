// One plugin's JSON values: checks what it is given, and makes each change to a key atomic across processes.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kysely } from 'kysely';
import type { KeyValues, StoreListOptions, StoreWriteOptions } from '../authoring/store.js';
import { StoreError } from '../model/tables.js';
import { within } from '../time/deadline.js';
import { WAIT_MS } from './backend.js';
import { isRunning } from './holder.js';
import { encodeValue, ValueRows } from './value-rows.js';
import type { Schema, ValueTables } from './value-tables.js';

const MAX_KEY_BYTES = 1024;
/** How long `update` waits for an async function. */
const CHANGE_MS = 30_000;
/** As long as an `update` may take, so that a process that is paused meanwhile keeps its key. */
const LEASE_MS = CHANGE_MS + WAIT_MS;

type Db = Kysely<Schema>;

export class StoredValues implements KeyValues {
  readonly location: string | undefined;
  private readonly owner: string;
  private readonly rows: ValueRows;

  constructor(
    private readonly shared: ValueTables,
    plugin: string,
    private readonly kind: 'plain' | 'encrypted',
  ) {
    const { file, isPostgres, name } = shared.database;
    this.location = isPostgres ? name : file;
    this.owner = `${kind}:${plugin}`;
    this.rows = new ValueRows(name, this.owner, kind === 'encrypted' ? shared.keys : undefined);
  }

  async get<T>(key: string): Promise<T | undefined> {
    const bytes = encodeKey(key);
    return (await this.read((db) => this.rows.get(db, bytes)))?.value as T | undefined;
  }

  async list<T>(prefix = '', { after, limit }: StoreListOptions = {}): Promise<{ key: string; value: T }[]> {
    if (limit !== undefined && !(Number.isSafeInteger(limit) && limit >= 0))
      throw new RangeError('limit is a whole number of entries.');
    const start = encodeKey(prefix);
    const next = after === undefined ? start : Buffer.concat([encodeKey(after), Buffer.of(0)]);
    // No UTF-8 text has the byte 0xff.
    const range = {
      from: next.compare(start) > 0 ? next : start,
      to: Buffer.concat([start, Buffer.of(0xff)]),
      limit,
    };
    const entries = (await this.read((db) => this.rows.list(db, range))) ?? [];
    return entries.map(({ key, value }) => ({ key, value: value as T }));
  }

  async set(key: string, value: unknown, { ttlMs, isCache }: StoreWriteOptions = {}): Promise<void> {
    const [bytes, json] = [encodeKey(key), encodeValue(value)];
    checkTtl(ttlMs);
    await this.inTurn(key, () =>
      this.whenFree(bytes, (db) => this.rows.put(db, bytes, json, expiryOf(ttlMs), isCache)),
    );
  }

  async delete(key: string): Promise<void> {
    const bytes = encodeKey(key);
    await this.inTurn(key, async () => {
      if (this.shared.database.exists())
        await this.whenFree(bytes, (db) => this.rows.put(db, bytes, undefined, null));
    });
  }

  async update<T, Next extends T | undefined>(
    key: string,
    change: (value: T | undefined) => Next | Promise<Next>,
    { ttlMs }: StoreWriteOptions = {},
  ): Promise<Next> {
    const bytes = encodeKey(key);
    checkTtl(ttlMs);
    return this.inTurn(key, async () => {
      const { next, save } = await this.whenFree(bytes, async (db) => {
        const old = await this.rows.get(db, bytes);
        const save = (db: Db, value: Next) => {
          const json = value === undefined ? undefined : encodeValue(value);
          return this.rows.put(db, bytes, json, expiryOf(ttlMs) ?? old?.expiresAt ?? null);
        };
        const next = change(old?.value as T | undefined);
        if (!isPromise(next)) {
          await save(db, next);
          return { next };
        }
        // Waiting in the transaction would lock all of a SQLite store, so only this key is leased.
        const pending = Promise.resolve(next);
        pending.catch(() => {});
        await this.rows.takeLease(db, bytes, this.shared.holder, Date.now() + LEASE_MS);
        return { next: pending, save };
      });
      return save ? this.saveUnderLease(bytes, next, save) : next;
    });
  }

  private async saveUnderLease<Next>(
    key: Buffer,
    pending: Promise<Next>,
    save: (db: Db, value: Next) => Promise<void>,
  ): Promise<Next> {
    const whileHeld = (work: (db: Db) => Promise<void>) =>
      this.write(key, async (db) => {
        if ((await this.rows.lease(db, key))?.holder !== this.shared.holder)
          throw this.unavailable('was not updated: this process stalled, and lost its lease on the key.');
        await work(db);
      });
    try {
      const value = await within(CHANGE_MS, pending, () => {
        throw new Error(
          `The function given to update() took over ${CHANGE_MS / 1000} s. It must not write its own key.`,
        );
      });
      await whileHeld((db) => save(db, value).then(() => this.rows.endLease(db, key)));
      return value;
    } catch (error) {
      await whileHeld((db) => this.rows.endLease(db, key)).catch(() => {});
      throw error;
    }
  }

  /** Runs `work` in a transaction, once no other process has the key leased. */
  private async whenFree<Result>(key: Buffer, work: (db: Db) => Promise<Result>): Promise<Result> {
    const deadline = performance.now() + 2 * CHANGE_MS;
    while (performance.now() < deadline) {
      const done = await this.write(key, async (db) => {
        const lease = await this.rows.lease(db, key);
        if (lease && this.isHeldByAnother(lease)) return undefined;
        // Its holder may only be stalled, and must not write after this.
        if (lease) await this.rows.endLease(db, key);
        return { result: await work(db) };
      });
      if (done) return done.result;
      await sleep(10 + Math.random() * 40);
    }
    throw this.unavailable('was not written: other processes kept the key for a minute.');
  }

  /** This host's writes to a key take turns, so a lease of its own is one that it failed to end. */
  private isHeldByAnother({ holder, expires_at }: Pick<Schema['leases'], 'holder' | 'expires_at'>): boolean {
    return holder !== this.shared.holder && expires_at > Date.now() && isRunning(holder) !== false;
  }

  /** Runs `work` after this process's earlier writes to the key. */
  private inTurn<Result>(key: string, work: () => Promise<Result>): Promise<Result> {
    const { turns, writes } = this.shared;
    writes.begin();
    return turns.run(`${this.owner}\0${key}`, work).finally(() => writes.end());
  }

  private async read<Result>(queries: (db: Db) => Promise<Result>): Promise<Result | undefined> {
    return this.shared.database.exists() ? this.shared.use().read(queries) : undefined;
  }

  private write<Result>(key: Buffer, queries: (db: Db) => Promise<Result>): Promise<Result> {
    // Encrypted writes share a lock, so that two replicas cannot start a store with different keys.
    return this.shared.use().write(queries, this.kind === 'encrypted' ? this.kind : `${this.owner}\0${key}`);
  }

  private unavailable(text: string): StoreError {
    return new StoreError('unavailable', `The store ${this.shared.database.name} ${text}`);
  }
}

function encodeKey(key: string): Buffer {
  // UTF-8 has no form for half a surrogate pair, so two such keys would become one.
  if (typeof key !== 'string' || /\p{Surrogate}/u.test(key))
    throw new TypeError("A store's key is well-formed text.");
  const bytes = Buffer.from(key);
  if (bytes.length <= MAX_KEY_BYTES) return bytes;
  throw new RangeError(
    `A store's key may be ${MAX_KEY_BYTES} bytes at most, and this one is ${bytes.length}. Use a hash of it.`,
  );
}

function checkTtl(ttlMs: number | undefined): void {
  if (ttlMs !== undefined && !(Number.isFinite(ttlMs) && ttlMs > 0))
    throw new RangeError(
      'ttlMs is a number of milliseconds above 0. Leave it out for a value that never expires.',
    );
}

function expiryOf(ttlMs: number | undefined): number | null {
  return ttlMs === undefined ? null : Math.min(Math.ceil(Date.now() + ttlMs), Number.MAX_SAFE_INTEGER);
}

function isPromise<T>(value: T | Promise<T>): value is Promise<T> {
  return typeof (value as Promise<T> | undefined)?.then === 'function';
}
