// A request for an entry as the pipeline gets it, whatever its transport and protocol revision.
import type { AuditFields, AuditLine } from './audit-line.js';
import type { Caller } from './caller.js';
import type { CancelSignal } from './cancellation.js';
import type { Origin } from './context.js';
import type { History } from './history.js';
import type { JsonObject } from './json.js';
import type { ClientCapabilities, LoggingLevel, Progress } from './mcp.js';
import type { Snapshot, Target } from './snapshot.js';

/** What a transport knows about who sent a message. */
export interface Sender {
  /** `undefined` without authentication. */
  readonly caller?: Caller;
  /** Whose credentials the request has, even if it was refused. Only for the audit line. */
  readonly known?: Caller;
  /** The name of the profile that it came through. `undefined` on the main endpoint. */
  readonly profile: string | undefined;
  /** The client's IP address. */
  readonly address?: string;
  headers(): Readonly<Record<string, string>>;
  /** Checks the caller's credentials again. It gives `undefined`, at no cost, until a reload changes `auth` or a hook turns the caller away. */
  readonly recheck?: () => Promise<boolean> | undefined;
  /** The client takes one JSON body, so nothing can be sent before the result. */
  readonly jsonOnly?: boolean;
  /** A 2025 request served without a session. */
  readonly sessionless?: boolean;
  /** The revision that a request without a session declares. */
  readonly revision?: string;
  /** Set once the message's requests have passed the scopes and the rate limit: what each of them names, by id. */
  screened?: { readonly snapshot: Snapshot; readonly targets: Map<unknown, Target> };
  /** Set once the pipeline has written the message's audit line, so that the transport writes no second one. */
  isAudited?: boolean;
}

/** What a call tells its client before it ends. */
export type Notice =
  | { readonly type: 'progress'; readonly progress: Progress }
  | { readonly type: 'log'; readonly level: LoggingLevel; readonly data: unknown; readonly logger?: string };

/** The call that a nested call is part of. */
export interface Parent {
  readonly requestId: string;
  /** 1 for a call that a client's own call has made. */
  readonly level: number;
  /** The signal of the client's own call, which stands for it in budgets. */
  readonly root: AbortSignal;
  /** Whether every call above can pass a question on. */
  readonly canAsk: boolean;
  readonly isInTask: boolean;
  readonly isRoute?: boolean;
  /** Is told what the nested call's outcome comes from. */
  readonly addOrigins?: (origins: readonly Origin[]) => void;
  /** Is told the nested call's secret arguments. */
  readonly addSecrets?: (texts: readonly string[]) => void;
  /** Is told while the nested call waits for its plugin to start. */
  readonly onWaiting?: (message: string) => void;
  readonly onStarting?: (started: Promise<unknown>) => void;
  readonly onAudit?: (line: Pick<AuditLine, 'requestId' | 'outcome'>) => void;
}

/** One request for an entry, without any of the SDK's objects. */
export interface Invocation {
  /** The client's. */
  readonly id: string | number;
  /** The host's, for the log and the audit trail. */
  readonly requestId: string;
  readonly clientName: string | undefined;
  readonly method: string;
  readonly params: JsonObject;
  readonly sender: Sender;
  /** As `ctx.sessionId`. */
  readonly sessionId: string | undefined;
  readonly revision: string;
  /** Aborts when the client cancels or goes. Before 2026, it lasts across all the rounds of a call. */
  readonly signal: CancelSignal;
  /** Why no question can reach this client, whatever it has declared. */
  readonly obstacle?: string;
  /** The call has had `MAX_ROUNDS`, so another question would end it. */
  readonly isLastRound?: boolean;
  capabilities(): ClientCapabilities;
  emit(notice: Notice): void;
  /** Only on a request that brings answers. Gives `undefined` if they have expired or belong to another call. */
  readonly resume?: () => Promise<History | undefined>;
  /** Only on a nested call. */
  readonly parent?: Parent;
  /** Only on a run of a task, which no request is waiting for. */
  readonly task?: {
    readonly history: History;
    /** How long all its runs together may take, and how long the earlier ones took. */
    readonly runMs: number;
    readonly ranMs: number;
    readonly expiresAt: number;
    /** That of the request that started the task, for its nested calls. */
    readonly recheck?: Sender['recheck'];
    /** What its earlier runs have added to its closing audit line. */
    readonly auditFields?: AuditFields;
    keepAuditFields(fields: AuditFields): void;
    /** Only after a hold: stores that the tool is about to begin. It rejects with a `Failure` if it may not. */
    readonly begin?: () => Promise<void>;
  };
}

export const MODERN = '2026-07-28';

/** Whether a revision is one without sessions, whose clients get questions as results. */
export function isModern(revision: string): boolean {
  return revision >= MODERN;
}

/** How long a person has to answer a question. */
export const ANSWER_SECONDS = 600;

/** The rounds of questions in one call of a 2025 client. A 2026 client has its own limit. */
export const MAX_ROUNDS = 32;

/** An invocation that cannot be asked questions or sent notices, as for a subscription or a request to a route. */
export function silentInvocation(
  known: Pick<Invocation, 'requestId' | 'method' | 'params' | 'sender' | 'signal'> & Partial<Invocation>,
): Invocation {
  const obstacle = 'there is no client here that can be asked.';
  const silent = { revision: MODERN, obstacle, capabilities: () => ({}), emit() {} };
  return { id: known.requestId, sessionId: undefined, clientName: undefined, ...silent, ...known };
}
