import { sizeOfSent } from '../model/size.js';
import type { Task } from './record.js';

/** However small a task is, it counts as this much against `tasks.callerBytes`. So their number is bounded too. */
const LEAST_BYTES = 4096;

/** What a store has the host do. None of these rejects. */
export interface Handlers {
  /** It is the task's turn. At most `tasks.concurrency` of these are under way. */
  run(id: string): Promise<void>;
  /** The process that held the task is gone. */
  adopt(id: string, holder: string): Promise<void>;
  /** A task that this process holds has ended, here or elsewhere. */
  release(id: string): void;
}

/** Gives the task as it shall be, or `undefined` to leave it. It may be called more than once. */
export type Change = (task: Task) => Task | undefined;

/** Where tasks are kept and wait for their turn. It knows nothing of what they do. */
export interface TaskStore {
  /** This process, as a task's `holder`. */
  readonly self: string;
  /** Whether tasks outlive the process. */
  readonly isDurable: boolean;
  readonly isReachable: boolean;
  open(handlers: Handlers): Promise<void>;
  /** @throws NoRoom */
  create(task: Task): Promise<void>;
  /** `undefined` if it is unknown, expired or damaged. */
  read(id: string): Promise<Task | undefined>;
  /** `false` for a task that this process can read, but only another may change. */
  canChange(task: Task): boolean;
  /**
   * Changes a task in one step, and gives it if it changed.
   * @throws NoRoom with `mustFit`, if the change takes its caller past `tasks.callerBytes`.
   */
  change(id: string, change: Change, mustFit?: boolean): Promise<Task | undefined>;
  /** Has the holder `run` it. Asking twice does no harm. */
  enqueue(task: Task & { readonly runId: string }): Promise<void>;
  /** Has the holder `release` it. */
  recall(task: Task): Promise<void>;
  isAlive(holder: string): Promise<boolean>;
  /** Starts no more runs. */
  pause(): Promise<void>;
  close(): Promise<void>;
}

/** A caller has as many tasks, or as many bytes in them, as it may. */
export class NoRoom extends Error {
  constructor(readonly limit: 'perCaller' | 'callerBytes') {
    super(`tasks.${limit} is reached`);
  }
}

export function weigh(task: Task, text: string): number {
  const stored = Buffer.byteLength(text);
  if (task.phase === 'ended') return Math.max(LEAST_BYTES, stored);
  // While it runs, its arguments are objects, which may take fifty times as much as their text.
  return Math.max(LEAST_BYTES, Math.max(stored, sizeOfSent(task.call.args)) + task.secretBytes);
}

/** Whose allowance a task counts against. Without authentication all callers share one. */
export function accountOf({ caller }: Task): string {
  return caller?.id ?? '';
}
