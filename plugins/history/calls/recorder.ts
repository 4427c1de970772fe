// Writes audit lines to the store in batches, tries again while it fails, and prunes in between.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AuditDetails,
  type AuditLine,
  type Logger,
  type Store,
  StoreError,
  type Tables,
} from 'flowforge-mcp';
import { append, type Batch } from './append.js';
import { entryOf } from './entry.js';
import { joinGaps } from './gaps.js';
import { PayloadCipher } from './payloads.js';
import { isTooLarge, pruneStep, type Retention, STEP_LINES } from './prune.js';
import { LineQueue } from './queue.js';
import { callTables, type Schema } from './schema.js';
import type { Gap } from './types.js';

/** A line that comes after a quiet time is written at once. Later ones gather for this long. */
const GATHER_MS = 250;
/** Between two transactions in a row, so that other processes get a SQLite file's lock. */
const PAUSE_MS = 10;
const RETRY_MS = 1000;
const PRUNE_MS = 60_000;
/** Less than the time that the host gives a service to stop, so that a loss is still logged. */
const CLOSE_MS = 2500;
/** The same warning is logged no more often than this. */
const WARN_MS = 60_000;

/** A host has one through all its reloads. It is exported to other plugins under the token `history:recorder`. */
export class Recorder {
  private readonly tables: Tables<Schema>;
  private readonly queue = new LineQueue();
  private readonly writer = randomUUID();
  /** Two during a reload, until it is known which config stays. */
  private readonly retentions = new Set<Retention>();
  private readonly warnedAt = new Map<string, number>();
  private batches = 0;
  /** Stays as it is until it is known to be written. */
  private batch: Batch | undefined;
  /** Whether a turn is running or about to. */
  private timer: NodeJS.Timeout | undefined;
  private pruner: NodeJS.Timeout | undefined;
  private writing: Promise<unknown> = Promise.resolve();
  private isPruneDue = false;
  private isFailing = false;

  constructor(
    private readonly store: Store,
    private readonly log: Logger,
  ) {
    this.tables = callTables(store);
  }

  /** The lines that were dropped, and that the store does not know of yet. */
  get gap(): Gap | undefined {
    return this.queue.gap ? joinGaps(this.batch?.gap, this.queue.gap) : this.batch?.gap;
  }

  /** Queues a line, whatever its `time`. To add more than the queue holds, await `flush` in between. */
  add(line: AuditLine, details: AuditDetails = {}): void {
    const dropped = this.queue.add(entryOf(line, details));
    if (dropped === 'line') this.warn('the history has a gap: its queue is full, so it drops lines');
    if (dropped === 'payload') this.warn('the history drops arguments and results, as its queue is full');
    this.wake();
  }

  /** Writes what is queued now. Rejects if the store fails, and the lines then stay queued. */
  async flush(): Promise<void> {
    let left = this.queue.length + (this.batch?.entries.length ?? 0);
    while (this.isPending) {
      left -= await this.write();
      if (left <= 0 && !this.gap) return;
    }
  }

  /** Starts recording under a config. */
  open(retention: Retention, prunes: boolean): void {
    this.retentions.add(retention);
    if (!prunes) return;
    this.pruner ??= setInterval(() => this.pruneSoon(), PRUNE_MS).unref();
    this.pruneSoon();
  }

  /** After the last config, it writes what is queued, and logs what it cannot. */
  async close(retention: Retention): Promise<void> {
    this.retentions.delete(retention);
    if (this.retentions.size > 0) return this.pruneSoon();
    clearInterval(this.pruner);
    this.pruner = undefined;
    const done = new AbortController();
    const late = sleep(CLOSE_MS, 'The store is too slow.', { signal: done.signal });
    const reason = await Promise.race([this.flush().catch((error: Error) => error.message), late]);
    done.abort();
    const lines = this.queue.length + (this.batch?.entries.length ?? 0) + (this.gap?.lines ?? 0);
    if (lines > 0)
      this.log.error({ lines, reason }, `the history has a gap: ${lines} lines were not recorded`);
  }

