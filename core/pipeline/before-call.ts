import type { PluginHook } from '../model/hooks.js';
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
  for (const hook of hooks) {
    let denial: { readonly thrown: unknown } | undefined;
    try {
      await hook.run(run.call ?? callOf(run));
    } catch (thrown) {
      denial = { thrown };
    }
    // A hook may catch the rejection of a question that has no answer yet. The call must still not go on.
    await run.askedQuestions?.settle();
    run.requireAnswers();
    if (!denial) continue;
    run.isDenied = true;
    throw hookFailure(run, hook, denial.thrown, `${run.entry.listing.name} was not run`);
  }
}
