// A call that a plugin makes through `Catalog.call`, as the caller of the call that it is serving.
import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import type { NestedCallOptions } from '../authoring/catalog.js';
import { Budget } from '../model/budget.js';
import type { Context } from '../model/context.js';
import type { History } from '../model/history.js';
import type { Invocation, Parent } from '../model/invocation.js';
import { isDeeperThan, type JsonObject } from '../model/json.js';
import type { ClientCapabilities, ElicitRequestParams } from '../model/mcp.js';
import { type Asking, errorResult, Failure } from '../model/outcome.js';
import { sizeOf } from '../model/size.js';
import type { PipelineHost } from './host.js';
import { invoke } from './index.js';
import { countNestedCall } from './nested-counts.js';
import { CALL_BYTES, sizeOfCall } from './open-calls.js';
import { asArguments } from './plugin-arguments.js';

const MAX_LEVELS = 8;
const MIB = 1024 * 1024;
const ELICITS: ClientCapabilities = { elicitation: { form: {}, url: {} } };

/** The memory of running nested calls, in all and for each request. */
const running = new Budget<AbortSignal>(384 * MIB, 128 * MIB);

/** Where a nested call comes from: a run, or a request to a route. */
export interface Outer {
  readonly host: PipelineHost;
  /** The latest request of the outer call. */
  invocation(): Invocation;
  /** Aborts when the outer call is over. */
  readonly signal: AbortSignal;
  /** Only a handler can wait for an answer. A hook or a route needs the option `elicit`. */
  readonly ask?: Context['ask'];
  readonly notify?: Context['notify'];
  /** Is told the size of the arguments and results that the outer call may now hold. */
  hold?(bytes: number): void;
  readonly addOrigins?: Parent['addOrigins'];
  readonly addSecrets?: Parent['addSecrets'];
  readonly onWaiting?: Parent['onWaiting'];
  readonly isRoute?: boolean;
}

/** The tool's MCP result, after as many rounds of questions as it needs. A failure is a result with `isError`. */
export async function callNested(
  outer: Outer,
  name: string,
  given: unknown,
  options: NestedCallOptions = {},
): Promise<JsonObject> {
  const { check, onQuestion, elicit } = options;
  const { host, signal } = outer;
  // Each running call listens to it, and Node would warn of a leak at ten.
  setMaxListeners(0, signal);
  const { depth } = host.current.settings;
  const { root = signal, level = 0 } = outer.invocation().parent ?? {};
  const size = isDeeperThan(given, depth) ? 0 : sizeOfCall(given);
  const bytes = Math.max(size, CALL_BYTES);
  // Arguments that a client may send can be passed on, if that request has no other nested call.
  const fits = running.fits(bytes, root) || (!running.usedBy(root) && running.used < running.limit);
  const args = beyondLimits(name, level, fits) ?? asArguments(name, given, depth);
  const reserved = args instanceof Failure ? 0 : bytes;
  running.add(reserved, root);
  outer.hold?.(reserved && size);
  const countRunning = (change: number) => countNestedCall(root, 'running', name, change);
  countRunning(1);
  try {
    let history: History | undefined;
    for (;;) {
      // Calls that never wait for I/O would otherwise keep every timer and every other caller from running.
      await setImmediate();
      const invocation = nestedInvocation(outer, { name, arguments: args }, history, options);
      const refusal = args instanceof Failure ? args : await revocation(outer.invocation(), name);
      if (refusal) host.audit.record(invocation, refusal);
      const outcome = refusal ?? (await invoke(host, invocation, check));
      // Code that goes on after a cancel or a timeout must not loop over calls that can only fail.
      signal.throwIfAborted();
      if (outcome.type === 'failure') return errorResult(outcome);
      if (outcome.type === 'questions') {
        countRunning(-1);
        const answered = answer(elicit ? askBy(elicit) : outer.ask, outcome).finally(() => countRunning(1));
        onQuestion?.(Promise.allSettled([answered]));
        history = await answered;
      } else {
        if (outcome.result.isError !== true) countNestedCall(root, 'succeeded', name);
        outer.hold?.(sizeOf(outcome.result));
        return outcome.result;
      }
    }
  } finally {
    countRunning(-1);
    running.add(-reserved, root);
  }
}

function beyondLimits(name: string, level: number, fits: boolean): Failure | undefined {
  const refuse = (why: string) => new Failure('too_large', `${name} was not run: ${why}`);
  if (level >= MAX_LEVELS) return refuse(`calls may nest only ${MAX_LEVELS} deep.`);
  return fits
    ? undefined
    : refuse('too many nested calls are running, or their arguments are too large. Make fewer at a time.');
}

/** A call that is running may finish after a reload has revoked its key, but it starts no more. */
async function revocation({ sender, task }: Invocation, name: string): Promise<Failure | undefined> {
  const isAccepted = await (task?.recheck ?? sender.recheck)?.();
  return isAccepted === false
    ? new Failure('forbidden', `${name} was not run: this caller has lost access.`)
    : undefined;
}

/** The call has only the capabilities `ELICITS`, so it asks nothing else. */
function askBy(elicit: NonNullable<NestedCallOptions['elicit']>): Context['ask'] {
  return ({ params }) => elicit(params as ElicitRequestParams);
}

/** Puts the questions, and gives the history for the next round. */
async function answer(ask: Outer['ask'], { questions, history }: Asking): Promise<History> {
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
  history: History | undefined,
  { elicit, onStarting, onAudit }: NestedCallOptions,
): Invocation {
  const above = outer.invocation();
  const { caller, profile, address, recheck = above.task?.recheck } = above.sender;
  const { root = outer.signal, level = 0, canAsk: canAskAbove = true } = above.parent ?? {};
  const canAsk = canAskAbove && outer.ask !== undefined;
  const obstacle = canAsk
    ? above.obstacle
    : 'it was called by a hook or a route, which cannot pass a question on.';
  const isInTask = above.task !== undefined || above.parent?.isInTask === true;
  return {
    id: above.id,
    requestId: randomUUID(),
    method: 'tools/call',
    params,
    parent: {
      requestId: above.requestId,
      root,
      level: level + 1,
      canAsk: canAsk || elicit !== undefined,
      isInTask,
      isRoute: outer.isRoute,
      addOrigins: outer.addOrigins,
      addSecrets: outer.addSecrets,
      onWaiting: outer.onWaiting,
      onStarting,
      onAudit,
    },
    sender: { caller, profile, address, recheck, headers: () => above.sender.headers() },
    clientName: above.clientName,
    sessionId: above.sessionId,
    revision: above.revision,
    signal: outer.signal,
    obstacle: elicit ? undefined : obstacle,
    capabilities: () => (elicit ? ELICITS : canAsk ? above.capabilities() : {}),
    // Progress stays out: each call counts from zero, so it would not fit the outer call's own.
    emit: (notice) => notice.type === 'log' && outer.notify?.(notice.level, notice.data, notice.logger),
    resume: history && (async () => history),
  };
}
