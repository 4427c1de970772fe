// What the `connect` command is given.
import type { Inventory, Store } from 'flowforge-mcp';

export interface Input {
  readonly client: string;
  readonly write?: boolean;
  readonly move?: boolean;
  readonly user?: boolean;
  readonly file?: string;
  readonly name?: string;
}

export interface Services {
  readonly inventory: Inventory;
  readonly store: Store;
}
