// The types of the `ctx` that plugins get.
import type { Logger } from 'pino';
import type { AuditFields } from './audit-line.js';
import type {
  ClientCapabilities,
  CreateMessageRequestParams,
  CreateMessageResult,
  InputRequest,
  LoggingLevel,
  Root,
} from './mcp.js';
import type { Infer, Schema } from './schema.js';

/** What the host knows of an authenticated caller. The token itself is never given to a plugin. */
export interface TokenInfo {
  readonly scopes: readonly string[];
  /** Epoch seconds. */
  readonly expiration?: number;
  readonly iss?: string;
  /** For an API key, its name. */
  readonly sub?: string;
  readonly aud?: string | readonly string[];
  readonly name?: string;
  readonly email?: string;
  readonly given_name?: string;
  readonly family_name?: string;
  readonly preferred_username?: string;
  /** For an API key: whose it is, if the operator has said so. */
  readonly owner?: string;
  /** The names of `owner` and, if that is a key, of its owners in turn. */
  readonly owners?: readonly string[];
  readonly claims: Readonly<Record<string, unknown>>;
}

/** Names an entry that data came from, across reloads and renames. It is JSON, so it can be stored with that data. */
export interface Origin {
  readonly plugin: string;
  readonly kind: 'tool' | 'prompt' | 'resource';
  /** As its plugin knows it. */
  readonly key: string;
  /** These still apply if the entry is no longer served. They are in the form that `holdsScopes` takes. */
  readonly scopes: readonly string[];
}

/** Who is asking. */
export interface CallerInfo {
  /** `undefined` without authentication. */
  readonly tokenInfo: TokenInfo | undefined;
  /** The same for one caller across tokens and sessions. `undefined` without authentication. */
  readonly callerId: string | undefined;
  /** The name of the profile that the request came through. `undefined` on the main endpoint. */
  readonly profile?: string | undefined;
}

/** One request to a plugin's route. A public route has no caller. */
export interface RouteContext extends CallerInfo {
  /** The client's IP address. */
  readonly address: string | undefined;
  /** The server's log. */
  readonly log: Logger;
  /** Masked in `log` and in what the route throws, but not in its response. */
  readonly secrets: CallSecrets;
  /** Adds fields to this request's audit line, until `run` returns. A GET then has a line even if it succeeds. */
  audit(fields: AuditFields): void;
  /**
   * For a public route that keeps its own sessions: checks a key or token as if it were this request's bearer token.
   * It gives a context with that caller, or rejects with an error whose `status` is 401, 403 or 503.
   * Its `code` is OAuth's, such as `access_denied` for an `admit` hook's refusal.
   */
  authenticate(credential: string): Promise<RouteContext>;
}

export interface QuestionOptions {
  /** The question's name on the wire. Default: its position in the run. */
  readonly key?: string;
  /** After `waitForAnswers()`: withdraws the question, which then rejects. */
  readonly signal?: AbortSignal;
}

/** Which questions this client can be asked. */
export interface Abilities {
  readonly elicit: boolean;
  readonly sample: boolean;
  readonly roots: boolean;
}

/** Secrets that the host masks in all that one call sends or logs, and in nothing else. */
export interface CallSecrets {
  add(secret: string): void;
  mask(text: string): string;
}

/** A call as a whole. Each question ends one run of it, and the answer starts the next. */
export interface WholeCall {
  /** The same in every run of the call. */
  readonly id: string;
  /** Aborts when the call is over: answered, failed, cancelled, or left by a client that never answered. */
  readonly signal: AbortSignal;
  /** Whether an earlier run read `id` or `signal`. That run may have been on another replica. */
  readonly isResumed: boolean;
}

/**
 * One run of a tool, prompt or resource.
 *
 * A question that has no answer yet rejects and ends the run. The class runs again from the top once the
 * client has answered, so code before a question runs again: ask first, then act.
 */
