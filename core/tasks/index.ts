import type { Logger } from 'pino';
import { z } from 'zod';
import type { TaskSettings } from '../config/tasks.js';
import type { Caller } from '../model/caller.js';
import type { History } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import { CODES, Failure, type Outcome } from '../model/outcome.js';
import { unknownTask } from '../model/tasks.js';
import { mayReceive, refOf } from '../pipeline/gate.js';
import type { Run } from '../pipeline/run.js';
import { lackOfScopes } from '../pipeline/scopes.js';
import { Keeper } from './keeper.js';
import type { Task } from './record.js';
import { recordRequest } from './request.js';
import { Runner, type TaskHost } from './runner.js';
import { NoRoom, type TaskStore } from './store.js';
import { answered, ended } from './transitions.js';
import { viewOf } from './view.js';

export { storeFor } from './stores.js';

/** A task that has waited this long for its turn is put in the queue again, in case it never got there. */
const REQUEUE_MS = 5000;

const taskId = z.uuid();

/** What clients can do with tasks, whichever store holds them. */
export class Tasks {
  private readonly keeper: Keeper;
  readonly runner: Runner;

  constructor(
    readonly store: TaskStore,
    private readonly host: TaskHost,
    private readonly settings: TaskSettings,
    log: Logger,
  ) {
    this.keeper = new Keeper(store, host, log);
    this.runner = new Runner(this.keeper, host, settings);
  }

  obstacle(): Failure | undefined {
    return this.store.isReachable ? undefined : storeIsAway();
  }

  async start(run: Run, history: History): Promise<Outcome> {
    const { store, keeper } = this;
    const { task, unstored } = recordRequest(run, history, {
      holder: store.self,
      ttlMs: this.settings.ttlMs,
    });
    try {
      await store.create(task);
    } catch (error) {
      return this.refusalFor(error);
    }
    this.runner.hold(task, unstored);
    // After the audit line of its start. If this fails, the client's polling makes up for it.
    setImmediate(() => store.enqueue(task).catch((error) => keeper.report(task.id, error)));
    return { type: 'task', result: viewOf(task) };
  }

  /** The task, if it is this caller's and the caller still has the tool's scopes. */
  async find(id: unknown, caller: Caller | undefined): Promise<Task | Failure> {
    const task = taskId.safeParse(id).success
      ? await this.store.read(String(id)).catch(this.refusalFor)
      : undefined;
    if (task instanceof Failure) return task;
    if (!task || task.caller?.id !== caller?.id) return unknownTask();
    const { snapshot } = this.host.current;
    const entry = snapshot.get('tool', task.tool);
    const from = task.from ?? (entry ? refOf(entry) : { plugin: '', key: task.tool });
    if (mayReceive(snapshot, caller, { ...from, kind: 'tool', scopes: task.scopes })) return task;
    return lackOfScopes([entry ?? { listing: { name: task.tool }, scopes: task.scopes }]);
  }

  /** Answers `tasks/get`, `tasks/update` or `tasks/cancel`. */
  async serve(method: string, task: Task, answers: JsonObject): Promise<JsonObject | Failure> {
    try {
      if (method === 'tasks/get') return viewOf(await this.mended(task));
      if (task.phase !== 'ended' && !this.store.canChange(task)) return heldElsewhere();
      if (method === 'tasks/cancel') await this.cancel(task);
      else
        await this.keeper.move((await this.mended(task)).id, (now) => answered(now, answers), {
          mustFit: true,
        });
      return {};
    } catch (error) {
      return this.refusalFor(error);
    }
  }

  /** Only a task that can outlive the process is worth waiting for. */
  async close(graceMs: number): Promise<void> {
    await this.store.pause();
    await this.runner.close(this.store.isDurable ? graceMs : 0);
    await this.store.close();
  }

  private async cancel({ id }: Task): Promise<void> {
    const task = await this.keeper.move(id, (now) => ended(now, { status: 'cancelled' }), {
      outcome: 'cancelled',
    });
    if (task?.holder === this.store.self) this.runner.release(id);
    if (task) await this.store.recall(task);
  }

  /** However a process died, no task that a client is waiting for is left behind. */
  private async mended(task: Task): Promise<Task> {
    if (task.phase === 'ended') return task;
    if (!(await this.store.isAlive(task.holder))) {
      await this.runner.adopt(task.id, task.holder);
      return (await this.store.read(task.id)) ?? task;
    }
    if (task.phase === 'queued' && Date.now() - task.updatedAt > REQUEUE_MS) await this.store.enqueue(task);
    return task;
  }

  private readonly refusalFor = (error: unknown): Failure => {
    if (error instanceof NoRoom) {
      const limit = `tasks.${error.limit}, ${this.settings[error.limit]}`;
      return error.limit === 'perCaller'
        ? new Failure(
            'rate_limited',
            `This caller has too many unfinished tasks (${limit}). Wait for one, or cancel one.`,
          )
        : new Failure(
            'too_large',
            `This caller's tasks take too much room (${limit}). Send less, or wait until some expire.`,
          );
    }
    this.keeper.report(undefined, error);
    return storeIsAway();
  };
}

function heldElsewhere(): Failure {
  const message =
    'Another process on the same tasks.folder has this task. Ask that one, or try again once it has stopped.';
  return new Failure('unavailable', message, { code: CODES.internal });
}

function storeIsAway(): Failure {
  return new Failure('unavailable', 'The store of tasks is unavailable. Try again shortly.', {
    code: CODES.internal,
  });
}
