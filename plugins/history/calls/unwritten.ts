// Notes, in the system user's store, the lines that a host has not been able to write. If it ends first, they are a gap.
import { createHash } from 'node:crypto';
import { isRunning, KeyedQueue, newHolder, type Store } from 'flowforge-mcp';
import type { Gap } from './types.js';

/** A running host renews its note well within this time. Its pid alone may have gone to another process. */
const STALE_MS = 30_000;
const KEEP_MS = 90 * 86_400_000;

type Note = Gap & { readonly time: number };

/** It never rejects, as the user's store may fail too. */
export class UnwrittenLines {
  private readonly holder = newHolder();
  private readonly prefix: string;
  private readonly queue = new KeyedQueue();
  private latest: Gap | undefined;
  private nextWrite: Promise<void> | undefined;
  private mayBeStored = false;

  constructor(private readonly store: Store) {
    this.prefix = `unwritten-v1 ${createHash('sha256').update(String(store.location)).digest('hex')} `;
  }

  /** Replaces this host's note. */
  note(gap: Gap | undefined): Promise<void> {
    this.latest = gap;
    this.nextWrite ??= this.queue.run('', () => this.write().catch(() => {}));
    return this.nextWrite;
  }

  /** As `note`, but only if there is a note. */
  correct(gap: () => Gap | undefined): void {
    if (this.latest) void this.note(gap());
  }

  /** What hosts that have ended left unwritten. */
  async gaps(): Promise<Gap[]> {
    const notes = await this.store.user.list<Note>(this.prefix).catch(() => []);
    return notes.flatMap(({ key, value: { time, ...gap } }) => {
      const holder = key.slice(this.prefix.length);
      const mayWrite = holder === this.holder || (isRunning(holder) && Date.now() - time < STALE_MS);
      return mayWrite ? [] : gap;
    });
  }

  private async write(): Promise<void> {
    this.nextWrite = undefined;
    const [{ user, location }, key, gap] = [this.store, this.prefix + this.holder, this.latest];
    if (gap && location !== undefined) {
      this.mayBeStored = true;
      await user.set(key, { ...gap, time: Date.now() }, { ttlMs: KEEP_MS });
    } else if (this.mayBeStored) {
      await user.delete(key);
      this.mayBeStored = false;
    }
  }
}
