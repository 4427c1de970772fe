import type { Notice } from '../model/invocation.js';
import { CODES, Failure, type Outcome } from '../model/outcome.js';
import { mayReceive, refOf, whileAccepted } from './gate.js';
import { maskResult, maskValue } from './masking.js';
import type { Run, Stage } from './run.js';

/** The way out for a call's outcome: only to a caller who may still have it, and without the plugin's secrets. */
export const delivery: Stage = async (run, next) => {
  const outcome = await next();
  const verdict = run.invocation.sender.recheck?.();
  if ((verdict && !(await verdict)) || !isStillAllowed(run)) return withheld(run, outcome);
  const { secrets } = run.entry.owner;
  if (outcome.type === 'questions') return { ...outcome, questions: maskValue(outcome.questions, secrets) };
  // A failure was masked as it was made, before its message was cut short.
  if (outcome.type !== 'result') return outcome;
  const result = maskResult(run.facilities.links.deliver(run, outcome.result), secrets);
  return result === outcome.result ? outcome : { ...outcome, result };
};

/** The same way out, for progress and logs. */
export function deliverNotice(run: Run, notice: Notice): void {
  const { invocation, entry } = run;
  whileAccepted(invocation.sender, () => {
    if (!isStillAllowed(run)) return;
    try {
      invocation.emit(maskValue(notice, entry.owner.secrets));
    } catch (err) {
      entry.owner.log.warn({ err }, 'a notification could not be sent');
    }
  });
}

function isStillAllowed(run: Run): boolean {
  const { snapshot } = run.facilities.current;
  // A task's output goes to the store, and is checked whenever it is fetched.
  if (run.invocation.task || snapshot === run.allowedBy) return true;
  const isAllowed = mayReceive(snapshot, run.invocation.sender.caller, refOf(run.entry));
  if (isAllowed) run.allowedBy = snapshot;
  return isAllowed;
}

function withheld({ entry }: Run, outcome: Outcome): Outcome {
  if (outcome instanceof Failure && outcome.kind === 'cancelled') return outcome;
  const message = `This caller lost access to ${entry.listing.name} during the call, so its result is withheld. The call may have run.`;
  return new Failure('forbidden', message, { code: CODES.invalidRequest, isForModel: true });
}
