import type { Call, Listing, Middleware } from '../model/entry.js';
import { RunContext } from './context.js';
import type { Run, Stage } from './run.js';

/** Puts the config's middleware, then the plugin's, around the run's work. */
export const middleware: Stage = (run, next) => {
  const { entry, settings } = run;
  if (run.isCompletion) return next();
  // A plugin's guards go by the names that it gave, so that no rename slips past them.
  wrap(run, entry.owner.middleware, entry.original);
  wrap(run, settings.middleware, entry.listing);
  return next();
};

function wrap(run: Run, chain: readonly Middleware[], { name, annotations }: Listing): void {
  if (chain.length === 0) return;
  const { entry, ctx, work } = run;
  const call: Call = Object.freeze({
    kind: entry.kind,
    name,
    plugin: entry.owner.name,
    annotations: Object.freeze({ ...annotations }),
    args: Object.freeze({ ...run.args }),
    ctx,
  });
  const from = async (index: number): Promise<unknown> => {
    const step = chain[index];
    return step
      ? step(
          call,
          RunContext.repeatable(ctx, () => from(index + 1)),
        )
      : work(run);
  };
  run.isAtGuard = true;
  run.work = () => from(0);
}
