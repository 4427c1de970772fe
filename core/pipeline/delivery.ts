// The stage that an outcome passes on its way out: masking, then the `afterCall` hooks, then the gate.
import { CODES, Failure, LOOK_AGAIN, type Outcome } from '../model/outcome.js';
import { afterCall } from './after-call.js';
import { maskResult } from './masking.js';
import { reportIfNotRun } from './not-run.js';
import type { Run, Stage } from './run.js';

export const delivery: Stage = async (run, next) => {
  let outcome = await next();
  if (outcome === LOOK_AGAIN) return outcome;
  outcome = mask(run, outcome);
  if (run.notRunListeners) await reportIfNotRun(run, outcome);
  // The task has no result yet.
  if (outcome.type === 'failure' && outcome.details.hold) return outcome;
  if (run.settings.hooks.afterCall.length > 0) outcome = await afterCall(run, outcome);
  // Last, since the caller may lose access while a hook runs.
  const verdict = run.invocation.sender.recheck?.();
  if ((verdict && !(await verdict)) || !run.isStillAllowed()) return withheld(run, outcome);
  run.invocation.parent?.addOrigins?.(run.ctx.origins);
  return outcome;
};

/** Masks the plugin's and the call's secrets, and notes the resources that a result links to. */
function mask({ entry, host, invocation, secrets }: Run, outcome: Outcome): Outcome {
  // Questions and failures were masked as they were made, before a hook saw them or a message was cut short.
  if (outcome.type !== 'result') return outcome;
  const linked = host.links.deliver(
    host.current.snapshotFor(invocation.sender),
    invocation.sender,
    entry,
    outcome.result,
    secrets,
  );
  const result = maskResult(linked, secrets);
  return result === outcome.result ? outcome : { ...outcome, result };
}

function withheld({ entry, otherOrigins }: Run, outcome: Outcome): Outcome {
  if (outcome instanceof Failure && outcome.kind === 'cancelled') return outcome;
  const lost = `${entry.listing.name}${otherOrigins.length > 0 ? ', or to a tool that it used,' : ''}`;
  const message = `This caller lost access to ${lost} during the call, so its result is withheld. The call may have run.`;
  return new Failure('forbidden', message, { code: CODES.invalidRequest, isForModel: true });
}
