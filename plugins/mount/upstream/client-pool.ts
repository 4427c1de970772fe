// Bounds the connections that callers have to one server: one for each, opened on first use and closed when idle.
import { NoAnswer } from '../no-answer.js';
import type { PoolLimits } from '../options.js';

const MAX_WAITING = 1000;

/** What a pool holds. It must start nothing until it has been leased. */
export interface Pooled {
  /** Tells apart the credentials that it was made with. */
  readonly version: string;
  /** Resolves once its process or session is gone. */
  close(): Promise<void>;
}

export interface PoolLease<T> {
  readonly connection: T;
  /** Another lease on the same connection, even if that has since been retired. */
  share(): PoolLease<T>;
  release(): void;
}

interface Entry<T> {
  readonly caller: string;
  readonly connection: T;
  users: number;
  timer?: NodeJS.Timeout;
  /** Wakes the calls that wait for it to get a slot. */
  readonly waiters: Set<(refusal?: unknown) => void>;
}

export class ClientPool<T extends Pooled> {
  /** The connection that each caller's next call gets, least recently used first. */
  private readonly current = new Map<string, Entry<T>>();
  /** Those without a slot, in order of arrival. */
  private readonly waiting = new Set<Entry<T>>();
  /** Those with a slot, retired ones included. One that is closing keeps its slot too. */
  private readonly open = new Set<Entry<T>>();
  private readonly closing = new Set<Promise<void>>();
  private isClosed = false;

  constructor(private readonly limits: PoolLimits) {}

  /** The caller's connection of this version, once it has a slot. One of another version is retired. */
  async take(caller: string, version: string, make: () => T, signal?: AbortSignal): Promise<PoolLease<T>> {
    if (signal?.aborted) throw cancelled();
    if (this.isClosed) throw closed();
    if (this.current.get(caller)?.connection.version !== version) this.retire(caller);
    const entry = this.current.get(caller) ?? this.enqueue(caller, make);
    this.current.delete(caller);
    this.current.set(caller, entry);
    const lease = this.lease(entry);
    if (!this.waiting.has(entry)) return lease;
    try {
      await this.waitForSlot(entry, signal);
      return lease;
    } catch (error) {
      lease.release();
      throw error;
    }
  }

  isCurrent(caller: string, connection: T): boolean {
    return this.current.get(caller)?.connection === connection;
  }

  /** Gives the caller's connection no more calls, and closes it when the running ones end. */
  retire(caller: string): void {
    const entry = this.current.get(caller);
    this.current.delete(caller);
    if (entry?.users === 0) this.end(entry);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    for (const entry of [...this.waiting, ...this.open]) this.end(entry);
    await Promise.all(this.closing);
  }

  private enqueue(caller: string, make: () => T): Entry<T> {
    if (this.waiting.size >= MAX_WAITING) throw this.busy();
    const entry: Entry<T> = { caller, connection: make(), users: 0, waiters: new Set() };
    this.waiting.add(entry);
    return entry;
  }

  private lease(entry: Entry<T>): PoolLease<T> {
    clearTimeout(entry.timer);
    entry.users++;
    let isHeld = true;
    const release = () => {
      if (isHeld && --entry.users === 0) this.onIdle(entry);
      isHeld = false;
    };
    return { connection: entry.connection, share: () => this.lease(entry), release };
  }

  private onIdle(entry: Entry<T>): void {
    const isKept = this.open.has(entry) && this.current.get(entry.caller) === entry;
    if (isKept) entry.timer = setTimeout(() => this.end(entry), this.limits.idleMs).unref();
    else this.end(entry);
    this.assignSlots();
  }

  private waitForSlot({ waiters }: Entry<T>, signal: AbortSignal | undefined): Promise<void> {
    return new Promise((resolve, reject) => {
      const wake = (refusal?: unknown) => {
        waiters.delete(wake);
        clearTimeout(timer);
        signal?.removeEventListener('abort', abort);
        if (refusal) reject(refusal);
        else resolve();
      };
      const abort = () => wake(cancelled());
      const timer = setTimeout(() => wake(this.busy()), this.limits.queueMs);
      signal?.addEventListener('abort', abort);
      waiters.add(wake);
      this.assignSlots();
    });
  }

  /** Gives the free slots to those that wait, and closes the longest idle connections for the rest. */
  private assignSlots(): void {
    for (const entry of this.waiting) {
      if (this.open.size + this.closing.size >= this.limits.maxCallers) break;
      this.waiting.delete(entry);
      this.open.add(entry);
      for (const wake of entry.waiters) wake();
    }
    for (const entry of this.current.values()) {
      if (this.waiting.size <= this.closing.size) break;
      if (entry.users === 0) this.end(entry);
    }
  }

  private end(entry: Entry<T>): void {
    clearTimeout(entry.timer);
    if (this.current.get(entry.caller) === entry) this.current.delete(entry.caller);
    this.waiting.delete(entry);
    for (const wake of entry.waiters) wake(closed());
    if (!this.open.delete(entry)) return;
    const closing = entry.connection.close().finally(() => {
      this.closing.delete(closing);
      this.assignSlots();
    });
    this.closing.add(closing);
  }

  private busy(): NoAnswer {
    return new NoAnswer(
      'refused',
      `${this.limits.maxCallers} callers are using it (maxCallers). Try again later`,
    );
  }
}

function cancelled(): NoAnswer {
  return new NoAnswer('refused', 'the call was cancelled');
}

function closed(): NoAnswer {
  return new NoAnswer('unreachable', 'the host has closed the connection', { isFinal: true });
}
