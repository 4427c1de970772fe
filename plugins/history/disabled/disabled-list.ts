// The disabled tools that a process knows of. It follows the store, and lasts through reloads.
import { statSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type GuardedTool, type Logger, type Store, TableWatcher } from 'flowforge-mcp';
import { matcherOf } from './patterns.js';
import { type DisabledRow, disabledTables, type Schema, selectDisabled } from './table.js';

/** By then the watcher counts a read that has not ended as a problem. */
const START_MS = 5000;

export class DisabledList {
  rows: readonly DisabledRow[] = [];
  /** Why the rows have never been read. Any tool may then be disabled. */
  unread: Error | undefined;
  /** Gets the rows that were added or renewed, after each change. */
  onChange: ((added: readonly DisabledRow[]) => void) | undefined;
  private matcher = matcherOf(this.rows);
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
      apply: (rows) => this.apply(rows),
      afterPoll: () => {
        if (!this.unread) return;
        this.unread = undefined;
        this.onChange?.([]);
      },
    });
  }

  /** A store that is away does not stop the host, which then recovers by itself. */
  async init(): Promise<void> {
    this.watcher.keepPolling();
    await Promise.race([this.watcher.poll(), sleep(START_MS, undefined, { ref: false })]);
    const { problem } = this.watcher;
    if (problem && mayHaveList(this.store, problem)) this.unread = problem;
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

/** Whether a store that cannot be read may still say that a tool is disabled. What is no database at all does not. */
function mayHaveList({ location = '' }: Store, error: Error): boolean {
  try {
    return !isAbsolute(location) || (statSync(location).isFile() && error.cause !== 'SQLITE_NOTADB');
  } catch {
    return false;
  }
}
