import { ToolError } from '../authoring/errors.js';
import type { PluginHook } from '../model/hooks.js';
import { isObject } from '../model/json.js';
import { callOf } from './call.js';
import { bounded } from './deadline.js';
import { hookFailure } from './failures.js';
import type { Run, Stage } from './run.js';

/** Runs every plugin's `beforeCall` hooks. Whatever one of them throws denies the call. */
export const beforeCall: Stage = (run, next) => {
  const { beforeCall: hooks, afterCall } = run.settings.hooks;
  // `afterCall` hooks must see the arguments as they were before the handler could change them.
  if (hooks.length > 0 || afterCall.length > 0) run.call = callOf(run);
  return hooks.length === 0 ? next() : bounded(run, () => runAll(run, hooks)).then(next);
};

async function runAll(run: Run, hooks: readonly PluginHook<'beforeCall'>[]): Promise<void> {
  const notRun = `${run.entry.listing.name} was not run`;
  for (const hook of hooks) {
    let denial: { readonly thrown: unknown } | undefined;
    try {
      const returned: unknown = await hook.run(run.call ?? callOf(run));
      if (isRefusal(returned))
        throw new TypeError(`${hook.className} returned a refusal. Throw a ToolError instead.`);
    } catch (thrown) {
      denial = { thrown };
    }
    // A hook may catch the rejection of a question that has no answer yet. The call must still not go on.
    await run.askedQuestions?.settle();
    run.hookQuestions = [...(run.askedQuestions?.unanswered.keys() ?? [])];
    run.requireAnswers();
    if (!denial) continue;
    run.isDenied = true;
    throw hookFailure(run, hook, denial.thrown, notRun);
  }
  // The answer may be a no, as for a hook that returns early on `isRepeat`.
  const asked = new Set(run.askedQuestions?.keys);
  if (!run.earlier?.history.hookQuestions?.some((key) => !asked.has(key))) return;
  run.isDenied = true;
  throw new ToolError(`${notRun}: a hook asked a question, and did not ask again to read the answer.`);
}

/** A guard that returns its refusal by mistake must not let the call through. */
function isRefusal(returned: unknown): boolean {
  return returned === false || returned instanceof Error || (isObject(returned) && returned.isError === true);
}