  private get isPending(): boolean {
    return this.batch !== undefined || this.queue.length > 0 || this.queue.gap !== undefined;
  }

  private pruneSoon(): void {
    this.isPruneDue = true;
    this.wake();
  }

  private wake(): void {
    this.timer ??= setTimeout(() => this.turn(), 0).unref();
  }

  private async turn(): Promise<void> {
    if (this.retentions.size === 0 || !(this.isPending || this.isPruneDue)) {
      this.timer = undefined;
      return;
    }
    let wait = RETRY_MS;
    try {
      const written = await this.write();
      // More steps than the batch needs, so that pruning keeps up with any rate of calls.
      for (let steps = 1 + written / STEP_LINES; steps >= 1 && this.isPruneDue; steps--) await this.prune();
      wait = this.queue.isBehind || this.isPruneDue ? PAUSE_MS : GATHER_MS;
    } catch (error) {
      if (!this.isFailing && this.retentions.size > 0)
        this.log.error(
          { reason: (error as Error).message },
          'the history cannot be written, so its lines wait',
        );
      this.isFailing = true;
      // It may make room on a full disk.
      if ((error as StoreError).code === 'full') await this.prune();
    }
    this.timer = setTimeout(() => this.turn(), wait).unref();
  }

  private async prune(): Promise<void> {
    const retention = this.retention();
    this.isPruneDue = false;
    if (!retention) return;
    await sleep(PAUSE_MS);
    try {
      if (await pruneStep(this.tables, retention)) this.isPruneDue = true;
    } catch (error) {
      if (this.retentions.size > 0) this.warn('the history cannot be pruned', error);
    }
  }

  /** The most lenient, so that a reload that fails deletes nothing. */
  private retention(): Retention | undefined {
    const most = (key: keyof Retention) => Math.max(...Array.from(this.retentions, (one) => one[key]));
    return this.retentions.size > 0 ? { days: most('days'), maxBytes: most('maxBytes') } : undefined;
  }

  /** Writes one batch after those in progress, and gives the number of its lines. */
  private write(): Promise<number> {
    const written = this.writing.then(() => (this.isPending ? this.writeBatch() : 0));
    this.writing = written.catch(() => {});
    return written;
  }

  private async writeBatch(): Promise<number> {
    this.batch ??= { writer: this.writer, number: ++this.batches, ...this.queue.take() };
    const { batch } = this;
    const { entries, gap } = batch;
    try {
      const cipher = entries.some(({ payload }) => payload) ? await this.cipher() : undefined;
      const state = await this.tables.write((db, sql) => append(db, sql, batch, cipher));
      const retention = this.retention();
      if (retention && (isTooLarge(state, retention) || entries.some(({ isAsked }) => isAsked)))
        this.pruneSoon();
    } catch (error) {
      // The store refuses these lines themselves, so they would hold up all later ones for good.
      if (
        error instanceof TypeError ||
        /^(22|23|SQLITE_(CONSTRAINT|TOOBIG))/.test(String((error as StoreError).code))
      ) {
        if (gap) this.queue.gap = joinGaps(this.queue.gap, gap);
        for (const entry of entries) this.queue.noteLost(entry);
        this.batch = undefined;
      }
      throw error;
    }
    this.batch = undefined;
    if (this.isFailing) this.log.info('the history can be written again');
    if (gap && this.isFailing)
      this.log.error(gap, `the history has a gap: ${gap.lines} lines were not recorded`);
    this.isFailing = false;
    return entries.length;
  }

  /** Without the store's key, lines are still recorded. */
  private cipher(): Promise<PayloadCipher | undefined> {
    return PayloadCipher.forWriting(this.store).catch((error) => {
      if (!(error instanceof StoreError && error.code === 'key')) throw error;
      this.warn('the history drops arguments and results, as it cannot encrypt them', error);
      return undefined;
    });
  }

  private warn(message: string, error?: unknown): void {
    if (performance.now() - (this.warnedAt.get(message) ?? -WARN_MS) < WARN_MS) return;
    this.warnedAt.set(message, performance.now());
    this.log.error({ reason: (error as Error | undefined)?.message }, message);
  }
}
