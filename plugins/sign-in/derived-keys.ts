// Secret keys that every replica shares. Each is derived from one random value in the encrypted store.
import { createHmac } from 'node:crypto';
import { inject, Service, Store, StoreError } from 'flowforge-mcp';
import { randomToken } from './tokens.js';

const ROOT_KEY = 'root-key';

@Service()
export class Keys {
  private hasRoot = false;

  constructor(@inject(Store) private readonly store: Store) {}

  /** 32 bytes. Give each use its own label. */
  async derive(label: string): Promise<Buffer> {
    return createHmac('sha256', await this.root())
      .update(label)
      .digest();
  }

  /** Read each time: a store that is gone reads as an empty one, and clients would take that for a sign-out. */
  private async root(): Promise<string> {
    const { encrypted } = this.store;
    const { hasRoot } = this;
    const stored = await encrypted.get<string>(ROOT_KEY);
    if (!stored && hasRoot)
      throw new StoreError(
        'unavailable',
        'The store was deleted, or replaced by an empty one. Restore it, or restart.',
      );
    const root = stored ?? (await encrypted.update<string>(ROOT_KEY, (old) => old ?? randomToken()));
    this.hasRoot = true;
    return root;
  }
}
