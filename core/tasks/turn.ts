// One turn of a task: claims it, takes it through the pipeline, and stores its result, its questions or its hold.
import type { TaskSettings } from '../config/tasks.js';
import type { Entry } from '../model/entry.js';
import { stringifyJson } from '../model/exact-json.js';
import { clip } from '../model/json.js';
import { Failure, LOOK_AGAIN } from '../model/outcome.js';
import { StoreError } from '../model/tables.js';
import { evidenceOf, nameOf } from '../pipeline/audit.js';
import type { PipelineHost } from '../pipeline/host.js';
import { pass } from '../pipeline/index.js';
import { Run } from '../pipeline/run.js';
import { AnswerCipher } from './answers.js';
import { lastRuns } from './closing-line.js';
import { resumeHeld, waitForHold } from './hold.js';
import type { OpenTask } from './record.js';
import type { Change, TaskRepository } from './repository.js';
import { callerOf, type PrivateRequest } from './request.js';
import { type Quota, QuotaExceeded } from './store.js';
import { TaskRun } from './task-run.js';
import { asking, changed, ended, endingOf, failed, onHold } from './transitions.js';

/** What the host keeps in memory for an unfinished task, beside its record. */
export interface LocalState {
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

/** What a turn needs of the runner. */
export interface Scheduler {
  readonly tasks: TaskRepository;
  readonly host: PipelineHost;
  readonly settings: TaskSettings;
  abort(id: string, reason: string): void;
  /** Drops the task's local state, without aborting it. */
  forget(id: string): void;
  /** Queues a task whose hold is over, unless it has ended meanwhile. */
  release(id: string): void;
  /** For an update that no client would ask for again: waits out a store that is away or full. @throws QuotaExceeded */
  retrying<T>(id: string, update: () => Promise<T>): Promise<T | undefined>;
}

export function toolOf({ current }: PipelineHost, task: OpenTask): Entry | undefined {
  return current.snapshotFor({ caller: callerOf(task), profile: task.profile }).get('tool', task.tool);
}

export class Turn {
  constructor(
    private readonly runner: Scheduler,
    private readonly queued: OpenTask,
    private readonly local: LocalState,
    private readonly runId: string,
  ) {}

  async take(): Promise<void> {
    const { runner, queued, local, runId } = this;
    const { id, tool, history: stored, runId: lastRun } = queued;
    // The store may have taken the claim and failed to say so. Then the task is found with this run's id.
    const isDue = (task: OpenTask) =>
      task.holder === runner.tasks.self &&
      (task.phase === 'queued' || task.runId === runId) &&
      task.expiresAt > Date.now();
    const ifDue = (change: Change<OpenTask>, quota?: Quota) =>
      runner.retrying(id, () =>
        runner.tasks.updateOpen(id, (task) => (isDue(task) ? change(task) : undefined), quota),
      );
    const claim = async () => {
      // The quota is checked here, before the work, because a result is stored whatever its size.
      const task = await ifDue(
        (now) => changed(now, { phase: 'running', runId, hold: undefined }),
        runner.settings,
      );
      return task?.phase === 'running' && !local.controller.signal.aborted ? task : undefined;
    };
    // A held task is claimed only once its hooks let it pass. Until then a run writes nothing, and a kill interrupts nothing.
    const begin =
      queued.hold === undefined ? undefined : () => resumeHeld(claim, local.privateRequest?.recheck);
    try {
      const history = await new AnswerCipher(runner.tasks.store, id).all('decrypt', stored);
      const task = begin ? queued : await claim();
      if (!task) return;
      const entry = toolOf(runner.host, task);
      if (entry) {
        // A mounted call that 0.4.0 began is under way at its server, so it must not start again.
        const { isSuspended = entry.origin === 'source' && !!history.callId } = history;
        return await this.perform({ ...task, runId, history: { ...history, isSuspended } }, entry, begin);
      }
      await ifDue((task) => failed(task, `${tool} is no longer served.`, 'not_found'));
    } catch (error) {
      if (error instanceof StoreError && ['key', 'damaged'].includes(error.code)) {
        runner.tasks.logFailure(id, error);
        const why = 'its answers cannot be decrypted, as the key has changed. Call it again.';
        return void (await ifDue((task) => failed(task, `${tool} was not continued: ${why}`)));
      }
      if (!(error instanceof QuotaExceeded)) throw error;
      // Work that has begun is not lost to other callers' usage. It is queued again after `REQUEUE_MS`.
      if (error.limit === 'totalBytes' && lastRun !== 'none') return;
      const limit = `tasks.${error.limit}, ${runner.settings[error.limit]}`;
      const why = `earlier results left no room for its own (${limit}). Call it again once there is room.`;
      await ifDue((task) =>
        failed(task, `${tool} was not ${lastRun === 'none' ? 'run' : 'continued'}: ${why}`, 'too_large'),
      );
    }
  }

