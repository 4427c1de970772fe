import type { Logger } from 'pino';
import type { TaskSettings } from '../config/tasks.js';
import { stringifyJson } from '../model/exact-json.js';
import { Ledger } from './ledger.js';
import { parseTask, type Task } from './record.js';
import { type Change, type Handlers, type TaskStore, weigh } from './store.js';

/** What holds the text of each task for one process: its memory, or a folder. */
export interface Medium {
  readonly self: string;
  readonly isDurable: boolean;
  /** Takes over what processes that are gone have left, and gives the ids. */
  inherit(): Promise<string[]>;
  /** A task that `inherit` has left to a living process. */
  peek(id: string): Promise<string | undefined>;
  read(id: string): Promise<string>;
  write(id: string, text: string): Promise<void>;
  remove(id: string): Promise<void>;
  close(): Promise<void>;
}

/** Tasks that one process has to itself. */
export class LocalStore implements TaskStore {
  readonly self: string;
  readonly isDurable: boolean;
  readonly isReachable = true;
  private readonly ledger: Ledger;
  private readonly waiting = new Set<string>();
  /** By task: the last of its changes that are under way. */
  private readonly turns = new Map<string, Promise<unknown>>();
  private handlers: Handlers | undefined;
  private inheriting: Promise<void> | undefined;
  private freeSlots: number;
  private isPaused = false;

  constructor(
    private readonly medium: Medium,
    settings: TaskSettings,
    private readonly log: Logger,
  ) {
    this.self = medium.self;
    this.isDurable = medium.isDurable;
    this.freeSlots = settings.concurrency;
    this.ledger = new Ledger(settings, (id) => void this.discard(id));
  }

  open(handlers: Handlers): Promise<void> {
    this.handlers = handlers;
    return this.inherit();
  }

  async create(task: Task): Promise<void> {
    try {
      await this.inTurn(task.id, () => this.write(task, true));
    } catch (error) {
      this.ledger.strike(task.id);
      throw error;
    }
  }

  async read(id: string): Promise<Task | undefined> {
    // Its process may have gone since this one started.
    if (!this.ledger.has(id)) await this.inherit();
    return this.ledger.has(id) ? this.current(id) : this.peek(id);
  }

  canChange({ id }: Task): boolean {
    return this.ledger.has(id);
  }

  change(id: string, change: Change, mustFit = false): Promise<Task | undefined> {
    return this.inTurn(id, async () => {
      const task = await this.current(id);
      const changed = task && change(task);
      if (changed) await this.write(changed, mustFit);
      return changed;
    });
  }

  async enqueue({ id }: Task): Promise<void> {
    this.waiting.add(id);
    this.dispatch();
  }

  async recall({ id, holder }: Task): Promise<void> {
    if (holder !== this.self) return;
    this.waiting.delete(id);
    this.handlers?.release(id);
  }

  /** `read` has taken over the tasks of those that are not. */
  async isAlive(): Promise<boolean> {
    return true;
  }

  async pause(): Promise<void> {
    this.isPaused = true;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.inheriting, ...this.turns.values()]);
    this.ledger.clear();
    await this.medium.close();
  }

  private dispatch(): void {
    for (const id of this.waiting) {
      if (this.freeSlots === 0 || this.isPaused) return;
      this.waiting.delete(id);
      this.freeSlots--;
      void this.handlers?.run(id).then(() => {
        this.freeSlots++;
        this.dispatch();
      });
    }
  }

  private inherit(): Promise<void> {
    this.inheriting ??= this.takeInherited().finally(() => {
      this.inheriting = undefined;
    });
    return this.inheriting;
  }

  private async takeInherited(): Promise<void> {
    const unfinished: Pick<Task, 'id' | 'holder' | 'createdAt'>[] = [];
    for (const id of await this.medium.inherit()) {
      const task = await this.load(id);
      if (!task) continue;
      this.ledger.enter(task, weigh(task, stringifyJson(task)), false);
      if (task.phase !== 'ended') unfinished.push({ id, holder: task.holder, createdAt: task.createdAt });
    }
    for (const { id, holder } of unfinished.sort((a, b) => a.createdAt - b.createdAt))
      await this.handlers?.adopt(id, holder);
  }

  private async current(id: string): Promise<Task | undefined> {
    const task = this.ledger.has(id) ? await this.load(id) : undefined;
    return task && task.expiresAt > Date.now() ? task : undefined;
  }

  /** A client that restarts its server asks the new process while the old one is still finishing. */
  private async peek(id: string): Promise<Task | undefined> {
    const task = await this.medium
      .peek(id)
      .then((text) => (text ? parseTask(text) : undefined))
      // Its own process reports a damaged one.
      .catch(() => undefined);
    return task && task.expiresAt > Date.now() ? task : undefined;
  }

  private async load(id: string): Promise<Task | undefined> {
    try {
      const task = parseTask(await this.medium.read(id));
      if (task.id !== id) throw new Error("Its id is not the one in its file's name.");
      return task;
    } catch (error) {
      // Only the system's errors have a code. One such as EMFILE passes, and says nothing of the task.
      const { code, message: reason } = error as NodeJS.ErrnoException;
      if (code && this.ledger.has(id) && code !== 'ENOENT') throw error;
      this.log.warn({ task: id, reason }, 'a stored task cannot be read, and is left out');
      this.ledger.strike(id);
      return undefined;
    }
  }

  private async write(task: Task, mustFit: boolean): Promise<void> {
    const text = stringifyJson(task);
    this.ledger.enter(task, weigh(task, text), mustFit);
    await this.medium.write(task.id, text);
  }

  private discard(id: string): Promise<void> {
    return this.inTurn(id, async () => {
      this.ledger.strike(id);
      await this.medium.remove(id);
    }).catch((err) => this.log.warn({ task: id, err }, 'an expired task could not be removed'));
  }

  private inTurn<T>(id: string, work: () => Promise<T>): Promise<T> {
    const turn: Promise<T> = (this.turns.get(id) ?? Promise.resolve()).then(work, work).finally(() => {
      if (this.turns.get(id) === turn) this.turns.delete(id);
    });
    this.turns.set(id, turn);
    return turn;
  }
}
