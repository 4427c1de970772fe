// Secret keys that every replica shares. Each is derived from one random value in the encrypted store.
import { createHmac } from 'node:crypto';
import { inject, Service, Store } from 'flowforge-mcp';
import { randomToken } from './tokens.js';

const ROOT_KEY = 'root-key';

@Service()
export class Keys {
  private root: string | undefined;

  constructor(@inject(Store) private readonly store: Store) {}

  /** 32 bytes. Give each use its own label. */
  async derive(label: string): Promise<Buffer> {
    const { encrypted } = this.store;
    this.root ??=
      (await encrypted.get<string>(ROOT_KEY)) ??
      (await encrypted.update<string>(ROOT_KEY, (root) => root ?? randomToken()));
    return createHmac('sha256', this.root).update(label).digest();
  }
}
