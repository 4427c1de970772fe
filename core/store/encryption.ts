// Encrypts stored values with AES-256-GCM, under `storeKey` or a key file that is generated beside the database.
import { createCipheriv, createDecipheriv, hkdfSync, randomBytes } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readTextFile, replaceFile, whyUnreadable } from '../model/files.js';
import { memoize } from '../model/memoize.js';
import { StoreError } from '../model/tables.js';
import type { Database } from './database.js';

const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export class Cipher {
  /** Stored with each value, to tell a wrong key from damage. */
  readonly keyId: string;
  private readonly key: Buffer;

  constructor(
    secret: string,
    /** The store's name, for error messages. */
    private readonly store: string = 'in memory',
  ) {
    const derived = Buffer.from(hkdfSync('sha256', secret, '', 'flowforge-mcp store', 40));
    this.key = derived.subarray(0, 32);
    this.keyId = derived.toString('hex', 32);
  }

  /** `place` says where the value belongs, so that it cannot be moved to another key or plugin. */
  encrypt(plain: Buffer, place: Buffer): Buffer {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv('aes-256-gcm', this.key, nonce).setAAD(place);
    return Buffer.concat([nonce, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
  }

  decrypt(stored: Buffer, place: Buffer): Buffer {
    try {
      const nonce = stored.subarray(0, NONCE_BYTES);
      const cipher = createDecipheriv('aes-256-gcm', this.key, nonce, { authTagLength: TAG_BYTES });
      cipher.setAAD(place).setAuthTag(stored.subarray(-TAG_BYTES));
      return Buffer.concat([cipher.update(stored.subarray(NONCE_BYTES, -TAG_BYTES)), cipher.final()]);
    } catch {
      throw new StoreError(
        'damaged',
        `An encrypted value in the store ${this.store} is damaged. Restore a backup.`,
      );
    }
  }
}

/** Finds the key of one database. */
export class KeySource {
  /** Unset if the config gives the key, or the database is in memory. */
  private readonly file: string | undefined;
  private readonly secret: string;
  private readonly cipherOf = memoize((secret: string) => new Cipher(secret, this.database.name));

  constructor(private readonly database: Database) {
    const { key } = database.options;
    this.file = key === undefined && database.file ? `${database.file}.key` : undefined;
    this.secret = key ?? newSecret();
  }

  /** The key that has this id, which the database's values were encrypted with. */
  matching(keyId: string): Cipher {
    const cipher = this.read();
    if (cipher.keyId === keyId) return cipher;
    throw this.refusal(
      `was encrypted with another key than ${this.file ?? '`storeKey`'}. Put the earlier key back.`,
    );
  }

  /** The key for a database with no encrypted values. Hold its write lock, so that only one process makes the file. */
  async first(): Promise<Cipher> {
    const { file } = this;
    if (file && !existsSync(file)) {
      if (this.database.options.isReadOnly) return this.cipherOf(this.secret);
      await replaceFile(file, `${newSecret()}\n`, 0o600).catch(({ code }) => {
        throw this.refusal(
          `needs a key, but ${file} cannot be written (${code}). Mend that, or set \`storeKey\`.`,
        );
      });
    }
    return this.read();
  }

  /** `undefined` if the key is missing, or is not the one that the value was encrypted with. */
  tryDecrypt(stored: Buffer, place: Buffer): Buffer | undefined {
    try {
      return this.read().decrypt(stored, place);
    } catch {
      return undefined;
    }
  }

  private read(): Cipher {
    const { file } = this;
    if (!file) return this.cipherOf(this.secret);
    const fix = 'Restore that file, or move the store away to start empty.';
    let secret: string;
    try {
      secret = readTextFile(file).trim();
    } catch (error) {
      throw this.refusal(`needs its key, but ${file} ${whyUnreadable(error, fix)}`);
    }
    if (secret.length < 32) throw this.refusal(`needs its key, but ${file} is too short to be one. ${fix}`);
    return this.cipherOf(secret);
  }

  private refusal(text: string): StoreError {
    return new StoreError('key', `The store ${this.database.name} ${text}`);
  }
}

function newSecret(): string {
  return randomBytes(32).toString('hex');
}
