import type { Typing } from '../model/entry.js';
import type { JsonObject } from '../model/json.js';
import { pendingQuestions } from './conclude.js';
import { RunContext } from './context.js';
import type { Run, Stage } from './run.js';

/** Runs the plugin's code. */
export const handler: Stage = async (run, next) => {
  run.returned = await (run.isCompletion ? suggest(run) : run.work(run));
  // Code may catch the rejection of a question that has no answer yet, and return as if all were well.
  const questions = RunContext.end(run.ctx);
  return (questions && (await pendingQuestions(run, questions))) || next();
};

function suggest({ entry, invocation, ctx }: Run): unknown {
  const { argument, context } = invocation.params as {
    argument: { name: string; value: string };
    context?: { arguments?: Typing['args'] };
  };
  const { name, value: typed } = argument;
  const suggested = entry.complete?.({ name, typed, args: context?.arguments ?? {} }, ctx);
  if (suggested !== undefined) return suggested;
  const choices = (entry.input.advertised.properties as Record<string, JsonObject> | undefined)?.[name]?.enum;
  return Array.isArray(choices) ? choices.map(String).filter((choice) => choice.startsWith(typed)) : [];
}
