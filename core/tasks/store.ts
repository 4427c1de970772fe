// What a task store must do. `sql-store.ts` and `bullmq-store.ts` implement it; the rules of tasks are not in them.
import { digest } from '../model/digest.js';
import { sizeOfSent } from '../model/size.js';
import type { OpenTask, Task } from './record.js';

/** However small a task is, it counts as this many bytes. So the number of tasks is bounded too. */
const MIN_BYTES = 4096;

/** An expired task stays this long if its closing audit line is still to be written, so that a later host can. */
export const AUDIT_GRACE_MS = 7 * 24 * 3_600_000;

export interface Quota {
  readonly perCaller: number;
  readonly callerBytes: number;
  readonly totalBytes: number;
}

export class QuotaExceeded extends Error {
  constructor(
    readonly limit: keyof Quota,
    /** The task's size, if that alone is over the limit. */
    readonly bytes?: number,
  ) {
    super(`tasks.${limit} is reached`);
  }
}

/** What the store knows of another host. */
export interface Lease {
  readonly holder: string;
  /** The time since the host last renewed it, or `undefined` if the host gave it up as it stopped. */
  readonly ageMs: number | undefined;
  /** Whether the host's connection to the store is open. A stalled or paused process keeps it open. */
  readonly isConnected: boolean;
  /** The store has restarted since the last renewal, and may have lost that host's last writes. */
  readonly predatesRestart: boolean;
}

/** The record that a write expects to find. A damaged one has no holder. */
export interface Replaced {
  readonly stamp: string;
  readonly holder: string | undefined;
}

export interface TaskStore {
  /** Whether tasks outlive the process. */
  readonly isDurable: boolean;
  /** False as soon as its connection is known to be lost. */
  readonly isConnected?: boolean;
  /** Grows whenever `renewLease` finds that the store may have lost writes, as Redis does when it restarts. */
  readonly rollbacks?: number;
  /** Starts the queue. `run` is called for each task in turn, at most `tasks.concurrency` at once, and never rejects. */
  open(run: (id: string) => Promise<void>): Promise<void>;
  /** `stamp` changes with every write. The task may have expired. */
  read(id: string): Promise<{ text: string; stamp: string } | undefined>;
  /**
   * Writes the task and lists it under its holder. Gives `false` if what is stored is not `replaced`.
   * @throws QuotaExceeded with a `quota`, if the task would exceed it. In a durable store, at most `callerBytes` of
   * each other caller count toward `totalBytes`, so that one caller's large results take nobody else's room.
   */
  write(task: Task, replaced: Replaced | undefined, quota?: Quota): Promise<boolean>;
  /** The id and revision of each task that is listed under a host, oldest first. */
  listedUnder(holder: string): Promise<Map<string, number>>;
  /** Takes an ended task off its holder's list, once its closing audit line is written. */
  unlist(task: Task): Promise<void>;
  /** Lets `evict` remove an ended task from the time `at`, or from an earlier time that was given before. */
  allowEviction(task: Task, at: number): Promise<void>;
  /** Removes the task that has been evictable for longest, of one account or of any. Gives `false` if there is none. */
  evict(account?: string): Promise<boolean>;
  /** Removes a few expired tasks, if the store does not do so by itself. Gives `false` if there is none. */
  removeExpired?(): Promise<boolean>;
  /** What every host on this store encrypts answers with, if anything. */
  secret(): Promise<string | undefined>;
  renewLease(): Promise<void>;
  /** Of the other hosts that may have tasks listed under them. */
  leases(): Promise<Lease[]>;
  /** Removes what is left of a host whose tasks have all been taken over. */
  removeHost(holder: string): Promise<void>;
  /** Puts a task in this host's queue. Asking twice does no harm. */
  enqueue(task: OpenTask): Promise<void>;
  /** Leaves the waiting tasks in the queue, in their order, for the host that takes them over. */
  pause?(): void;
  /** Stops the queue and gives up the lease. */
  close(): Promise<void>;
}

/** How many bytes a task counts as. `text` is its JSON. */
export function sizeOfTask(task: Task, text: string): number {
  const stored = Buffer.byteLength(text);
  if (task.phase === 'ended') return Math.max(MIN_BYTES, stored);
  // Until it ends, its arguments are objects in memory, which may take fifty times as much as their text.
  return Math.max(MIN_BYTES, Math.max(stored, sizeOfSent(task.call.args)) + task.secretBytes);
}

/** Whose quota a task counts against. Without authentication all callers share one. */
export function accountOf({ caller }: Task): string {
  return digest(caller?.id ?? '');
}
