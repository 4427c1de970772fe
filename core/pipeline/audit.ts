// The stage that writes a call's audit line.
import { withFields } from '../audit/fields.js';
import { maskArguments } from '../audit/mask.js';
import type { AuditFields, AuditOutcome } from '../model/audit-line.js';
import { awaitsAnswer, type Outcome } from '../model/outcome.js';
import { bothMasks } from '../secrets/secrets.js';
import type { Run, Stage } from './run.js';

export const audit: Stage = async (run, next) => {
  const { host, entry, invocation, settings } = run;
  // A task has one line when it ends, however many runs it took.
  if (invocation.task) return next();
  const started = performance.now();
  // Copied now, before the plugin's code can change them.
  const args =
    settings.auditsArguments && !run.isCompletion
      ? maskArguments(run.args, entry.input.advertised)
      : undefined;
  const outcome = await next();
  const task = outcome.type === 'task' ? String(outcome.result.taskId) : undefined;
  host.audit.record(invocation, nameOf(outcome, run), {
    entry,
    arguments: args,
    task,
    started,
    fields: run.auditFields,
  });
  return outcome;
};

/** `ctx.audit`. Hooks share the call's `ctx`, so the secrets of their plugins are masked too. */
export function addAuditFields(run: Run, fields: AuditFields): void {
  const { task } = run.invocation;
  const { beforeCall, beforeRun, afterCall } = run.settings.hooks;
  const secrets = [...beforeCall, ...beforeRun, ...afterCall]
    .flatMap(({ owner }) => (owner.secrets?.isEmpty === false ? owner.secrets : []))
    .reduce(bothMasks, run.secrets);
  run.auditFields = withFields(run.auditFields ?? task?.auditFields, fields, secrets);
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
