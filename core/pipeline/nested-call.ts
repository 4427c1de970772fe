// A call that a plugin makes through `Catalog.call`, as the caller of the call that it is serving.
import { randomUUID } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import type { Context } from '../model/context.js';
import type { History } from '../model/history.js';
import type { Invocation, Parent } from '../model/invocation.js';
import type { JsonObject } from '../model/json.js';
import { type Asking, CODES, errorResult, Failure } from '../model/outcome.js';
import type { PipelineHost } from './host.js';
import { invoke } from './index.js';
import { asArguments } from './plugin-arguments.js';

const MAX_LEVELS = 8;
/** For one request, at all levels together. */
const MAX_AT_ONCE = 1000;

/** Where a nested call comes from: a run, or a request to a route. */
export interface Outer {
  readonly host: PipelineHost;
  /** The latest request of the outer call. */
  invocation(): Invocation;
  /** Aborts when the outer call is over. */
  readonly signal: AbortSignal;
  readonly ask?: Context['ask'];
  readonly notify?: Context['notify'];
}

const counters = new WeakMap<AbortSignal, Parent['running']>();

/** The tool's MCP result, after as many rounds of questions as it needs. A failure is a result with `isError`. */
export async function callNested(outer: Outer, name: string, given: unknown): Promise<JsonObject> {
  const { host, signal } = outer;
  const above = outer.invocation().parent;
  const running = above?.running ?? counters.get(signal) ?? { count: 0 };
  counters.set(signal, running);
  const level = (above?.level ?? 0) + 1;
  const args = asArguments(name, given, host.current.settings.depth);
  const round = (history?: History) =>
    nestedInvocation(outer, { name, arguments: args }, level, running, history);
  const refusal = args instanceof Failure ? args : beyondLimits(name, level, running.count);
  running.count++;
  try {
    // Calls that never wait for I/O would otherwise keep every timer and every other caller from running.
    await setImmediate();
    if (refusal) host.audit.record(round(), refusal);
    let outcome = refusal ?? (await invoke(host, round()));
    while (outcome.type === 'questions') outcome = await invoke(host, round(await answer(outer, outcome)));
    // Code that goes on after a cancel or a timeout must not loop over calls that can only fail.
    signal.throwIfAborted();
    return outcome.type === 'failure' ? errorResult(outcome) : outcome.result;
  } finally {
    running.count--;
  }
}

function beyondLimits(name: string, level: number, running: number): Failure | undefined {
  const details = { code: CODES.refused, isForModel: true };
  if (level > MAX_LEVELS)
    return new Failure('too_large', `${name} was not run: calls may nest only ${MAX_LEVELS} deep.`, details);
  if (running < MAX_AT_ONCE) return undefined;
  const message = `${name} was not run: one request may have only ${MAX_AT_ONCE} nested calls at once. Make fewer at a time.`;
  return new Failure('too_large', message, details);
}

/** Has the outer call put the questions, and gives the history for the next round. */
async function answer({ ask }: Outer, { questions, history }: Asking): Promise<History> {
  const answered = Object.entries(questions).map(async ([key, question]) => [
    key,
    { ...history.transcript[key], answer: await ask?.(question, { key }) },
  ]);
  const answers = Object.fromEntries(await Promise.all(answered));
  return { ...history, transcript: { ...history.transcript, ...answers } };
}

function nestedInvocation(
  outer: Outer,
  params: JsonObject,
  level: number,
  running: Parent['running'],
  history: History | undefined,
): Invocation {
  const above = outer.invocation();
  const { caller, address, recheck } = above.sender;
  const isInTask = above.task !== undefined || above.parent?.isInTask === true;
  return {
    id: above.id,
    requestId: randomUUID(),
    method: 'tools/call',
    params,
    parent: { requestId: above.requestId, level, running, isInTask },
    sender: { caller, address, recheck, headers: () => above.sender.headers() },
    clientName: above.clientName,
    sessionId: above.sessionId,
    revision: above.revision,
    signal: outer.signal,
    obstacle: above.obstacle,
    capabilities: () => above.capabilities(),
    // Progress stays out: each call counts from zero, so it would not fit the outer call's own.
    emit: (notice) => notice.type === 'log' && outer.notify?.(notice.level, notice.data, notice.logger),
    resume: history && (async () => history),
  };
}
