// Encrypts arguments and results, under a key that is itself among the store's encrypted values.
import { randomBytes } from 'node:crypto';
import { Cipher, parseJson, type Store, StoreError } from 'flowforge-mcp';
import type { Payload } from './entry.js';

const KEY = 'payload-key';

export class PayloadCipher {
  static async forWriting(store: Store): Promise<PayloadCipher> {
    const secret =
      (await store.encrypted.get<string>(KEY)) ??
      (await store.encrypted.update<string>(KEY, (old) => old ?? randomBytes(32).toString('hex')));
    return new PayloadCipher(new Cipher(secret, store.location));
  }

  static async forReading(store: Store): Promise<PayloadCipher> {
    const [secret, name] = [await store.encrypted.get<string>(KEY), store.location ?? 'in memory'];
    if (secret) return new PayloadCipher(new Cipher(secret, name));
    throw new StoreError('damaged', `The store ${name} has lost the key of its payloads. Restore a backup.`);
  }

  private constructor(private readonly cipher: Cipher) {}

  encrypt(seq: number, json: string): Buffer {
    return this.cipher.encrypt(Buffer.from(json), Buffer.from(String(seq)));
  }

  decrypt(seq: number, value: Buffer): Payload {
    return parseJson(this.cipher.decrypt(value, Buffer.from(String(seq))).toString()) as Payload;
  }
}
