// The stage that writes a call's audit line.
import type { AuditEvent } from '../audit/index.js';
import { maskArguments, maskText } from '../audit/mask.js';
import type { AuditOutcome } from '../model/audit-line.js';
import type { Invocation } from '../model/invocation.js';
import { isObject } from '../model/json.js';
import { awaitsAnswer, type Failure, type Outcome } from '../model/outcome.js';
import type { Run, Stage } from './run.js';

export const audit: Stage = async (run, next) => {
  const { facilities, entry, invocation, settings } = run;
  // A task has one line when it ends, however many runs it took.
  if (invocation.task) return next();
  const started = performance.now();
  // Copied now, before the plugin's code can change them.
  const args =
    settings.auditsArguments && !run.isCompletion
      ? maskArguments(run.args, entry.input.advertised)
      : undefined;
  const outcome = await next();
  // V8 is ten times slower at adding to an object that a spread has begun.
  facilities.audit.record(
    Object.assign(about(invocation), {
      entry,
      arguments: args,
      task: outcome.type === 'task' ? String(outcome.result.taskId) : undefined,
      outcome: nameOf(outcome, run),
      started,
    }),
  );
  return outcome;
};

/** The event of a request that names no entry, and so passes no stage. */
export function unmatched(invocation: Invocation, { kind, details }: Failure): AuditEvent {
  const { params } = invocation;
  const { name, uri } = isObject(params.ref) ? params.ref : params;
  const asked = maskText(details.asked ?? String(name ?? uri));
  return { ...about(invocation), asked, outcome: kind, started: performance.now() };
}

export function about({
  requestId,
  method,
  sender,
  sessionId,
  clientName,
  parent,
}: Invocation): Partial<AuditEvent> {
  return {
    requestId,
    parent: parent?.requestId,
    method,
    caller: sender.caller,
    address: sender.address,
    session: sessionId,
    client: clientName,
  };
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
