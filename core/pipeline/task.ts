import type { Caller } from '../model/caller.js';
import type { History, Invocation } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import type { Failure, Outcome } from '../model/outcome.js';
import { lackOfTasks, takesTasks } from '../model/tasks.js';
import { RunContext } from './context.js';
import type { Run, Stage } from './run.js';

/** What the pipeline and the protocol need of tasks. None of these rejects. */
export interface TaskDesk {
  /** How many unfinished tasks this process holds. */
  readonly size: number;
  /** Why no task can be started now, if none can. */
  obstacle(): Promise<Failure | undefined>;
  /** Answers with the new task. It then passes the stages by itself, once for each round of questions. */
  start(run: Run, history: History): Promise<Outcome>;
  /** Why this caller may not have this task, if it may not. */
  refusal(id: unknown, caller: Caller | undefined): Promise<Failure | undefined>;
  /** Answers `tasks/get`, `tasks/update` or `tasks/cancel`. */
  serve(invocation: Invocation, answers: JsonObject): Promise<JsonObject | Failure>;
}

/** Early, so that nobody is asked to consent to a call that cannot run. */
export const taskSupport: Stage = ({ entry, invocation }, next) =>
  entry.task === 'required' && entry.kind === 'tool' && !takesTasks(invocation)
    ? lackOfTasks(`${entry.listing.name} runs only as a task, so it`)
    : next();

/** Ends the request with a task, if both the tool and the client take one. */
export const task: Stage = (run, next) => {
  const { entry, invocation } = run;
  const isWanted = entry.task && entry.kind === 'tool' && !invocation.task && takesTasks(invocation);
  return isWanted ? startTask(run, next) : next();
};

async function startTask(run: Run, next: () => Promise<Outcome>): Promise<Outcome> {
  const { entry, ctx, facilities } = run;
  const obstacle = await facilities.tasks.obstacle();
  if (obstacle) return entry.task === 'required' ? obstacle : next();
  if (entry.deferTask) {
    let isAskedFor = false;
    RunContext.onStartTask(ctx, () => {
      isAskedFor = true;
    });
    const outcome = await next();
    if (!isAskedFor || outcome.type === 'questions' || ctx.signal.aborted) return outcome;
  }
  const history = await RunContext.handOver(ctx);
  // Before the task exists, as its first run takes the call up again.
  RunContext.close(ctx, true);
  return facilities.tasks.start(run, history);
}
