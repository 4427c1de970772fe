// Every way in which a task moves on, as plain functions from one record to the next.
import type { AuditOutcome } from '../model/audit-line.js';
import { stringifyJson } from '../model/exact-json.js';
import type { History } from '../model/history.js';
import { isObject, type JsonObject } from '../model/json.js';
import { type Asking, CODES, errorResult, type Outcome } from '../model/outcome.js';
import type { EndedTask, Ending, OpenTask, Task } from './record.js';

/** So that a task that crashes its host is not retried for ever. */
const MAX_INTERRUPTIONS = 3;

export const NEEDS_HEADERS = "it needs its request's headers, which are never stored";

/** The arguments and the answers are not kept beyond the end. `ending` is an `Ending` as JSON text. */
export function ended(task: Task, ending: string, outcome: AuditOutcome): EndedTask {
  const { version, id, tool, from, scopes, caller, profile, origin, audit, createdAt, expiresAt, holder } =
    task;
  const kept = {
    version,
    id,
    tool,
    from,
    scopes,
    caller,
    profile,
    origin,
    audit,
    createdAt,
    expiresAt,
    holder,
  };
  return { ...kept, updatedAt: Date.now(), phase: 'ended', ending, outcome };
}

/** What the call would have answered, had it not been a task. */
export function endingOf(outcome: Exclude<Outcome, Asking>): Ending {
  if (outcome.type !== 'failure') return { status: 'completed', result: outcome.result };
  const { isForModel, code = CODES.refused, data } = outcome.details;
  return isForModel
    ? { status: 'completed', result: errorResult(outcome) }
    : { status: 'failed', error: { code, message: outcome.message, data } };
}

export function failed(task: Task, message: string, outcome: AuditOutcome = 'internal_error'): EndedTask {
  return ended(task, stringifyJson({ status: 'failed', error: { code: CODES.internal, message } }), outcome);
}

export function cancelled(task: Task): EndedTask {
  return ended(task, stringifyJson({ status: 'cancelled' }), 'cancelled');
}

export function changed(task: OpenTask, changes: Partial<OpenTask>): OpenTask {
  return { ...task, ...changes, updatedAt: Date.now() };
}

/** A run has ended with questions. One that is asked again gets a new key, as the client may not see a key twice. */
export function asking(
  task: OpenTask,
  { questions, history: { transcript, callId, isSuspended = false, hooksSeen, waitingHook, kept } }: Asking,
): OpenTask {
  const used = new Set(task.usedKeys);
  const keyed = Object.entries(questions).map(([key, request]) => {
    let fresh = key;
    for (let count = 2; used.has(fresh); count++) fresh = `${key}_${count}`;
    used.add(fresh);
    return [fresh, { key, request }];
  });
  const history = { transcript, callId, isSuspended, hooksSeen, waitingHook, kept };
  return changed(task, {
    phase: 'asking',
    hold: undefined,
    questions: Object.fromEntries(keyed),
    usedKeys: [...used],
    history,
  });
}

/** A hook has held a run. The task keeps its answers. It gives `undefined` if the task was already held like this. */
export function onHold(
  task: OpenTask,
  changes: Partial<OpenTask>,
  { callId = task.history.callId, hooksSeen, waitingHook, kept }: Omit<History, 'transcript'>,
): OpenTask | undefined {
  const history = { ...task.history, callId, hooksSeen, waitingHook, kept, isSuspended: false };
  const next = changed(task, { ...changes, phase: 'queued', history });
  const [before, after] = [task, next].map((one) => stringifyJson({ ...one, call: null, updatedAt: null }));
  return before === after ? undefined : next;
}

/** Takes the answers that fit an open question, and ignores the rest. The last one lets the task go on. */
export function answered(task: OpenTask, answers: JsonObject): OpenTask | undefined {
  const open = Object.entries(task.questions);
  const left = open.filter(([given]) => !Object.hasOwn(answers, given) || !isObject(answers[given]));
  if (left.length === open.length) return undefined;
  const questions = Object.fromEntries(left);
  const byKey = new Map(
    open
      .filter(([given]) => !Object.hasOwn(questions, given))
      .map(([given, { key }]) => [key, answers[given]]),
  );
  const rounds = Object.entries(task.history.transcript).map(([key, round]) => [
    key,
    { ...round, answer: byKey.get(key) ?? round.answer },
  ]);
  const history = { ...task.history, transcript: Object.fromEntries(rounds) };
  return changed(task, { phase: left.length > 0 ? 'asking' : 'queued', questions, history });
}

/**
 * The task's host has stopped. It goes on with `holder` if that is safe, and fails otherwise. `mayHaveRun` is for a
 * task that may have started although its record does not say so.
 */
export function interrupted(task: OpenTask, holder: string, mayHaveRun = false): Task {
  const wasRunning = mayHaveRun || task.phase === 'running';
  const obstacle = obstacleTo(task, wasRunning);
  if (obstacle) {
    const risk = wasRunning ? ' What it started may still have happened.' : '';
    const message = `The host stopped before ${task.tool} had finished, and it was not run again: ${obstacle}.${risk}`;
    return { ...failed(task, message), holder, abandonedRun: task.runId };
  }
  if (task.phase !== 'running') return changed(task, { holder });
  // The next run starts from nothing: whatever a plugin kept under the call's id has gone with the process.
  const history = { transcript: task.history.transcript };
  return changed(task, {
    holder,
    phase: 'queued',
    history,
    progress: undefined,
    interruptions: task.interruptions + 1,
  });
}

function obstacleTo(task: OpenTask, wasRunning: boolean): string | undefined {
  const { headers, secretBytes, isIdempotent, interruptions } = task;
  if (headers === 'read') return NEEDS_HEADERS;
  if (secretBytes > 0) return 'its arguments hold a secret, which is never stored';
  if (!wasRunning) return undefined;
  if (!isIdempotent) return 'it is not marked idempotent';
  return interruptions + 1 >= MAX_INTERRUPTIONS ? `this has happened ${MAX_INTERRUPTIONS} times` : undefined;
}
