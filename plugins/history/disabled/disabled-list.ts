// The disabled tools that a process knows of. It follows the store, and lasts through reloads.
import { type GuardedTool, type Logger, type Store, TableWatcher } from 'flowforge-mcp';
import { matcherOf } from './patterns.js';
import { type DisabledRow, disabledTables, type Schema, selectDisabled } from './table.js';

export class DisabledList {
  rows: readonly DisabledRow[] = [];
  /** Gets the rows that were added or renewed, after each change. */
  onChange: ((added: readonly DisabledRow[]) => void) | undefined;
  private matcher = matcherOf(this.rows);
  private hasRead = false;
  private readonly watcher: TableWatcher<Schema, DisabledRow>;

  constructor(
    private readonly store: Store,
    log: Logger,
  ) {
    this.watcher = new TableWatcher({
      tables: disabledTables(store),
      log,
      meanwhile: 'the tools that were last known to be disabled stay so',
      select: selectDisabled,
      apply: (rows) => {
        this.hasRead = true;
        this.apply(rows);
        void keepCopy(store, rows, log);
      },
    });
  }

  /** A store that cannot be read does not stop the host, which may have no other use for it. */
  async init(): Promise<void> {
    this.watcher.keepPolling();
    await this.watcher.catchUp();
    if (!this.watcher.problem) return;
    const copy = await this.store.user.get<DisabledRow[]>(copyKey(this.store)).catch(() => undefined);
    if (copy && !this.hasRead) this.apply(copy);
  }

  dispose(): void {
    this.watcher.stop();
  }

  covering(tool: GuardedTool): DisabledRow[] {
    return this.rows.length > 0 ? this.matcher(tool) : [];
  }

  /** Resolves once it has what the store had when this was called, or has failed to read that. */
  async sync(): Promise<void> {
    // The first may only join a read that began earlier.
    await this.watcher.poll();
    await this.watcher.poll();
  }

  private apply(rows: readonly DisabledRow[]): void {
    const known = new Set(this.rows.map((row) => JSON.stringify(row)));
    const added = rows.filter((row) => !known.has(JSON.stringify(row)));
    if (added.length === 0 && rows.length === known.size) return;
    this.rows = rows;
    this.matcher = matcherOf(rows);
    this.onChange?.(added);
  }
}

/** Copies the rows to the system user's store, for a host that starts while the config's store cannot be read. */
export async function keepCopy(store: Store, rows: readonly DisabledRow[], log: Logger): Promise<void> {
  if (store.location === undefined) return;
  const key = copyKey(store);
  try {
    if (JSON.stringify((await store.user.get(key)) ?? []) === JSON.stringify(rows)) return;
    await (rows.length > 0 ? store.user.set(key, rows) : store.user.delete(key));
  } catch (err) {
    log.debug({ err }, 'no copy of the disabled tools could be kept');
  }
}

function copyKey({ location }: Store): string {
  return `disabled-v1 ${location}`;
}