  private async perform(task: OpenTask, entry: Entry, begin?: () => Promise<void>): Promise<void> {
    const { runner, local } = this;
    const { id, runId } = task;
    const { signal } = local.controller;
    const isUnderWay = (now: OpenTask) =>
      now.phase === 'running'
        ? now.runId === runId
        : !!begin && now.hold !== undefined && now.holder === runner.tasks.self;
    const whileMine = (change: Change<OpenTask>) =>
      runner.tasks.updateOpen(id, (now) => (isUnderWay(now) ? change(now) : undefined));
    const invocation = new TaskRun(task, {
      privateRequest: local.privateRequest,
      signal,
      runMs: runner.settings.runMs,
      begin,
      fail: (message) => {
        runner.abort(id, message);
        void runner.retrying(id, () => whileMine((now) => failed(now, message)));
      },
      // The next report, or the end of the run, makes up for one that is lost.
      save: async (changes) =>
        local.runId === runId && whileMine((now) => changed(now, changes)).catch(() => {}),
    });
    const started = performance.now();
    const { calls } = runner.host.current;
    const outcome = await this.execute(invocation, entry);
    // Whatever aborted it also ends the task.
    if (signal.aborted) return;
    if (outcome.type === 'hold') {
      const changes = { ...invocation.changes, hold: clip(outcome.message, 1000) };
      local.isOnHold = true;
      await runner.retrying(id, () => whileMine((now) => onHold(now, changes, outcome.state)));
      return void waitForHold(outcome.hold, signal, () => runner.host.current.calls !== calls).then(() =>
        runner.release(id),
      );
    }
    if (outcome.type === 'questions') {
      const ranMs = task.ranMs + Math.round(performance.now() - started);
      const ask = async () => {
        const history = await new AnswerCipher(runner.tasks.store, id).all('encrypt', outcome.history);
        return whileMine((now) =>
          asking(changed(now, { ...invocation.changes, ranMs }), { ...outcome, history }),
        );
      };
      return void (await runner.retrying(id, ask));
    }
    // So that the end does not abort the signal of a run that has finished.
    runner.forget(id);
    const finish: Change = (now) => {
      const isMine = now.phase === 'ended' ? now.abandonedRun === runId : now.holder === runner.tasks.self;
      const { audit = now.audit } = invocation.changes;
      return isMine
        ? { ...ended(now, outcome.ending, outcome.name), audit, origins: outcome.origins }
        : undefined;
    };
    lastRuns.set(id, outcome.evidence);
    await runner.retrying(id, () => runner.tasks.update(id, finish)).finally(() => lastRuns.delete(id));
  }

  /** Gives a result as text. It is a method of its own so that the run's objects are freed while the write waits. */
  private async execute(invocation: TaskRun, entry: Entry) {
    const { host } = this.runner;
    const { name, arguments: args } = invocation.params;
    let run = new Run(invocation, { entry, args }, host, false);
    let outcome = await pass(run);
    while (outcome === LOOK_AGAIN) {
      const fresh = toolOf(host, this.queued);
      if (fresh) run = new Run(invocation, { entry: fresh, args }, host, false, run);
      outcome = fresh ? await pass(run) : new Failure('not_found', `${name} is no longer served.`);
    }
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
      evidence: { ...evidenceOf(run, outcome), result: undefined },
    } as const;
  }
}
