// The two stages that an outcome passes on its way out, one on each side of the `afterCall` hooks.
import { CODES, Failure, type Outcome } from '../model/outcome.js';
import { maskResult, maskValue } from './masking.js';
import type { Run, Stage } from './run.js';

/** Withholds the outcome from a caller who has lost access during the call. */
export const gate: Stage = async (run, next) => {
  const outcome = await next();
  const verdict = run.invocation.sender.recheck?.();
  return (verdict && !(await verdict)) || !run.isStillAllowed() ? withheld(run, outcome) : outcome;
};

/** Masks the plugin's secrets, and notes the resources that a result links to. */
export const mask: Stage = async ({ entry, host, invocation }, next) => {
  const outcome = await next();
  const { secrets } = entry.owner;
  if (outcome.type === 'questions') return { ...outcome, questions: maskValue(outcome.questions, secrets) };
  // A failure was masked as it was made, before its message was cut short.
  if (outcome.type !== 'result') return outcome;
  const { links, current } = host;
  const linked = links.deliver(current.snapshot, invocation.sender.caller, entry, outcome.result);
  const result = maskResult(linked, secrets);
  return result === outcome.result ? outcome : { ...outcome, result };
};

function withheld({ entry }: Run, outcome: Outcome): Outcome {
  if (outcome instanceof Failure && outcome.kind === 'cancelled') return outcome;
  const message = `This caller lost access to ${entry.listing.name} during the call, so its result is withheld. The call may have run.`;
  return new Failure('forbidden', message, { code: CODES.invalidRequest, isForModel: true });
}
