// Reads and changes tasks in the store. Every change goes through `update`, which also writes the closing audit line.
import { EventEmitter } from 'node:events';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { KeyedQueue } from '../time/keyed-queue.js';
import { type EndedTask, type OpenTask, parseTask, revisionOf, stringifyTask, type Task } from './record.js';
import { accountOf, type Quota, QuotaExceeded, type Replaced, sizeOfTask, type TaskStore } from './store.js';
import { failed } from './transitions.js';

const RECENT_BYTES = 32 * 1024 * 1024;
/** Results over this size are written one at a time, as a write makes several copies. */
const LARGE_BYTES = 256 * 1024;

/** Gives the task as it shall be, or `undefined` to leave it. It may be called more than once. */
export type Change<T = Task> = (task: T) => Task | undefined;

interface Events {
  /** This host has written or read the latest state of a task. */
  state: [task: Task];
  /** Emitted once for each task, on one host. `wasHeld` is false if this host took the task only to end it. */
  end: [task: EndedTask, wasHeld: boolean];
}

/**
 * A store can go back in time, as Redis does when it restarts from a snapshot. So the host keeps its own copy of
 * its unfinished tasks and of the last to end, and where a copy is newer, it writes that back.
 */
export class TaskRepository extends EventEmitter<Events> {
  /** The unfinished tasks that this host holds. */
  readonly held = new Map<string, OpenTask>();
  private readonly recent = new LRUCache<string, { task: EndedTask; evictableAt?: number }>({
    maxSize: RECENT_BYTES,
    sizeCalculation: ({ task }) => task.ending.length + 1024,
  });
  /** Tasks whose closing audit line is this host's to write. Noted before a write, which may apply and still throw. */
  private readonly unaudited = new Set<string>();
  private readonly damaged = new Set<string>();
  /** A task's reads and updates take turns. */
  private readonly turns = new KeyedQueue();

  constructor(
    readonly store: TaskStore,
    /** This host, as a task's `holder`. */
    readonly self: string,
    private readonly log: Logger,
  ) {
    super();
  }

  /** @throws QuotaExceeded */
  create(task: OpenTask, quota: Quota): Promise<void> {
    return this.turns.run(task.id, async () => {
      await this.write(task, undefined, quota);
      this.unaudited.add(task.id);
      await this.track(task);
    });
  }

  /** `undefined` if it is unknown, expired or damaged. */
  async read(id: string): Promise<Task | undefined> {
    const { task } = await this.turns.run(id, () => this.load(id));
    return task && task.expiresAt > Date.now() ? task : undefined;
  }

  /** Changes a task atomically, and gives it if it changed. @throws QuotaExceeded with a `quota` */
  update(id: string, change: Change, quota?: Quota): Promise<Task | undefined> {
    return this.turns.run(id, async () => {
      for (;;) {
        const { task, replaced, isStored } = await this.load(id);
        if (!task) return undefined;
        const changed = change(task);
        const next = changed ? { ...changed, revision: revisionOf(task) + 1 } : task;
        if (next.holder === this.self && task.holder !== this.self) this.unaudited.add(id);
        if ((changed || !isStored) && !(await this.write(next, replaced, changed && quota))) continue;
        await this.track(next);
        return changed && next;
      }
    });
  }

  /** As `update`, but leaves a task that has ended. */
  updateOpen(id: string, change: Change<OpenTask>, quota?: Quota): Promise<Task | undefined> {
    return this.update(id, (task) => (task.phase === 'ended' ? undefined : change(task)), quota);
  }

  /** Never rejects, so that a result can be read from a store that cannot be written. */
  async allowEviction(task: Task, at: number): Promise<void> {
    const copy = this.recent.peek(task.id);
    if (copy) copy.evictableAt = Math.min(at, copy.evictableAt ?? at);
    await this.store.allowEviction(task, at).catch(() => {});
  }

  /** Writes back this host's ended tasks that the store has lost, so that other hosts know them again. */
  async restoreRecent(): Promise<void> {
    for (const { task, evictableAt } of [...this.recent.values()].reverse()) {
      if (task.holder !== this.self || task.expiresAt <= Date.now()) continue;
      await this.update(task.id, () => undefined);
      if (evictableAt) await this.store.allowEviction(task, evictableAt);
    }
  }

  /** Logs only the message: an error of Redis's client carries its command, and with it the task. */
  logFailure(id: string | undefined, error: unknown): void {
    this.log.error({ task: id, reason: (error as Error).message.slice(0, 200) }, 'the store of tasks failed');
  }

  /** The newer of the stored task and this host's copy. */
  private async load(id: string): Promise<{ task?: Task; replaced?: Replaced; isStored: boolean }> {
    const found = await this.store.read(id);
    const stored = found && this.parse(id, found.text);
    const replaced = found && { stamp: found.stamp, holder: stored?.holder };
    if (stored?.phase === 'ended') return { task: stored, replaced, isStored: true };
    const ended = this.recent.get(id)?.task;
    const copy = ended ?? this.held.get(id);
    if (!copy && stored?.holder === this.self && !this.unaudited.has(id)) {
      // It ended too long ago for a copy, or its start was refused. Either way it must not run now.
      const task = failed(stored, `The store has lost the outcome of ${stored.tool}, which may have run.`);
      return { task, replaced, isStored: false };
    }
    const isStored = !copy || (!!stored && !ended && revisionOf(stored) >= revisionOf(copy));
    return { task: isStored ? stored : copy, replaced, isStored };
  }

  private parse(id: string, text: string): Task | undefined {
    try {
      return parseTask(text);
    } catch (error) {
      const { message: reason } = error as Error;
      if (!this.damaged.has(id))
        this.log.warn({ task: id, reason }, 'a stored task cannot be read, and is left out');
      this.damaged.add(id);
      return undefined;
    }
  }

  /** Makes room, if it must, by evicting results that their callers are done with. */
  private async write(task: Task, replaced: Replaced | undefined, quota?: Quota): Promise<boolean> {
    const write = () => this.store.write(task, replaced, quota);
    const isLarge = task.phase === 'ended' && task.ending.length > LARGE_BYTES;
    for (;;) {
      try {
        return await (isLarge ? this.turns.run('large results', write) : write());
      } catch (error) {
        if (!quota || !(error instanceof QuotaExceeded) || error.limit === 'perCaller') throw error;
        const bytes = sizeOfTask(task, stringifyTask(task));
        if (bytes > quota[error.limit]) throw new QuotaExceeded(error.limit, bytes);
        const account = error.limit === 'callerBytes' ? accountOf(task) : undefined;
        if (!(await this.store.evict(account))) throw error;
      }
    }
  }

  private async track(task: Task): Promise<void> {
    const { id } = task;
    const isMine = task.holder === this.self;
    const wasHeld = this.held.has(id);
    if (isMine && task.phase !== 'ended') {
      this.held.set(id, task);
      return void this.emit('state', task);
    }
    this.held.delete(id);
    const isUnaudited = this.unaudited.delete(id);
    if (task.phase === 'ended' && isMine && isUnaudited) this.emit('end', task, wasHeld);
    this.emit('state', task);
    if (task.phase !== 'ended') return;
    if (this.store.isDurable) this.recent.set(id, { ...this.recent.peek(id), task });
    // Only now, so that a host that is killed before the audit line leaves it to another. If this fails, the monitor retries.
    if (isMine) await this.store.unlist(task).catch(() => {});
  }
}
