// What clients can do with tasks, whichever store holds them: start, get, answer and cancel one.
import { resolve } from 'node:path';
import { z } from 'zod';
import type { TaskSettings } from '../config/tasks.js';
import { stringifyJson } from '../model/exact-json.js';
import type { History } from '../model/history.js';
import type { JsonObject } from '../model/json.js';
import { Failure, type Outcome } from '../model/outcome.js';
import type { Viewer } from '../model/snapshot.js';
import { StoreError } from '../model/tables.js';
import { tasksUnavailable, unknownTask } from '../model/tasks.js';
import { mayReceive, mayUse, originOf, scopesNeededFor } from '../pipeline/gate.js';
import type { AcceptedCall } from '../pipeline/host.js';
import { lackOfScopes } from '../pipeline/scopes.js';
import { newHolder } from '../store/holder.js';
import { AnswerCipher } from './answers.js';
import { hasClosingLine, writeClosingLine } from './closing-line.js';
import { Monitor } from './monitor.js';
import { openStore, type StoreOptions } from './open-store.js';
import type { Task } from './record.js';
import { TaskRepository } from './repository.js';
import { recordRequest } from './request.js';
import { Runner, type TaskHost } from './runner.js';
import { QuotaExceeded } from './store.js';
import { answered, cancelled } from './transitions.js';
import { viewOf } from './view.js';

/** A result that was fetched stays at least this long, in case the answer did not reach the client. */
const REFETCH_MS = 60_000;
/** Answers up to this size are taken however much room other callers use. Larger ones could fill the host. */
const SMALL_ANSWER_BYTES = 16 * 1024;
const STORE_IS_AWAY = 'The store of tasks is unavailable. Try again shortly.';
const TOOL_IS_AWAY = 'A tool that this task used is not served just now. Try again shortly.';
const KEY_IS_WRONG =
  "Answers cannot be stored: the store of tasks holds data under a key that this host lacks (storeKey). The server's log has the fix.";

const taskId = z.uuid();

export class Tasks {
  static async open(host: TaskHost, options: Omit<StoreOptions, 'self'>): Promise<Tasks> {
    const { config, settings, log } = options;
    const self = newHolder();
    const repository = new TaskRepository(await openStore({ ...options, self }), self, log);
    const to = config.audit?.to;
    const auditFile = typeof to === 'string' && to !== 'stderr' ? resolve(config.folder, to) : undefined;
    repository.on('end', (task, wasHeld) => {
      if (wasHeld || !auditFile || !hasClosingLine(auditFile, task.id)) writeClosingLine(host, task);
    });
    const runner = new Runner(repository, host, settings);
    const monitor = new Monitor(repository, log);
    await repository.store.open((id) => runner.run(id));
    await monitor.start(() => runner.tick());
    return new Tasks(repository, runner, monitor, host, settings);
  }

  private constructor(
    private readonly repository: TaskRepository,
    private readonly runner: Runner,
    private readonly monitor: Monitor,
    private readonly host: TaskHost,
    private readonly settings: TaskSettings,
  ) {}

  get size(): number {
    return this.repository.held.size;
  }

  obstacle(): Failure | undefined {
    return this.monitor.isStoreUp ? undefined : tasksUnavailable(STORE_IS_AWAY);
  }

  start(run: AcceptedCall, history: History): Promise<Outcome> {
    const { self: holder } = this.repository;
    const { task, privateRequest } = recordRequest(run, history, { holder, ttlMs: this.settings.ttlMs });
    return this.runner
      .accept(task, privateRequest)
      .then((): Outcome => ({ type: 'task', result: viewOf(task) }), this.refusalFor);
  }

