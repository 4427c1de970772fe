// Secret keys that every replica shares, derived from one random value in the encrypted store.
import { createHmac, randomBytes } from 'node:crypto';
import type { Store } from 'flowforge-mcp';

const ROOT = 'approvals:key';

/** 32 bytes. The root is read each time, so that replicas still agree after the store is restored from a backup. */
export async function derivedKey({ encrypted }: Store, use: 'binding' | 'webhook'): Promise<Buffer> {
  const root =
    (await encrypted.get<string>(ROOT)) ??
    (await encrypted.update<string>(ROOT, (old) => old ?? randomBytes(32).toString('base64')));
  return createHmac('sha256', root).update(use).digest();
}
