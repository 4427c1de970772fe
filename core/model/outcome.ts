// How a call can end: with a result, questions, a task or a failure.
import type { History } from './history.js';
import type { JsonObject } from './json.js';
import type { InputRequest } from './mcp.js';

/** How the audit line and the metrics name a failure. A client cannot add to these. */
export type FailureKind =
  | 'error'
  | 'invalid_arguments'
  | 'timeout'
  | 'cancelled'
  | 'internal_error'
  | 'not_found'
  | 'unauthenticated'
  | 'forbidden'
  | 'rate_limited'
  | 'invalid_request'
  | 'too_large'
  | 'unavailable';

/** JSON-RPC's error codes, and those that MCP adds. */
export const CODES = {
  parse: -32_700,
  invalidRequest: -32_600,
  invalidParams: -32_602,
  internal: -32_603,
  refused: -32_000,
  headerMismatch: -32_020,
  missingCapability: -32_021,
  urlElicitationRequired: -32_042,
} as const;

/** The same for a client's arguments, a redirect's and a nested call's. */
export const NO_PROTO_ARGUMENT = 'An argument cannot be called "__proto__". Leave it out.';

/** How a hook keeps a task waiting. */
export interface Hold {
  /** The task's status meanwhile. */
  readonly message: string;
  /** It runs again after this long at the latest. Default: 1000. */
  readonly ms?: number;
  /** Asked once a second. `true` ends the wait early. */
  readonly until?: () => boolean | Promise<boolean>;
}

export interface FailureDetails {
  /** Default: `CODES.refused`. */
  readonly code?: number;
  readonly data?: unknown;
  /** From a tool it is an `isError` result, which the model reads, instead of a JSON-RPC error. */
  readonly isForModel?: boolean;
  /** That result, where it has more than the message: a hook's replacement, or a `_meta`. */
  readonly result?: JsonObject;
  /** The request that it answers, where a transport refuses one before the SDK has seen it. */
  readonly id?: string | number;
  /** The name that was asked for, if it is not the request's own. */
  readonly asked?: string;
  /** For `internal_error`: what was thrown, which the client must not learn. Only the plugin's secrets are masked. */
  readonly cause?: string;
  /** For `forbidden`: every scope that the request needs. */
  readonly scopes?: readonly string[];
  /** Only this run of a task is over: the task waits, with the message as its status. */
  readonly hold?: Omit<Hold, 'message'>;
  /** How HTTP says it, if no response has begun. */
  readonly status?: number;
  readonly headers?: Readonly<Record<string, string>>;
  /** Sent instead of a JSON-RPC error, as OAuth's errors are. */
  readonly body?: JsonObject;
}

/** Why a request went no further: refused by a transport or a stage, or failed in a plugin. */
export class Failure {
  readonly type = 'failure';

  /** `message` is all that the client may learn. Where there is a `body`, only the log gets it. */
  constructor(
    readonly kind: FailureKind,
    readonly message: string,
    readonly details: FailureDetails = {},
  ) {}
}

/** A failure as a tool's result, which the model reads. */
export function errorResult({ message, details }: Failure): JsonObject {
  return details.result ?? { content: [{ type: 'text', text: message }], isError: true };
}

export interface Answered {
  readonly type: 'result';
  readonly result: JsonObject;
  /** What a tool's listing promises of `structuredContent`. */
  readonly outputSchema?: JsonObject;
  /** The result only passes a question on to the model, and the call may go on. */
  readonly isWaiting?: boolean;
}

export interface Asking {
  readonly type: 'questions';
  readonly questions: Record<string, InputRequest>;
  readonly history: History;
}

export interface Started {
  readonly type: 'task';
  /** The new task, as `tasks/get` would give it. */
  readonly result: JsonObject;
}

export type Outcome = Answered | Asking | Started | Failure;

/** The end of a run whose task is to wait. */
export function holding(message: string, hold: Omit<Hold, 'message'> = {}): Failure {
  return new Failure('unavailable', message, { hold });
}

export function awaitsAnswer(outcome: Outcome): boolean {
  return outcome.type === 'questions' || (outcome.type === 'result' && outcome.isWaiting === true);
}

/** Ends a run once its remembered listing has been refreshed. It is neither audited nor sent: the request begins again at lookup. */
export const LOOK_AGAIN: Failure = new Failure('internal_error', 'The call did not run. Try it again.');