export interface Context extends CallerInfo {
  /** Aborts on a cancel, a timeout or a disconnect. */
  readonly signal: AbortSignal;
  /** The server's log. */
  readonly log: Logger;
  /** This call's own. `Credentials` adds what it gives out. */
  readonly secrets: CallSecrets;
  /** Lower-case names, without the host's own credentials. Empty on stdio. */
  readonly headers: Readonly<Record<string, string>>;
  /**
   * The same for all requests of one stdio client or 2025 session, and `undefined` for a request that has neither.
   * It is not the `Mcp-Session-Id`, and opens nothing.
   */
  readonly sessionId: string | undefined;
  /** The same for one caller; without authentication, for one session; and without that, for one address and app. */
  readonly clientId: string;
  readonly can: Abilities;
  /** What the client declared, in MCP's own form. Empty when it cannot be asked anything. */
  readonly capabilities: ClientCapabilities;
  /** The request's `_meta`, without the progress token and the protocol's own keys. */
  readonly meta: Readonly<Record<string, unknown>>;
  /** The URI that is being read, as the client wrote it, or as the result that linked to it did. Only a resource has one. */
  readonly uri: string | undefined;
  readonly call: WholeCall;
  /**
   * Short texts that this run leaves for the call's next one, shared by its tool and every hook. The client can read
   * them but not change them, and a round that it sends again brings the old ones.
   */
  readonly kept: Map<string, string>;
  /** Whether another call has made this one, through `Catalog.call`. */
  readonly isNested: boolean;
  /** Whether it is nested straight in a request to a route, with no call above it. */
  readonly isFromRoute: boolean;
  /** Whether the operator has fixed the parameter at this dotted path. Callers cannot see it, so do not name it. */
  isFixed(path: string): boolean;
  /** What this call's result comes from so far: its own entry, and the tools that have answered its nested calls. */
  readonly origins: readonly Origin[];
  /** Whether the caller may now have data of these origins. If so, they become this call's origins too. */
  mayReceive(origins: readonly Origin[]): boolean;
  /** Adds fields to this call's audit line, or its task's closing line. They cannot replace the host's own. */
  audit(fields: AuditFields): void;
  /** Calls `listener` when `signal` aborts, or at once if it has. On a hot path, this saves making the signal. */
  onAbort(listener: () => void): void;
  /** Reports progress if the client asked for it. A value that does not increase is dropped. */
  progress(done: number, total?: number, message?: string): void;
  /** Writes to the client's log, if the client wants this level. */
  notify(level: LoggingLevel, data: unknown, logger?: string): void;
  /** `true` only on a yes. */
  confirm(message: string, options?: QuestionOptions): Promise<boolean>;
  /** The checked answer to a flat object schema, or `undefined` when declined or cancelled. */
  elicit<S extends Schema>(
    message: string,
    schema: S,
    options?: QuestionOptions,
  ): Promise<Infer<S> | undefined>;
  /**
   * Asks the user to open a page. `false` if they decline, or if the client cannot be asked that here. A 2025-11-25
   * client's own call ends with error -32042 instead, and the client calls again.
   */
  elicitUrl(message: string, url: string, options?: QuestionOptions): Promise<boolean>;
  /** Asks the client's model. */
  sample(request: CreateMessageRequestParams, options?: QuestionOptions): Promise<CreateMessageResult>;
  /** The folders that the client has opened. */
  roots(options?: QuestionOptions): Promise<Root[]>;
  /** Puts a question in MCP's own form, and gives the client's whole answer. */
  ask(question: InputRequest, options?: QuestionOptions): Promise<Record<string, unknown>>;
  /**
   * From here on a question waits for its answer, and the code before it does not run again. The call then lives in
   * this process's memory, so its answers must reach the same replica. `Catalog.call` does this by itself.
   */
  waitForAnswers(): void;
  /** Says that this call, which is about to fail, has done nothing. It then keeps its approval, if it has one. */
  markNotRun(): void;
  /**
   * With `deferTask`: ends this run as a question does, and answers the request with a task, which runs from the top
   * with the answers so far. Within the task, and for a client without tasks, it does nothing.
   */
  startTask(): Promise<void>;
}
