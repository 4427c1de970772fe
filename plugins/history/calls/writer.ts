// Takes lines off the queue and writes them, one batch at a time. A batch that fails is kept for the next try.
import { randomUUID } from 'node:crypto';
import { type Store, StoreError, type Tables } from 'flowforge-mcp';
import { append, type Batch } from './append.js';
import { joinGaps, withLines } from './gaps.js';
import { PayloadCipher } from './payloads.js';
import { LineQueue } from './queue.js';
import type { Schema, State } from './schema.js';
import type { Gap } from './types.js';

/** PostgreSQL's and SQLite's codes for values that they do not take. */
const BAD_VALUES = /^(2[23]|SQLITE_(CONSTRAINT|TOOBIG))/;

export interface Written extends Batch {
  readonly state: State;
  /** Why its payloads were left out. */
  readonly keyError: StoreError | undefined;
}

export class BatchWriter {
  readonly queue: LineQueue = new LineQueue();
  private readonly id = randomUUID();
  private batches = 0;
  /** Stays as it is until it is known to be written. */
  private batch: Batch | undefined;
  private writing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly store: Store,
    private readonly tables: Tables<Schema>,
  ) {}

  /** How many lines are not written yet. */
  get waiting(): number {
    return this.queue.entries.length + (this.batch?.entries.length ?? 0);
  }

  /** The lines that were dropped, and that the store does not know of yet. */
  get gap(): Gap | undefined {
    return this.queue.gap ? joinGaps(this.batch?.gap, this.queue.gap) : this.batch?.gap;
  }

  /** The gap that there would be if the host ended now. */
  get unwritten(): Gap | undefined {
    return withLines(withLines(this.gap, this.batch?.entries ?? []), this.queue.entries);
  }

  get isIdle(): boolean {
    return this.waiting === 0 && !this.gap;
  }

  /** Writes one batch, if there is any, after those in progress. */
  write(): Promise<Written | undefined> {
    const written = this.writing.then(() => (this.isIdle ? undefined : this.writeNext()));
    this.writing = written.catch(() => {});
    return written;
  }

  private async writeNext(): Promise<Written> {
    this.batch ??= { writer: this.id, number: ++this.batches, ...this.queue.take() };
    const { batch } = this;
    let keyError: StoreError | undefined;
    // Without the store's key, the lines are still recorded.
    const withoutKey = (error: unknown): undefined => {
      if (!(error instanceof StoreError && error.code === 'key')) throw error;
      keyError = error;
    };
    try {
      const hasPayloads = batch.entries.some(({ payload }) => payload);
      const cipher = hasPayloads ? await PayloadCipher.forWriting(this.store).catch(withoutKey) : undefined;
      const state = await this.tables.write((db, sql) => append(db, sql, batch, cipher));
      this.batch = undefined;
      return { ...batch, state, keyError };
    } catch (error) {
      if (error instanceof TypeError || BAD_VALUES.test(String((error as StoreError).code))) this.drop(batch);
      throw error;
    }
  }

  /** Lines that the database refuses would hold up all later ones for good. */
  private drop({ entries, gap }: Batch): void {
    if (gap) this.queue.gap = joinGaps(this.queue.gap, gap);
    this.queue.gap = withLines(this.queue.gap, entries);
    this.batch = undefined;
  }
}
