import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { AuditOutcome } from '../model/audit-line.js';
import type { Facilities } from '../pipeline/run.js';
import type { OpenTask, Task } from './record.js';
import { callerOf } from './request.js';
import { NoRoom, type TaskStore } from './store.js';

const RETRY_MS = 500;

export interface Step {
  /** What the audit trail says if this step ends the task. Default: `internal_error`. */
  readonly outcome?: AuditOutcome;
  readonly mustFit?: boolean;
}

export type Move = (task: OpenTask) => Task | undefined;

/** Moves unfinished tasks on in the store, and does what must follow: a turn in the queue, or the audit line. */
export class Keeper {
  /** Once the host is stopping, nothing waits for the store any longer. */
  isStopping = false;

  constructor(
    readonly store: TaskStore,
    private readonly facilities: Pick<Facilities, 'audit' | 'current'>,
    private readonly log: Logger,
  ) {}

  async move(
    id: string,
    move: Move,
    { outcome = 'internal_error', mustFit }: Step = {},
  ): Promise<Task | undefined> {
    const moved = await this.store.change(
      id,
      (task) => (task.phase === 'ended' ? undefined : move(task)),
      mustFit,
    );
    if (moved?.phase === 'ended') this.auditEnd(moved, outcome);
    // If it fails, the next `tasks/get` makes up for it.
    if (moved?.phase === 'queued') await this.store.enqueue(moved).catch((error) => this.report(id, error));
    return moved;
  }

  /** For a move that no client would ask for again: it waits out a store that is away. @throws NoRoom */
  async insist(id: string, move: Move, step?: Step): Promise<Task | undefined> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.move(id, move, step);
      } catch (error) {
        if (error instanceof NoRoom) throw error;
        if (attempt === 0) this.report(id, error);
        if (this.isStopping) return undefined;
        await sleep(RETRY_MS);
      }
    }
  }

  auditEnd(task: Task, outcome: AuditOutcome): void {
    const { audit, current } = this.facilities;
    const entry = current.snapshot.get('tool', task.tool);
    audit.record({
      ...task.origin,
      method: 'tools/call',
      entry,
      asked: entry ? undefined : task.tool,
      caller: callerOf(task),
      task: task.id,
      outcome,
      started: performance.now() - (Date.now() - task.createdAt),
    });
  }

  /** Only the message: an error of Redis's client carries its command, and with it the task. */
  report(id: string | undefined, error: unknown): void {
    this.log.error({ task: id, reason: (error as Error).message.slice(0, 200) }, 'the store of tasks failed');
  }
}
