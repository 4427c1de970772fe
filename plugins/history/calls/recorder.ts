// Decides when lines are written and pruned, tries again while the store fails, and logs what is lost.
import { setTimeout as sleep } from 'node:timers/promises';
import type { AuditDetails, AuditLine, Logger, Store, StoreError, Tables } from 'flowforge-mcp';
import { entryOf } from './entry.js';
import { linesLost } from './gaps.js';
import { isTooLarge, pruneStep, type Retention, STEP_LINES } from './prune.js';
import { callTables, type Schema } from './schema.js';
import type { Gap } from './types.js';
import { UnwrittenLines } from './unwritten.js';
import { BatchWriter } from './writer.js';

/** A line that comes after a quiet time is written at once. Later ones gather for this long. */
const GATHER_MS = 250;
/** Between two transactions in a row, so that other processes get a SQLite file's lock. */
const PAUSE_MS = 10;
const RETRY_MS = 1000;
const PRUNE_MS = 60_000;
/** Lines that wait for longer are noted as unwritten. */
const LATE_MS = 2000;
/** A shutdown waits this long for one batch. */
const STALL_MS = 5000;
/** The same warning is logged no more often than this. */
const WARN_MS = 60_000;

/** A host has one through all its reloads. It is exported to other plugins under the token `history:recorder`. */
export class Recorder {
  private readonly tables: Tables<Schema>;
  private readonly writer: BatchWriter;
  private readonly unwritten: UnwrittenLines;
  /** Two during a reload, until it is known which config stays. */
  private readonly retentions = new Set<Retention>();
  private readonly warnedAt = new Map<string, number>();
  /** Set while `turn` is running or scheduled. */
  private timer: NodeJS.Timeout | undefined;
  private pruner: NodeJS.Timeout | undefined;
  private watchdog: NodeJS.Timeout | undefined;
  private isPruneDue = false;
  private isFailing = false;
  private lastSeq = 0;

  constructor(
    store: Store,
    private readonly log: Logger,
  ) {
    this.tables = callTables(store);
    this.writer = new BatchWriter(store, this.tables);
    this.unwritten = new UnwrittenLines(store);
  }

  /** The gaps that the store does not know of: this host's own, and those of hosts that ended before they could write. */
  async unstoredGaps(): Promise<Gap[]> {
    const { gap } = this.writer;
    return [...(await this.unwritten.gaps()), ...(gap ? [gap] : [])];
  }

  /** Queues a line, whatever its `time`. To add more than the queue holds, await `flush` in between. */
  add(line: AuditLine, details: AuditDetails = {}): void {
    const dropped = this.writer.queue.add(entryOf(line, details));
    if (dropped === 'line') this.warn('the history has a gap: its queue is full, so it drops lines');
    if (dropped === 'payload') this.warn('the history drops arguments and results, as its queue is full');
    this.wake();
  }

  /** Writes what is queued now. Rejects if the store fails, and the lines then stay queued. */
  async flush(): Promise<void> {
    let left = this.writer.waiting;
    while (!this.writer.isIdle) {
      left -= await this.write();
      if (left <= 0 && !this.writer.gap) return;
      await sleep(PAUSE_MS);
    }
  }

  /** Starts recording under a config. */
  open(retention: Retention, prunes: boolean): void {
    this.retentions.add(retention);
    this.watchdog ??= setInterval(() => this.noteLate(), LATE_MS).unref();
    if (!prunes) return;
    this.pruner ??= setInterval(() => this.pruneSoon(), PRUNE_MS).unref();
    this.pruneSoon();
  }

  /** Stops recording under a config. After the last one it writes what is queued, and reports what it cannot. The host waits for `shutdownMs`. */
  async close(retention: Retention, shutdownMs: number): Promise<void> {
    this.retentions.delete(retention);
    if (this.retentions.size > 0) return this.pruneSoon();
    clearInterval(this.pruner);
    this.pruner = undefined;
    const reason = await this.drain(shutdownMs * 0.8).catch((error: Error) => error.message);
    // Another reload has turned the history on again.
    if (this.retentions.size > 0) return;
    clearInterval(this.watchdog);
    this.watchdog = undefined;
    const gap = this.writer.unwritten;
    if (gap) this.log.error({ ...gap, reason }, `the history has a gap: ${linesLost(gap.lines)}`);
    await this.unwritten.note(gap);
  }

  private async drain(ms: number): Promise<void> {
    const deadline = performance.now() + ms;
    while (!this.writer.isIdle && this.retentions.size === 0) {
      const wait = Math.min(STALL_MS, deadline - performance.now());
      const isLate =
        wait <= 0 || (await Promise.race([this.write(), sleep(wait, true, { ref: false })])) === true;
      if (isLate) throw new Error('The store is locked, or too slow.');
      if (!this.writer.isIdle) await sleep(PAUSE_MS);
    }
  }

  private noteLate(): void {
    const gap = this.writer.unwritten;
    void this.unwritten.note(gap && Date.now() - gap.from >= LATE_MS ? gap : undefined);
  }

  private pruneSoon(): void {
    this.isPruneDue = true;
    this.wake();
  }

  private wake(): void {
    this.timer ??= setTimeout(() => this.turn(), 0).unref();
  }

  private async turn(): Promise<void> {
    if (this.retentions.size === 0 || (this.writer.isIdle && !this.isPruneDue)) {
      this.timer = undefined;
      return;
    }
    let wait = RETRY_MS;
    try {
      const [started, written] = [performance.now(), await this.write()];
      // More steps than the batch needs, so that pruning keeps up with any rate of calls.
      for (let steps = 1 + written / STEP_LINES; steps >= 1 && this.isPruneDue; steps--) await this.prune();
      // A long pruning leaves the store free for as long as it uses it.
      const rest = this.isPruneDue ? Math.min(performance.now() - started, GATHER_MS) : GATHER_MS;
      wait = this.writer.queue.isBehind ? PAUSE_MS : rest;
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

  /** Writes one batch, and gives the number of its lines. */
  private async write(): Promise<number> {
    const written = await this.writer.write();
    if (!written) return 0;
    const [{ entries, gap, state, keyError }, retention] = [written, this.retention()];
    if (retention && (isTooLarge(state, retention) || entries.some(({ isAsked }) => isAsked)))
      this.pruneSoon();
    if (state.seq - entries.length < this.lastSeq)
      this.warn('the history has lost lines: its store was deleted or replaced');
    this.lastSeq = state.seq;
    if (keyError) this.warn('the history drops arguments and results, as it cannot encrypt them', keyError);
    if (this.isFailing) this.log.info('the history can be written again');
    if (this.isFailing && gap) this.log.error(gap, `the history has a gap: ${linesLost(gap.lines)}`);
    this.isFailing = false;
    // A shutdown may have given up on this batch, and noted it as unwritten.
    this.unwritten.correct(() => this.writer.unwritten);
    return entries.length;
  }

  private warn(message: string, error?: unknown): void {
    if (performance.now() - (this.warnedAt.get(message) ?? -WARN_MS) < WARN_MS) return;
    this.warnedAt.set(message, performance.now());
    this.log.error({ reason: (error as Error | undefined)?.message }, message);
  }
}
