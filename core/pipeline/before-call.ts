// The two stages in which plugins' hooks may deny a call, or hold its task.
import { ToolError } from '../authoring/errors.js';
import { digest } from '../model/digest.js';
import type { Call } from '../model/entry.js';
import type { PluginHook } from '../model/hooks.js';
import { isObject } from '../model/json.js';
import { type Hold, holding } from '../model/outcome.js';
import { bothMasks } from '../secrets/secrets.js';
import { callOf } from './call.js';
import { bounded } from './deadline.js';
import { TaskRequested } from './execution.js';
import { hookFailure } from './failures.js';
import { throughNoticeHooks } from './notice-hooks.js';
import type { Run, Stage } from './run.js';

/** Runs every plugin's `beforeCall` hooks. Whatever one of them throws denies the call. */
export const beforeCall: Stage = (run, next) => {
  const { beforeCall: hooks, beforeRun, afterCall } = run.settings.hooks;
  if (hooks.length + beforeRun.length + afterCall.length === 0) return next();
  // `afterCall` hooks too must see the arguments as they were before the handler could change them.
  const call = callOf(run);
  run.call = call;
  return hooks.length === 0 ? next() : bounded(run, () => runAll(run, call, hooks)).then(next);
};

/** The same for `beforeRun` hooks, which come after consent, and within the task if the call has become one. */
export const beforeRun: Stage = (run, next) => {
  const { beforeRun: hooks, beforeCall: earlier } = run.settings.hooks;
  const begin = run.invocation.task?.begin;
  const proceed = begin ? () => begin().then(next) : next;
  if (hooks.length === 0) return proceed();
  return bounded(run, () => runAll(run, run.call as Call, hooks, earlier.length)).then(proceed);
};

type Guard = PluginHook<'beforeCall' | 'beforeRun'>;

/** `offset` is the number of hooks in the stages before. */
async function runAll(run: Run, call: Call, hooks: readonly Guard[], offset = 0): Promise<void> {
  const notRun = `${run.entry.listing.name} was not run`;
  const { waitingHook: waited, hooksSeen = Infinity, isSuspended } = run.earlier?.history ?? {};
  // A suspended handler has begun, and lives only in this process.
  const mayHold =
    (run.invocation.task || run.mayStartTask) &&
    !isSuspended &&
    (run.settings.holdsOptionalTasks || run.entry.task === 'required');
  for (const [at, hook] of hooks.entries()) {
    const index = offset + at;
    run.hooksSeen = Math.max(run.hooksSeen, index + 1);
    let denial: { readonly thrown: unknown } | undefined;
    let hold: Hold | undefined;
    if (mayHold)
      run.onHold = (given) => {
        if (
          typeof given?.message !== 'string' ||
          (given.until !== undefined && typeof given.until !== 'function')
        )
          throw new TypeError('holdTask takes { message, ms?, until? }, where until is a function.');
        hold = given;
        throw new TaskRequested();
      };
    try {
      const seen = index < hooksSeen ? call : Object.freeze({ ...call, isRepeat: false });
      if (isRefusal(await hook.run(seen)))
        throw new TypeError(`${hook.className} returned a refusal. Throw a ToolError instead.`);
    } catch (thrown) {
      denial = { thrown };
    }
    run.onHold = undefined;
    // A hook may catch what ends the run: a question without an answer, a hold or `startTask`. The call must still not go on.
    const asked = (await run.askedQuestions?.settle()) ?? {};
    const open = [...(run.askedQuestions?.unanswered.keys() ?? [])];
    if (open.length > 0)
      run.waitingHook = {
        index,
        id: idOf(hook, hooks),
        questions: open.map((key) => String(asked[key]?.question)),
      };
    run.requireAnswers();
    // An answer that it has skipped may be a no, as for a hook that returns early on `isRepeat`.
    const unread = waited?.questions.every((one) => run.askedQuestions?.has(one)) ? undefined : waited;
    if (hold && run.invocation.task) {
      run.waitingHook = unread;
      throw holding(statusOf(run, hook, hold), hold);
    }
    // A tool with `deferTask` becomes a task now, whose run this hook can hold.
    if (hold) run.isTaskRequested = true;
    if (run.isTaskRequested) throw new TaskRequested();
    if (unread && (unread.id ? unread.id === idOf(hook, hooks) : unread.index === index))
      denial ??= {
        thrown: new ToolError(
          `${notRun}: a hook asked a question, and did not ask again to read the answer.`,
        ),
      };
    if (!denial) continue;
    run.isDenied = true;
    throw hookFailure(run, hook, denial.thrown, notRun);
  }
}

/** A hold's message reaches the client as progress does: without secrets, and through the `notice` hooks. */
function statusOf(run: Run, { owner }: Guard, { message }: Hold): string {
  const masked = bothMasks(run.secrets, owner.secrets)?.mask(message) ?? message;
  const notice = throughNoticeHooks(run, { type: 'progress', progress: { progress: 0, message: masked } });
  return String(notice?.progress.message ?? 'Waiting.');
}

/** The same while its plugin's hooks are. A digest, as the client can read the state of a call. */
function idOf(hook: Guard, hooks: readonly Guard[]): string {
  const { owner, name } = hook;
  return digest([owner.name, name, hooks.filter((one) => one.owner === owner).indexOf(hook)]);
}

/** A guard that returns its refusal by mistake must not let the call through. */
function isRefusal(returned: unknown): boolean {
  return returned === false || returned instanceof Error || (isObject(returned) && returned.isError === true);
}