  /** The task, if it is this caller's and the caller still has the tool's scopes. A profile has only its own tasks. */
  async find(id: unknown, viewer: Viewer): Promise<Task | Failure> {
    const { caller, profile } = viewer;
    const task = taskId.safeParse(id).success
      ? await this.repository.read(String(id)).catch(this.refusalFor)
      : undefined;
    if (task instanceof Failure) return task;
    if (!task || task.caller?.id !== caller?.id) return unknownTask();
    if (profile !== undefined && profile !== task.profile) return unknownTask();
    const snapshot = this.host.current.snapshotFor(viewer);
    const entry = snapshot.get('tool', task.tool);
    const from = task.from ?? (entry ? originOf(entry) : { plugin: '', key: task.tool });
    const own = { ...from, kind: 'tool', scopes: task.scopes } as const;
    const origins = (task.phase === 'ended' && task.origins) || [];
    // No scope would help with what the profile has lost, and a refusal for scopes would name it.
    const outside = [own, ...origins].find((origin) => !mayReceive(snapshot, undefined, origin));
    if (outside)
      return mayUse(snapshot.unnarrowed, undefined, outside) ? unknownTask() : tasksUnavailable(TOOL_IS_AWAY);
    if (!mayReceive(snapshot, caller, own))
      return lackOfScopes([entry ?? { listing: { name: task.tool }, scopes: task.scopes }]);
    const lost = origins.find((origin) => !mayReceive(snapshot, caller, origin));
    return lost
      ? lackOfScopes([{ listing: { name: lost.key }, scopes: scopesNeededFor(snapshot, lost) }])
      : task;
  }

  /** Answers `tasks/get`, `tasks/update` or `tasks/cancel`. */
  async serve(method: string, task: Task, answers: JsonObject): Promise<JsonObject | Failure> {
    const { repository } = this;
    const allowEviction = (inMs: number) => repository.allowEviction(task, Date.now() + inMs);
    if (method === 'tasks/get') {
      if (task.phase === 'ended') void allowEviction(REFETCH_MS);
      return viewOf(task);
    }
    try {
      if (method === 'tasks/update') {
        const cipher = new AnswerCipher(repository.store, task.id);
        const asked = Object.keys(task.phase === 'ended' ? {} : task.questions);
        const pairs = await Promise.all(
          asked.map(async (key) => [
            key,
            Object.hasOwn(answers, key) && (await cipher.encrypt(answers[key])),
          ]),
        );
        const isSmall = stringifyJson(pairs).length <= SMALL_ANSWER_BYTES;
        const quota = isSmall ? { ...this.settings, totalBytes: Number.MAX_SAFE_INTEGER } : this.settings;
        await repository.updateOpen(task.id, (now) => answered(now, Object.fromEntries(pairs)), quota);
      } else {
        await repository.updateOpen(task.id, (now) => cancelled({ ...now, holder: repository.self }));
        await allowEviction(task.phase === 'ended' ? 0 : REFETCH_MS);
      }
      return {};
    } catch (error) {
      return this.refusalFor(error);
    }
  }

  async close(graceMs: number): Promise<void> {
    const { store } = this.repository;
    this.monitor.stopTakingOver();
    // Only a task that can outlive the process is worth waiting for.
    await this.runner.close(store.isDurable ? graceMs : 0);
    await this.monitor.stop();
    await store.close();
  }

  private readonly refusalFor = (error: unknown): Failure => {
    if (error instanceof QuotaExceeded) return overQuota(error, this.settings);
    this.repository.logFailure(undefined, error);
    return tasksUnavailable(
      error instanceof StoreError && error.code === 'key' ? KEY_IS_WRONG : STORE_IS_AWAY,
    );
  };
}

function overQuota({ limit: key, bytes }: QuotaExceeded, settings: TaskSettings): Failure {
  const limit = `tasks.${key}, ${settings[key]}`;
  if (key === 'perCaller')
    return new Failure(
      'rate_limited',
      `This caller has too many unfinished tasks (${limit}). Wait for one, or cancel one.`,
    );
  if (bytes) {
    const why =
      'Lists, objects and JSON text count by their size once parsed, at 160 bytes for each list or object.';
    return new Failure(
      'too_large',
      `This task alone would take ${bytes} bytes (${limit}). ${why} Split it into several calls.`,
    );
  }
  const whose = key === 'callerBytes' ? "This caller's tasks" : 'The tasks of all callers';
  return new Failure(
    'too_large',
    `${whose} take too much room (${limit}). Cancel tasks whose results you have, or try again later.`,
  );
}
