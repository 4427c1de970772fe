// The `Store` service: state that outlives the process, and that several processes share.
import type { Migration, Tables } from '../model/tables.js';

export interface StoreWriteOptions {
  /** The value is deleted after this long. */
  readonly ttlMs?: number;
  /** For `set` of an encrypted value that can be made again. Under another key, it reads as `undefined`. */
  readonly isCache?: boolean;
}

export interface StoreListOptions {
  /** Starts after this key, to read the next page. */
  readonly after?: string;
  readonly limit?: number;
}

/** JSON values by key. Each method rejects with a `StoreError` if the database fails. */
export abstract class KeyValues {
  /** The file's path, or the URL without its credentials. Unset in memory. */
  abstract readonly location: string | undefined;
  /** `undefined` if the key is missing or has expired. */
  abstract get<T = unknown>(key: string): Promise<T | undefined>;
  /** Without `ttlMs` the value never expires. */
  abstract set(key: string, value: unknown, options?: StoreWriteOptions): Promise<void>;
  abstract delete(key: string): Promise<void>;
  /** The entries whose keys start with exactly this text, sorted by key. */
  abstract list<T = unknown>(
    prefix?: string,
    options?: StoreListOptions,
  ): Promise<{ key: string; value: T }[]>;
  /**
   * Stores and returns what `change` makes of the value; `undefined` deletes it. `change` runs once, and no process
   * writes this key meanwhile. The value keeps its expiry, unless `ttlMs` sets a new one.
   */
  abstract update<T = unknown, Next extends T | undefined = T>(
    key: string,
    change: (value: T | undefined) => Next | Promise<Next>,
    options?: StoreWriteOptions,
  ): Promise<Next>;
  abstract update<T>(
    key: string,
    change: (value: T | undefined) => T | undefined | Promise<T | undefined>,
    options?: StoreWriteOptions,
  ): Promise<T | undefined>;
}

/** Injected to keep state. All of it is private to this plugin instance, by its name. */
export abstract class Store extends KeyValues {
  /** Whether the config names the store. Require that for state that controls access. */
  abstract readonly isExplicit: boolean;
  /** A separate set of keys, whose values are encrypted with `storeKey`. */
  abstract readonly encrypted: KeyValues;
  /** Encrypted values in the system user's own store, which is the same under every config. */
  abstract readonly user: KeyValues;
  /** A group of SQL tables, which `migrations` create and change when the group is first used. */
  abstract tables<Schema>(group: string, migrations: readonly Migration[]): Tables<Schema>;
}
