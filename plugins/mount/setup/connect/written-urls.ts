// Remembers the URL that `connect` wrote into a client's file. Nothing else tells it from another server's once `--port` changes.
import { createHash } from 'node:crypto';
import { type KeyValues, realPath, StoreError } from 'flowforge-mcp';

interface Written {
  readonly version: 1;
  readonly url: string;
  readonly config: string | null;
}

/** For one entry of one file. Without the store, such an entry is only taken for a stranger's. */
export class WrittenUrl {
  constructor(
    private readonly values: KeyValues,
    private readonly file: string,
    private readonly name: string,
  ) {}

  /** `undefined` if it was written for another config. */
  async get(config: string | undefined): Promise<string | undefined> {
    const written = await this.values.get<Written>(this.key).catch(ignoreStoreError);
    const isOurs = written?.version === 1 && (!written.config || written.config === realPath(config ?? ''));
    return isOurs ? written.url : undefined;
  }

  async set(url: string, config: string | undefined): Promise<void> {
    const written: Written = { version: 1, url, config: config ? realPath(config) : null };
    await this.values.set(this.key, written).catch(ignoreStoreError);
  }

  private get key(): string {
    return `connect:${createHash('sha256')
      .update(`${realPath(this.file)}\n${this.name}`)
      .digest('hex')}`;
  }
}

function ignoreStoreError(error: unknown): undefined {
  if (!(error instanceof StoreError)) throw error;
}
