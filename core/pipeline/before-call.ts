// The two stages in which plugins' hooks may deny a call.
import { ToolError } from '../authoring/errors.js';
import type { Call } from '../model/entry.js';
import type { PluginHook } from '../model/hooks.js';
import { isObject } from '../model/json.js';
import { callOf } from './call.js';
import { bounded } from './deadline.js';
import { hookFailure } from './failures.js';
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
  if (hooks.length === 0) return next();
  return bounded(run, () => runAll(run, run.call as Call, hooks, earlier.length)).then(next);
};

/** `offset` is the number of hooks in the stages before. */
async function runAll(
  run: Run,
  call: Call,
  hooks: readonly PluginHook<'beforeCall' | 'beforeRun'>[],
  offset = 0,
): Promise<void> {
  const notRun = `${run.entry.listing.name} was not run`;
  const waited = run.earlier?.history.waitingHook;
  for (const [at, hook] of hooks.entries()) {
    const index = offset + at;
    // The earlier round ended at the hook that asked, so the later ones see this call for the first time.
    const isFirst = waited !== undefined && index > waited.index;
    let denial: { readonly thrown: unknown } | undefined;
    try {
      const returned: unknown = await hook.run(isFirst ? Object.freeze({ ...call, isRepeat: false }) : call);
      if (isRefusal(returned))
        throw new TypeError(`${hook.className} returned a refusal. Throw a ToolError instead.`);
    } catch (thrown) {
      denial = { thrown };
    }
    // A hook may catch the rejection of a question that has no answer yet. The call must still not go on.
    const asked = (await run.askedQuestions?.settle()) ?? {};
    const open = [...(run.askedQuestions?.unanswered.keys() ?? [])];
    if (open.length > 0)
      run.waitingHook = { index, questions: open.map((key) => String(asked[key]?.question)) };
    run.requireAnswers();
    // An answer that it has skipped may be a no, as for a hook that returns early on `isRepeat`.
    const isAsked = (digest: string) => Object.values(asked).some(({ question }) => question === digest);
    if (waited?.index === index && !waited.questions.every(isAsked))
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

/** A guard that returns its refusal by mistake must not let the call through. */
function isRefusal(returned: unknown): boolean {
  return returned === false || returned instanceof Error || (isObject(returned) && returned.isError === true);
}
