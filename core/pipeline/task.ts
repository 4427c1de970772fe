// The two stages that turn a call into a task.
import { ToolError } from '../authoring/errors.js';
import type { History } from '../model/history.js';
import type { Outcome } from '../model/outcome.js';
import { lackOfTasks, takesTasks } from '../model/tasks.js';
import { refuseUnreadNo } from './consent.js';
import type { Run, Stage } from './run.js';

/** Refuses a tool that runs only as a task, if it cannot. Early, so that nobody is asked to consent in vain. */
export const taskSupport: Stage = ({ entry, invocation }, next) => {
  const { name } = entry.listing;
  const { parent } = invocation;
  if (entry.task !== 'required' || entry.kind !== 'tool' || parent?.isInTask) return next();
  if (parent)
    throw new ToolError(`${name} runs only as a task. Call it directly, or from a tool that runs as one.`);
  return takesTasks(invocation) ? next() : lackOfTasks(`${name} runs only as a task, so it`);
};

/** Ends the request with a task, if both the tool and the client take one. */
export const task: Stage = (run, next) => (run.wantsTask ? startTask(run, next) : next());

async function startTask(run: Run, next: () => Promise<Outcome>): Promise<Outcome> {
  const { entry, host } = run;
  const obstacle = await host.tasks.obstacle();
  if (obstacle) return entry.task === 'required' ? obstacle : next();
  if (entry.deferTask) {
    run.mayStartTask = true;
    const outcome = await next();
    if (!run.isTaskRequested || outcome.type === 'questions' || run.isAborted) return outcome;
  } else if (run.earlier?.history.isSuspended) return next();
  refuseUnreadNo(run);
  run.end();
  const history = await historyForTask(run);
  // Before the task starts, as its first run resumes this call.
  run.close(true);
  return host.tasks.start(run, history);
}

/** The answers that the run has used, and those that it brought and has not used yet. */
async function historyForTask(run: Run): Promise<History> {
  const used = await run.askedQuestions?.settle();
  const brought = (await run.earlier?.isFirstUse()) ? run.earlier?.history.transcript : undefined;
  const { callId, isSuspended, hooksSeen, kept } = run.state();
  return { transcript: { ...brought, ...used }, callId, isSuspended, hooksSeen, kept };
}
