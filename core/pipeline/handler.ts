import { ToolError } from '../authoring/errors.js';
import type { CompletionRequest } from '../model/entry.js';
import type { JsonObject } from '../model/json.js';
import { Failure } from '../model/outcome.js';
import { isWithheldByHook } from '../model/snapshot.js';
import { pendingQuestions } from './conclude.js';
import { refuseUnreadNo } from './consent.js';
import { Execution } from './execution.js';
import type { Run, Stage } from './run.js';

/** Runs the plugin's code, or goes on with code that a question has suspended. */
export const handler: Stage = async (run, next) => {
  run.returned = await (run.isCompletion ? suggest(run) : execute(run));
  run.end();
  // Code may catch the rejection of a question that has no answer yet, and return as if all were well.
  return (run.askedQuestions && (await pendingQuestions(run))) || next();
};

export function callHandler(run: Run): unknown {
  if (run.isReportedNotRun) throw new ToolError('The call is over.');
  // The call may have waited, in a hook or in middleware, since it was looked up.
  if (isWithheldByHook(run.host.current.snapshotFor(run.invocation.sender), run.entry))
    throw new Failure('not_found', `${run.entry.listing.name} was not run: it is no longer served.`);
  run.attempts++;
  refuseUnreadNo(run);
  run.isDenied = false;
  return run.entry.handle(run.args, run.ctx, run.headers);
}

function execute(run: Run): Promise<unknown> {
  if (!run.earlier?.history.isSuspended) {
    run.execution = new Execution(run);
    return run.execution.start(run.wrappedHandler ?? (() => callHandler(run)));
  }
  run.execution = run.openCall.execution;
  if (run.execution) return run.execution.resume(run);
  throw new ToolError(
    `${run.entry.listing.name} cannot go on: the call that asked this question is over, was given up to make room for later ones, or is held by another replica. ` +
      'The outcome is unknown: part of the call may have run, and was not run again.',
  );
}

function suggest(run: Run): unknown {
  const { entry, invocation } = run;
  const { argument, context } = invocation.params as {
    argument: { name: string; value: string };
    context?: { arguments?: CompletionRequest['args'] };
  };
  const { name, value: typed } = argument;
  const suggested = entry.complete?.({ name, typed, args: context?.arguments ?? {} }, run.ctx);
  if (suggested !== undefined) return suggested;
  const choices = (entry.input.advertised.properties as Record<string, JsonObject> | undefined)?.[name]?.enum;
  return Array.isArray(choices) ? choices.map(String).filter((choice) => choice.startsWith(typed)) : [];
}
