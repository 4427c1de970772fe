import { randomUUID } from 'node:crypto';
import type { TaskSettings } from '../config/tasks.js';
import type { AuditOutcome } from '../model/audit-line.js';
import type { Outcome } from '../model/outcome.js';
import { nameOf } from '../pipeline/audit.js';
import { pass } from '../pipeline/index.js';
import { type Facilities, Run } from '../pipeline/run.js';
import { Workload, within } from '../time/deadline.js';
import type { Keeper, Move } from './keeper.js';
import { lifeLeft, type OpenTask, type Task } from './record.js';
import type { Unstored } from './request.js';
import type { Handlers } from './store.js';
import { TaskRun } from './task-run.js';
import { asking, changed, ended, endingOf, failure, interrupted } from './transitions.js';

export interface TaskHost extends Facilities {
  readonly current: Facilities['current'] & {
    readonly launch: { tried(): Promise<unknown> };
  };
}

interface Holding {
  readonly unstored: Unstored | undefined;
  /** Lasts across the task's runs, so that it also ends a `ctx.call` that waits for an answer. */
  readonly controller: AbortController;
  readonly expiry: NodeJS.Timeout;
}

/** Runs the tasks that this process holds. */
export class Runner implements Handlers {
  private readonly held = new Map<string, Holding>();
  private readonly runs = new Workload();
  private isClosing = false;

  constructor(
    private readonly keeper: Keeper,
    private readonly host: TaskHost,
    private readonly settings: TaskSettings,
  ) {}

  get size(): number {
    return this.held.size;
  }

  hold(task: OpenTask, unstored?: Unstored): Holding {
    const { id } = task;
    // Only what the audit line needs, so that the timer does not keep the arguments in memory.
    const summary = ended(task, { status: 'cancelled' });
    const expire = () => {
      this.keeper.auditEnd(summary, 'timeout');
      this.release(id, new DOMException('The task has expired (tasks.ttlMs).', 'AbortError'));
    };
    const holding = this.held.get(id) ?? {
      unstored,
      controller: new AbortController(),
      expiry: setTimeout(expire, lifeLeft(task)).unref(),
    };
    this.held.set(id, holding);
    return holding;
  }

  release(id: string, reason = new DOMException('The task was cancelled.', 'AbortError')): void {
    this.forget(id)?.controller.abort(reason);
  }

  async adopt(id: string, gone: string): Promise<void> {
    const { self } = this.keeper.store;
    const task = await this.keeper.insist(id, (task) =>
      task.holder === gone ? interrupted(task, self) : undefined,
    );
    if (!task) return;
    if (task.phase !== 'ended') this.hold(task);
    // A replica that was only slow stops its run when it hears of this.
    await this.keeper.store.recall({ ...task, holder: gone }).catch(() => {});
  }

  async run(id: string): Promise<void> {
    // The tool of a task that was taken over may be a source's that is still starting.
    if (!this.held.get(id)?.unstored) await this.host.current.launch.tried();
    if (this.isClosing) return;
    const { self } = this.keeper.store;
    const runId = randomUUID();
    this.runs.begin();
    try {
      // The store may have taken the claim and failed to say so. Then it is found under this run's id.
      const claim: Move = (task) =>
        task.holder === self && (task.phase === 'queued' || task.runId === runId)
          ? changed(task, { phase: 'running', runId })
          : undefined;
      const task = await this.keeper.insist(id, claim);
      // If the host has stopped meanwhile, nothing would abort the run.
      if (task?.phase === 'running' && !this.keeper.isStopping) await this.perform(task);
    } catch (error) {
      this.keeper.report(id, error);
    } finally {
      this.runs.end();
    }
  }

  /** Gives the runs `graceMs` to finish. What is left is handed on, or fails. */
  async close(graceMs: number): Promise<void> {
    this.isClosing = true;
    const { store } = this.keeper;
    await within(graceMs, this.runs.idle(), () => {});
    this.keeper.isStopping = true;
    const leave: Move = (task) => {
      if (!store.isDurable) return ended(task, failure('The host has stopped.'));
      return task.holder === store.self && task.phase === 'running'
        ? interrupted(task, store.self)
        : undefined;
    };
    const ids = [...this.held.keys()];
    for (const id of ids) this.release(id, new DOMException('The host is stopping.', 'AbortError'));
    await Promise.all(ids.map((id) => this.keeper.insist(id, leave)));
  }

  private async perform(task: OpenTask): Promise<void> {
    const { id, runId, tool } = task;
    const { signal } = this.hold(task).controller;
    const whileMine =
      (move: Move): Move =>
      (now) =>
        now.runId === runId && now.phase === 'running' ? move(now) : undefined;
    const fail = async (message: string, outcome: AuditOutcome = 'error') => {
      this.release(id, new DOMException(message, 'AbortError'));
      await this.keeper.insist(
        id,
        whileMine((now) => ended(now, failure(message))),
        { outcome },
      );
    };
    const { snapshot, calls } = this.host.current;
    const entry = snapshot.get('tool', tool);
    if (!entry) return fail(`${tool} is no longer served.`, 'not_found');

    const invocation = new TaskRun(task, {
      unstored: this.held.get(id)?.unstored,
      signal,
      runMs: this.settings.runMs,
      fail: (message) => void fail(message, 'internal_error'),
      // The next report, or the end of the run, makes up for one that is lost.
      save: (changes) =>
        this.keeper
          .move(
            id,
            whileMine((now) => changed(now, changes)),
          )
          .then(
            () => {},
            () => {},
          ),
    });
    const run = new Run(invocation, { entry, args: invocation.params.arguments }, this.host, false);
    const started = performance.now();
    calls.begin();
    const outcome = await pass(run).finally(() => calls.end());
    // Whoever aborted it has seen to the task.
    if (signal.aborted) return;
    const ranMs = task.ranMs + Math.round(performance.now() - started);
    const settle = whileMine((now) => settled(changed(now, { ...invocation.changes, ranMs }), outcome));
    try {
      // Before the store has it: from then on the task must not expire a second time in the audit trail.
      if (outcome.type !== 'questions') this.forget(id);
      const moved = await this.keeper.insist(id, settle, { outcome: nameOf(outcome, run), mustFit: true });
      if (moved) return;
      this.release(id);
      // Whoever ended it has audited that, unless the store has lost it.
      const isLost = !(await this.keeper.store.read(id).catch(() => task));
      if (isLost) this.keeper.auditEnd(task, nameOf(outcome, run));
    } catch {
      const limit = `tasks.callerBytes, ${this.settings.callerBytes}`;
      await fail(
        `${tool} ran, but what it gave does not fit in this caller's room for tasks (${limit}).`,
        'too_large',
      );
    }
  }

  private forget(id: string): Holding | undefined {
    const holding = this.held.get(id);
    this.held.delete(id);
    clearTimeout(holding?.expiry);
    return holding;
  }
}

function settled(task: OpenTask, outcome: Outcome): Task {
  if (outcome.type === 'questions') return asking(task, outcome);
  if (outcome.type === 'failure') return ended(task, endingOf(outcome));
  return ended(task, { status: 'completed', result: outcome.result });
}
