// Decides when each task that this host holds is queued, run and aborted. turn.ts has what a run does.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TaskSettings } from '../config/tasks.js';
import { whyNotAdmitted } from '../loader/admit-hooks.js';
import type { PipelineHost } from '../pipeline/host.js';
import { WorkCounter, within } from '../time/deadline.js';
import { AnswerCipher } from './answers.js';
import type { OpenTask, Task } from './record.js';
import type { Change, TaskRepository } from './repository.js';
import { callerOf, type PrivateRequest } from './request.js';
import { QuotaExceeded } from './store.js';
import { failed, interrupted } from './transitions.js';
import { type LocalState, type Scheduler, Turn, toolOf } from './turn.js';

const RETRY_MS = 500;
/** A waiting task is put in the queue again this often, in case the queue has lost it. */
const REQUEUE_MS = 10_000;
/** How long aborted runs get to return, and finished ones to be stored, as the host stops. */
const LAST_WRITE_MS = 2000;

export interface TaskHost extends PipelineHost {
  readonly health: { states(): Promise<readonly { name: string; state: string }[]> };
}

export class Runner implements Scheduler {
  private readonly locals = new Map<string, LocalState>();
  private readonly runs = new WorkCounter();
  private state: 'open' | 'draining' | 'stopped' = 'open';

  constructor(
    readonly tasks: TaskRepository,
    readonly host: TaskHost,
    readonly settings: TaskSettings,
  ) {
    tasks.on('state', (task) => this.follow(task));
  }

  /** Stores a new task and queues it. @throws QuotaExceeded */
  async accept(task: OpenTask, privateRequest: PrivateRequest): Promise<void> {
    const history = await new AnswerCipher(this.tasks.store, task.id).all('encrypt', task.history);
    await this.tasks.create({ ...task, history }, this.settings);
    this.localOf(task).privateRequest = privateRequest;
  }

  /** Aborts the tasks that have expired or lost their caller, even while the store is away, and queues those that are due. */
  tick(): void {
    for (const [id, { expiresAt }] of this.locals)
      if (expiresAt <= Date.now()) this.abort(id, 'The task has expired (tasks.ttlMs).');
    for (const task of this.tasks.held.values()) {
      if (task.phase !== 'queued' || this.locals.get(task.id)?.isOnHold) this.endIfNotAdmitted(task);
      else if (Date.now() - this.localOf(task).enqueuedAt > REQUEUE_MS) this.enqueue(task);
    }
  }

  /** For a task that has begun, or is on hold. The pipeline refuses one that is still queued. */
  private endIfNotAdmitted(task: OpenTask): void {
    const { id } = task;
    const { admit } = this.host.current.settings.hooks;
    const caller = admit.length > 0 && this.locals.has(id) && callerOf(task);
    const reason = caller ? whyNotAdmitted(admit, caller) : undefined;
    if (reason === undefined) return;
    this.abort(id, reason);
    void this.retrying(id, () => this.tasks.updateOpen(id, (now) => failed(now, reason, 'forbidden')));
  }

  /** Called by the queue when it is the task's turn. */
  async run(id: string): Promise<void> {
    const task = this.tasks.held.get(id);
    const local = this.locals.get(id);
    // Whatever the queue says, only a task that this host knows to be waiting may run.
    if (task?.phase !== 'queued' || !local || local.runId || local.isOnHold || this.state !== 'open') return;
    local.runId = randomUUID();
    this.runs.begin();
    try {
      if (!(await this.mustWaitForTool(task))) return await new Turn(this, task, local, local.runId).take();
      // Not in the queue meanwhile, where it would hold up other tools' tasks. The next tick tries again.
      local.enqueuedAt = 0;
    } catch (error) {
      this.tasks.logFailure(id, error);
    } finally {
      local.runId = undefined;
      this.runs.end();
    }
  }

  /** Gives the runs `graceMs` to finish. What is left is handed on to other hosts, or fails. */
  async close(graceMs: number): Promise<void> {
    const { store, self, held } = this.tasks;
    this.state = 'draining';
    store.pause?.();
    await within(graceMs, this.runs.idle(), () => {});
    this.state = 'stopped';
    for (const id of this.locals.keys()) this.abort(id, 'The host is stopping.');
    await within(LAST_WRITE_MS, this.runs.idle(), () => {});
    const leave: Change<OpenTask> = (task) => {
      if (!store.isDurable) return failed(task, 'The host has stopped.');
      return task.holder === self && task.phase === 'running' ? interrupted(task, self) : undefined;
    };
    await Promise.all(
      [...held.keys()].map((id) => this.retrying(id, () => this.tasks.updateOpen(id, leave))),
    );
  }

  private follow(task: Task): void {
    if (task.phase !== 'ended' && task.holder === this.tasks.self) {
      const local = this.localOf(task);
      if (task.phase !== 'queued') local.enqueuedAt = 0;
      else if (local.enqueuedAt === 0 && !local.isOnHold) this.enqueue(task);
      return;
    }
    const runId = this.locals.get(task.id)?.runId;
    // Another host took this one for dead. Nothing else will run the task, so its result is still wanted.
    if (runId && task.phase === 'ended' && task.abandonedRun === runId) return;
    this.abort(task.id, 'The task was cancelled.');
  }

  private localOf({ id, expiresAt }: OpenTask): LocalState {
    const local = this.locals.get(id) ?? { controller: new AbortController(), expiresAt, enqueuedAt: 0 };
    this.locals.set(id, local);
    return local;
  }

  forget(id: string): void {
    this.locals.delete(id);
  }

  abort(id: string, reason: string): void {
    this.locals.get(id)?.controller.abort(new DOMException(reason, 'AbortError'));
    this.locals.delete(id);
  }

  private enqueue(task: OpenTask): void {
    this.localOf(task).enqueuedAt = Date.now();
    // Later, so that the audit line of the task's start comes first.
    setImmediate(() =>
      this.tasks.store.enqueue(task).catch((error) => this.tasks.logFailure(task.id, error)),
    );
  }

  release(id: string): void {
    const [task, local] = [this.tasks.held.get(id), this.locals.get(id)];
    if (local) local.isOnHold = false;
    if (local && task?.phase === 'queued') this.enqueue(task);
  }

  /** Whether the tool is missing only because its plugin is starting or down, as a mounted server may be. */
  private async mustWaitForTool(task: OpenTask): Promise<boolean> {
    const { from, updatedAt, hold } = task;
    const isServed = () => toolOf(this.host, task) !== undefined;
    if (isServed() || (hold === undefined && Date.now() - updatedAt > this.settings.runMs)) return false;
    const plugins = await this.host.health.states();
    const mayComeUp = ({ name, state }: (typeof plugins)[number]) =>
      (!from || name === from.plugin) && (state === 'starting' || state === 'down');
    return plugins.some(mayComeUp) && !isServed();
  }

  async retrying<T>(id: string, update: () => Promise<T>): Promise<T | undefined> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await update();
      } catch (error) {
        if (error instanceof QuotaExceeded) throw error;
        if (attempt === 0) this.tasks.logFailure(id, error);
        if (this.state === 'stopped') return undefined;
        await sleep(RETRY_MS);
      }
    }
  }
}
