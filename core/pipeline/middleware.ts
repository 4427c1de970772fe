import type { Listing, Middleware } from '../model/entry.js';
import { callOf } from './call.js';
import { callHandler } from './handler.js';
import type { Run, Stage } from './run.js';

/** Puts the config's middleware, then the plugin's, around the entry's handler. */
export const middleware: Stage = (run, next) => {
  const { entry, settings } = run;
  // A suspended handler is still inside the middleware of the run that started it.
  if (run.isCompletion || run.earlier?.history.isSuspended) return next();
  // A plugin's guards go by the names that it gave, so that no rename slips past them.
  wrap(run, entry.owner.middleware, entry.original);
  wrap(run, settings.middleware, entry.listing);
  return next();
};

function wrap(run: Run, chain: readonly Middleware[], listing: Listing): void {
  if (chain.length === 0) return;
  const call = callOf(run, listing);
  const inner = run.wrappedHandler ?? (() => callHandler(run));
  const from = async (index: number): Promise<unknown> => {
    const step = chain[index];
    return step
      ? step(
          call,
          retryable(run, () => from(index + 1)),
        )
      : inner();
  };
  run.isDenied = true;
  run.wrappedHandler = () => from(0);
}

/** Middleware may call `next` again. A later attempt then gets the first one's answers instead of asking anew. */
function retryable(run: Run, work: () => Promise<unknown>): () => Promise<unknown> {
  let askedBefore: number | undefined;
  return async () => {
    if (askedBefore === undefined) askedBefore = run.askedQuestions?.count ?? 0;
    else if (!run.execution?.canSuspend) run.askedQuestions?.rewind(askedBefore);
    return work();
  };
}
