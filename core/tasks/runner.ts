// Runs the tasks that this host holds, each through the pipeline, and stores what they give.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TaskSettings } from '../config/tasks.js';
import { whyNotAdmitted } from '../loader/admit-hooks.js';
import type { Entry } from '../model/entry.js';
import { stringifyJson } from '../model/exact-json.js';
import { clip } from '../model/json.js';
import { StoreError } from '../model/tables.js';
import { nameOf } from '../pipeline/audit.js';
import type { PipelineHost } from '../pipeline/host.js';
import { pass } from '../pipeline/index.js';
import { Run } from '../pipeline/run.js';
import { WorkCounter, within } from '../time/deadline.js';
import { AnswerCipher } from './answers.js';
import { resumeHeld, waitForHold } from './hold.js';
import type { OpenTask, Task } from './record.js';
import type { Change, TaskRepository } from './repository.js';
import { callerOf, type PrivateRequest } from './request.js';
import { type Quota, QuotaExceeded } from './store.js';
import { TaskRun } from './task-run.js';
import { asking, changed, ended, endingOf, failed, interrupted, onHold } from './transitions.js';

const RETRY_MS = 500;
/** A waiting task is put in the queue again this often, in case the queue has lost it. */
const REQUEUE_MS = 10_000;
/** How long aborted runs get to return, and finished ones to be stored, as the host stops. */
const LAST_WRITE_MS = 2000;

export interface TaskHost extends PipelineHost {
  readonly health: { states(): Promise<readonly { name: string; state: string }[]> };
}

/** What the host keeps in memory for an unfinished task, beside its record. */
interface LocalState {
  /** Lasts across the task's runs, so that it also ends a `ctx.call` that waits for an answer. */
  readonly controller: AbortController;
  readonly expiresAt: number;
  privateRequest?: PrivateRequest;
  /** The id of the run that is under way. */
  runId?: string;
  enqueuedAt: number;
  /** While it waits after a hold. It is then in no queue. */
  isOnHold?: boolean;
}

export class Runner {
  private readonly locals = new Map<string, LocalState>();
  private readonly runs = new WorkCounter();
  private state: 'open' | 'draining' | 'stopped' = 'open';

