// Records when each key was last used. No call waits for the write.
import type { Logger, Tables } from 'flowforge-mcp';
import type { Schema } from './table.js';

const BATCH_MS = 2000;
/** A key that is in steady use is written this often. */
const REWRITE_MS = 60_000;
const IDS_AT_ONCE = 500;

export class LastUse {
  /** By key id: the time of a use that is not stored yet. */
  private readonly unwritten = new Map<string, number>();
  private readonly triedAt = new Map<string, number>();
  private writing: Promise<void> | undefined;
  private timer: NodeJS.Timeout | undefined;
  private hasFailed = false;

  constructor(
    private readonly tables: Tables<Schema>,
    private readonly log: Logger,
    /** Asked before each write, which would make a deleted store again. */
    private readonly isStoreThere: () => Promise<boolean>,
  ) {}

  start(): void {
    this.timer = setInterval(() => {
      this.writing ??= this.write(REWRITE_MS).finally(() => {
        this.writing = undefined;
      });
    }, BATCH_MS).unref();
  }

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await this.writing;
    await this.write(0);
  }

  note(id: string): void {
    // Whole seconds, so that many keys share a statement.
    this.unwritten.set(id, Math.floor(Date.now() / 1000) * 1000);
  }

  /** Writes the keys that were last tried at least `pauseMs` ago. Never rejects. */
  private async write(pauseMs: number): Promise<void> {
    const now = performance.now();
    const due = [...this.unwritten].filter(([id]) => now - (this.triedAt.get(id) ?? -Infinity) >= pauseMs);
    if (due.length === 0 || !(await this.isStoreThere())) return;
    for (const [id] of due) this.triedAt.set(id, now);
    try {
      await this.store(due);
      for (const [id, at] of due) if (this.unwritten.get(id) === at) this.unwritten.delete(id);
      this.hasFailed = false;
    } catch (error) {
      const reason = (error as Error).message;
      if (!this.hasFailed) this.log.warn({ reason }, 'the last use of keys was not recorded');
      this.hasFailed = true;
    }
  }

  private store(uses: readonly [id: string, at: number][]): Promise<void> {
    const byTime = new Map<number, string[]>();
    for (const [id, at] of uses) (byTime.get(at) ?? byTime.set(at, []).get(at))?.push(id);
    return this.tables.write(async (db) => {
      for (const [at, ids] of byTime) {
        while (ids.length > 0) {
          await db
            .updateTable('keys')
            .set({ used_at: at })
            .where('id', 'in', ids.splice(0, IDS_AT_ONCE))
            // Another host may have seen a later use.
            .where((eb) => eb('used_at', 'is', null).or('used_at', '<', at))
            .execute();
        }
      }
    });
  }
}
