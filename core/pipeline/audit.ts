// The stage that writes a call's audit line.
import type { Evidence } from '../audit/details.js';
import type { AuditFields, AuditOutcome } from '../model/audit-line.js';
import { type Answered, awaitsAnswer, errorResult, LOOK_AGAIN, type Outcome } from '../model/outcome.js';
import { secretTextsIn } from '../schema/secret-arguments.js';
import { bothMasks } from '../secrets/secrets.js';
import type { Run, Stage } from './run.js';

export const audit: Stage = async (run, next) => {
  const { host, invocation } = run;
  // A task has one line when it ends, however many runs it took.
  if (invocation.task) return next();
  const started = run.wait?.started ?? performance.now();
  const outcome = await next();
  if (outcome === LOOK_AGAIN) return outcome;
  const task = outcome.type === 'task' ? String(outcome.result.taskId) : undefined;
  const { auditFields: fields } = run;
  const evidence = evidenceOf(run, outcome);
  host.audit.record(invocation, nameOf(outcome, run), { task, started, fields, ...evidence });
  // The outer call's record may repeat them, as a script's code, error or result does.
  if (invocation.parent && host.audit.wantsDetails) {
    const { nestedSecrets = [] } = evidence;
    invocation.parent.addSecrets?.([
      ...nestedSecrets,
      ...secretTextsIn(run.entry.input.advertised, run.sent),
    ]);
  }
  return outcome;
};

/** What a run tells of its call besides the audit line. */
export function evidenceOf(run: Run, outcome: Outcome): Evidence {
  const { entry, execution, callSecrets: secrets } = run;
  const known = {
    entry,
    secrets,
    nestedSecrets: execution?.nestedSecrets,
    origins: execution?.origins && run.otherOrigins,
    isRepeat: run.earlier !== undefined,
    sent: run.isCompletion ? undefined : run.sent,
  };
  if (!run.host.audit.wantsDetails || outcome.type === 'task' || awaitsAnswer(outcome)) return known;
  if (outcome.type !== 'failure') return { ...known, result: (outcome as Answered).result };
  const { cause, isForModel } = outcome.details;
  return {
    ...known,
    result: isForModel && entry.kind === 'tool' ? errorResult(outcome) : undefined,
    error: cause ?? outcome.message,
  };
}

/** `ctx.audit`. Hooks share the call's `ctx`, so the secrets of their plugins are masked too. */
export function addAuditFields(run: Run, fields: AuditFields): void {
  const { task } = run.invocation;
  const { beforeCall, beforeRun, afterCall } = run.settings.hooks;
  const secrets = [...beforeCall, ...beforeRun, ...afterCall]
    .flatMap(({ owner }) => (owner.secrets?.isEmpty === false ? owner.secrets : []))
    .reduce(bothMasks, run.secrets);
  run.auditFields = run.host.audit.addFields(run.auditFields ?? task?.auditFields, fields, secrets);
  task?.keepAuditFields(run.auditFields);
}

export function nameOf(outcome: Outcome, run: Run): AuditOutcome {
  if (outcome.type === 'task') return 'task_started';
  if (outcome.type === 'questions' || awaitsAnswer(outcome)) return 'input_required';
  const name = outcome.type === 'failure' ? outcome.kind : outcome.result.isError === true ? 'error' : 'ok';
  // Any error of a `beforeCall` hook is a denial. One of middleware is so only if it was meant.
  return (name === 'error' || (name === 'internal_error' && !run.wrappedHandler)) && run.isDenied
    ? 'denied'
    : name;
}