  constructor(
    private readonly tasks: TaskRepository,
    private readonly host: TaskHost,
    private readonly settings: TaskSettings,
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
      if (!(await this.mustWaitForTool(task))) return await this.claimAndRun(task, local, local.runId);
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

  private abort(id: string, reason: string): void {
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

  /** Queues a task whose hold is over, unless it has ended meanwhile. */
  private release(id: string): void {
    const [task, local] = [this.tasks.held.get(id), this.locals.get(id)];
    if (local) local.isOnHold = false;
    if (local && task?.phase === 'queued') this.enqueue(task);
  }

  private toolOf(task: OpenTask): Entry | undefined {
    const viewer = { caller: callerOf(task), profile: task.profile };
    return this.host.current.snapshotFor(viewer).get('tool', task.tool);
  }

  /** Whether the tool is missing only because its plugin is starting or down, as a mounted server may be. */
  private async mustWaitForTool(task: OpenTask): Promise<boolean> {
    const { from, updatedAt, hold } = task;
    const isServed = () => this.toolOf(task) !== undefined;
    if (isServed() || (hold === undefined && Date.now() - updatedAt > this.settings.runMs)) return false;
    const plugins = await this.host.health.states();
    const mayComeUp = ({ name, state }: (typeof plugins)[number]) =>
      (!from || name === from.plugin) && (state === 'starting' || state === 'down');
    return plugins.some(mayComeUp) && !isServed();
  }

  private async claimAndRun(queued: OpenTask, local: LocalState, runId: string): Promise<void> {
    const { id, tool, history: stored, runId: lastRun } = queued;
    // The store may have taken the claim and failed to say so. Then the task is found with this run's id.
    const isDue = (task: OpenTask) =>
      task.holder === this.tasks.self &&
      (task.phase === 'queued' || task.runId === runId) &&
      task.expiresAt > Date.now();
    const ifDue = (change: Change<OpenTask>, quota?: Quota) =>
      this.retrying(id, () =>
        this.tasks.updateOpen(id, (task) => (isDue(task) ? change(task) : undefined), quota),
      );
    const claim = async () => {
      // The quota is checked here, before the work, because a result is stored whatever its size.
      const task = await ifDue(
        (now) => changed(now, { phase: 'running', runId, hold: undefined }),
        this.settings,
      );
      return task?.phase === 'running' && !local.controller.signal.aborted ? task : undefined;
    };
    // A held task is claimed only once its hooks let it pass. Until then a run writes nothing, and a kill interrupts nothing.
    const begin =
      queued.hold === undefined ? undefined : () => resumeHeld(claim, local.privateRequest?.recheck);
    try {
      const history = await new AnswerCipher(this.tasks.store, id).all('decrypt', stored);
      const task = begin ? queued : await claim();
      if (!task) return;
      const entry = this.toolOf(task);
      if (entry) {
        // A mounted call that 0.4.0 began is under way at its server, so it must not start again.
        const { isSuspended = entry.origin === 'source' && !!history.callId } = history;
        return await this.perform(
          { ...task, runId, history: { ...history, isSuspended } },
          entry,
          local,
          begin,
        );
      }
      await ifDue((task) => failed(task, `${tool} is no longer served.`, 'not_found'));
    } catch (error) {
      if (error instanceof StoreError && ['key', 'damaged'].includes(error.code)) {
        this.tasks.logFailure(id, error);
        const why = 'its answers cannot be decrypted, as the key has changed. Call it again.';
        return void (await ifDue((task) => failed(task, `${tool} was not continued: ${why}`)));
      }
      if (!(error instanceof QuotaExceeded)) throw error;
      // Work that has begun is not lost to other callers' usage. It is queued again after `REQUEUE_MS`.
      if (error.limit === 'totalBytes' && lastRun !== 'none') return;
      const limit = `tasks.${error.limit}, ${this.settings[error.limit]}`;
      const why = `earlier results left no room for its own (${limit}). Call it again once there is room.`;
      await ifDue((task) =>
        failed(task, `${tool} was not ${lastRun === 'none' ? 'run' : 'continued'}: ${why}`, 'too_large'),
      );
    }
  }

  private async perform(
    task: OpenTask,
    entry: Entry,
    local: LocalState,
    begin?: () => Promise<void>,
  ): Promise<void> {
    const { id, runId } = task;
    const { signal } = local.controller;
    const isUnderWay = (now: OpenTask) =>
      now.phase === 'running'
        ? now.runId === runId
        : !!begin && now.hold !== undefined && now.holder === this.tasks.self;
    const whileMine = (change: Change<OpenTask>) =>
      this.tasks.updateOpen(id, (now) => (isUnderWay(now) ? change(now) : undefined));
    const invocation = new TaskRun(task, {
      privateRequest: local.privateRequest,
      signal,
      runMs: this.settings.runMs,
      begin,
      fail: (message) => {
        this.abort(id, message);
        void this.retrying(id, () => whileMine((now) => failed(now, message)));
      },
      // The next report, or the end of the run, makes up for one that is lost.
      save: async (changes) =>
        local.runId === runId && whileMine((now) => changed(now, changes)).catch(() => {}),
    });
    const started = performance.now();
    const { calls } = this.host.current;
    const outcome = await this.execute(invocation, entry);
    // Whatever aborted it also ends the task.
    if (signal.aborted) return;
    if (outcome.type === 'hold') {
      const changes = { ...invocation.changes, hold: clip(outcome.message, 1000) };
      local.isOnHold = true;
      await this.retrying(id, () => whileMine((now) => onHold(now, changes, outcome.state)));
      return void waitForHold(outcome.hold, signal, () => this.host.current.calls !== calls).then(() =>
        this.release(id),
      );
    }
    if (outcome.type === 'questions') {
      const ranMs = task.ranMs + Math.round(performance.now() - started);
      const ask = async () => {
        const history = await new AnswerCipher(this.tasks.store, id).all('encrypt', outcome.history);
        return whileMine((now) =>
          asking(changed(now, { ...invocation.changes, ranMs }), { ...outcome, history }),
        );
      };
      return void (await this.retrying(id, ask));
    }
    // So that the end does not abort the signal of a run that has finished.
    this.locals.delete(id);
    const finish: Change = (now) => {
      const isMine = now.phase === 'ended' ? now.abandonedRun === runId : now.holder === this.tasks.self;
      const { audit = now.audit } = invocation.changes;
      return isMine
        ? { ...ended(now, outcome.ending, outcome.name), audit, origins: outcome.origins }
        : undefined;
    };
    await this.retrying(id, () => this.tasks.update(id, finish));
  }

  /** Gives a result as text. It is a method of its own so that the run's objects are freed while the write waits. */
  private async execute(invocation: TaskRun, entry: Entry) {
    const run = new Run(invocation, { entry, args: invocation.params.arguments }, this.host, false);
    const outcome = await pass(run);
    if (outcome.type === 'questions') return outcome;
    if (outcome.type === 'failure' && outcome.details.hold)
      return {
        type: 'hold',
        message: outcome.message,
        hold: outcome.details.hold,
        state: run.state(),
      } as const;
    const origins = run.execution?.origins && run.otherOrigins;
    return {
      type: 'ended',
      ending: stringifyJson(endingOf(outcome)),
      name: nameOf(outcome, run),
      origins,
    } as const;
  }

  /** For an update that no client would ask for again: waits out a store that is away or full. @throws QuotaExceeded */
  private async retrying<T>(id: string, update: () => Promise<T>): Promise<T | undefined> {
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
