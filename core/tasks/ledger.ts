import type { TaskSettings } from '../config/tasks.js';
import { lifeLeft, type Task } from './record.js';
import { accountOf, NoRoom } from './store.js';

interface Usage {
  readonly unfinished: number;
  readonly bytes: number;
}

const NOTHING: Usage = { unfinished: 0, bytes: 0 };

/** What each caller's tasks take up in one process. It also knows when each expires. */
export class Ledger {
  private readonly accounts = new Map<string, Usage>();
  private readonly tasks = new Map<string, Usage & { account: string; expiry: NodeJS.Timeout }>();

  constructor(
    private readonly limits: Pick<TaskSettings, 'perCaller' | 'callerBytes'>,
    private readonly onExpiry: (id: string) => void,
  ) {}

  has(id: string): boolean {
    return this.tasks.has(id);
  }

  /** Enters a task, or its new size. @throws NoRoom with `mustFit`. */
  enter(task: Task, bytes: number, mustFit: boolean): void {
    const account = accountOf(task);
    const used = this.accounts.get(account) ?? NOTHING;
    const before = this.tasks.get(task.id);
    const growth = bytes - (before?.bytes ?? 0);
    if (mustFit && !before && used.unfinished >= this.limits.perCaller) throw new NoRoom('perCaller');
    if (mustFit && growth > 0 && used.bytes + growth > this.limits.callerBytes)
      throw new NoRoom('callerBytes');
    this.strike(task.id);
    const { id, phase } = task;
    const expiry = setTimeout(this.onExpiry, lifeLeft(task), id).unref();
    const usage = { unfinished: phase === 'ended' ? 0 : 1, bytes };
    this.tasks.set(id, { ...usage, account, expiry });
    this.add(account, usage, 1);
  }

  strike(id: string): void {
    const entered = this.tasks.get(id);
    if (!entered) return;
    clearTimeout(entered.expiry);
    this.tasks.delete(id);
    this.add(entered.account, entered, -1);
  }

  clear(): void {
    for (const id of this.tasks.keys()) this.strike(id);
  }

  private add(account: string, usage: Usage, sign: 1 | -1): void {
    const { unfinished, bytes } = this.accounts.get(account) ?? NOTHING;
    const sum = { unfinished: unfinished + sign * usage.unfinished, bytes: bytes + sign * usage.bytes };
    if (sum.bytes === 0) this.accounts.delete(account);
    else this.accounts.set(account, sum);
  }
}
