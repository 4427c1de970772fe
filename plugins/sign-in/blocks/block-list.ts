// The blocks that a running host knows.
import { type CallerInfo, type Logger, personOf, type Store, TableWatcher } from 'flowforge-mcp';
import { type BlockRow, blockTables, type Schema, selectBlocks } from './table.js';

export class BlockList {
  private readonly known = new Map<string, BlockRow>();
  private readonly watcher: TableWatcher<Schema, BlockRow>;

  constructor(store: Store, log: Logger) {
    this.watcher = new TableWatcher({
      tables: blockTables(store),
      log,
      meanwhile: 'the last known blocks hold',
      select: selectBlocks,
      apply: (rows) => this.merge(rows),
    });
  }

  async init(): Promise<void> {
    await this.watcher.start();
  }

  dispose(): void {
    this.watcher.stop();
  }

  has(caller: CallerInfo): boolean {
    return personOf(caller).some((name) => this.known.get(name)?.state === 'blocked');
  }

  /** Only a later `unblock` ends a block, so that neither a new store nor an old backup does. */
  private merge(rows: readonly BlockRow[]): void {
    for (const row of rows) {
      const isLater = row.changed_at > (this.known.get(row.caller)?.changed_at ?? 0);
      if (isLater || row.state === 'blocked') this.known.set(row.caller, row);
    }
  }
}
