// The host's tasks. Their code is loaded only when a host comes to need it.
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import { tasksSchema } from '../config/tasks.js';
import { StartupError } from '../diagnostics/startup-error.js';
import type { History } from '../model/history.js';
import type { Invocation } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import { Failure, type Outcome } from '../model/outcome.js';
import type { Snapshots, Viewer } from '../model/snapshot.js';
import { lackOfTasks, offersTasks, takesTasks, tasksUnavailable, unknownTask } from '../model/tasks.js';
import type { AcceptedCall, TaskService } from '../pipeline/host.js';
import type { Database } from '../store/database.js';
import type { Tasks } from '../tasks/index.js';
import type { TaskHost } from '../tasks/runner.js';

export class LazyTasks implements TaskService {
  private opening: Promise<Tasks | Failure> | undefined;
  private tasks: Tasks | undefined;

  constructor(
    private readonly host: TaskHost & {
      readonly store: Database;
      readonly current: Pick<Snapshots, 'unnarrowed'>;
    },
    private readonly config: Config,
    private readonly log: Logger,
  ) {}

  get size(): number {
    return this.tasks?.size ?? 0;
  }

  /**
   * Takes up the tasks that the store may hold from earlier. A store that cannot be opened stops startup
   * only if the config speaks of tasks or a tool needs them: otherwise the host still serves ordinary calls.
   */
  async resume(): Promise<void> {
    if (!this.mayHaveStoredTasks) return;
    const snapshot = this.host.current.unnarrowed;
    const isNeeded = snapshot.servedPlugins.some(({ entries }) =>
      entries.some(({ task }) => task === 'required'),
    );
    if (this.config.tasks || isNeeded) this.opening = Promise.resolve(await this.load());
    else if (offersTasks(snapshot)) await this.open();
  }

  async obstacle(): Promise<Failure | undefined> {
    const tasks = await this.open();
    return tasks instanceof Failure ? tasks : tasks.obstacle();
  }

  async start(run: AcceptedCall, history: History): Promise<Outcome> {
    const tasks = await this.open();
    return tasks instanceof Failure ? tasks : tasks.start(run, history);
  }

  async refusal(id: unknown, viewer: Viewer): Promise<Failure | undefined> {
    const found = await this.tasks?.find(id, viewer);
    return found instanceof Failure ? found : undefined;
  }

  async serve(invocation: Invocation, answers: JsonObject): Promise<JsonObject | Failure> {
    const started = performance.now();
    const outcome = await this.answer(invocation, answers);
    // Polling would drown the audit trail, so only a refusal gets a line.
    invocation.sender.isAudited = true;
    if (outcome instanceof Failure) this.host.audit.record(invocation, outcome, { started });
    return outcome;
  }

  async close(): Promise<void> {
    const { opening } = this;
    this.opening = Promise.resolve(tasksUnavailable('The host is stopping.'));
    await opening;
    await this.tasks?.close(this.config.limits.shutdownMs);
  }

  private get mayHaveStoredTasks(): boolean {
    const { tasks, cluster, keepsTasksApart } = this.config;
    const { store } = this.host;
    return (
      !keepsTasksApart && Boolean(tasks?.folder || cluster.redisUrl || (store.isExplicit && store.exists()))
    );
  }

  private async answer(invocation: Invocation, answers: JsonObject): Promise<JsonObject | Failure> {
    const { method, params, sender } = invocation;
    if (!takesTasks(invocation)) return lackOfTasks(method);
    if (!this.opening && !this.mayHaveStoredTasks) return unknownTask();
    const tasks = await this.open();
    if (tasks instanceof Failure) return tasks;
    const task = await tasks.find(params.taskId, sender);
    return task instanceof Failure ? task : tasks.serve(method, task, answers);
  }

  private open(): Promise<Tasks | Failure> {
    this.opening ??= this.load().catch((err) => {
      const isExplained = err instanceof StartupError;
      const message = isExplained
        ? err.message
        : "Tasks could not be started. The server's log has the cause.";
      this.log.warn(
        isExplained ? { reason: message } : { err },
        'tasks are off: an optional one runs as an ordinary call',
      );
      return tasksUnavailable(message);
    });
    return this.opening;
  }

  private async load(): Promise<Tasks> {
    const { host, config, log } = this;
    const { Tasks } = await import('../tasks/index.js');
    const settings = config.tasks ?? tasksSchema.parse({});
    this.tasks = await Tasks.open(host, { config, settings, database: host.store, log });
    return this.tasks;
  }
}
