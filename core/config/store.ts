// The config keys `store` and `storeKey`.
import { join } from 'node:path';
import { z } from 'zod';
import { realPath } from '../model/files.js';

/** The config that a command makes if there is none. */
export const NEW_CONFIG = 'flowforge.config.yaml';

/** The path that names the default store. A host that starts without a config has the store of the one to be made. */
export function storeOwner({ file, folder }: { file?: string; folder: string }): string {
  return realPath(file ?? join(realPath(folder), NEW_CONFIG));
}

export function isPostgresUrl(store: string): boolean {
  return /^postgres(ql)?:\/\//i.test(store);
}

// A mistyped URL must not become a file's name, which would be logged with its password.
const isUrlLike = (store: string) => /^[\w+]{2,}:|:\/\//.test(store);

export const storeSchema = z
  .string()
  .trim()
  .min(1)
  .refine(
    (store) => (isPostgresUrl(store) ? URL.canParse(store) : store === ':memory:' || !isUrlLike(store)),
    "Write a SQLite file's path, or a URL such as postgres://user:password@host/database, with any special characters of the password percent-encoded",
  );

export const storeKeySchema = z
  .string()
  .trim()
  .refine((key) => Buffer.byteLength(key) >= 32, 'Use at least 32 bytes, as from `openssl rand -hex 32`');

/** Replicas share no disk, so they cannot share a generated key file. */
export const requireStoreKey = z.refine<{ store?: string; storeKey?: string }>(
  ({ store, storeKey }) => !store || !isPostgresUrl(store) || storeKey !== undefined,
  {
    path: ['storeKey'],
    error: 'A PostgreSQL store needs it. Give every replica the same one, as from `openssl rand -hex 32`',
  },
);

export function needsStore(auth: unknown): boolean {
  return [auth]
    .flat()
    .map(Object)
    .some(({ type, managed }) => type === 'oidc' || managed === true);
}

/** The default store is the system user's, so a command run as another user would change the wrong one. */
export const requireStore = z.refine<{ store?: string; auth?: unknown }>(
  ({ store, auth }) => store !== undefined || !needsStore(auth),
  {
    path: ['store'],
    error:
      'auth with "oidc" or managed keys needs it. Give a SQLite file\'s path, such as ./flowforge.db, or a postgres:// URL',
  },
);
