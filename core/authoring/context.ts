import type {
  CreateMessageRequestParams,
  CreateMessageResult,
  LoggingLevel,
  Root,
} from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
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
  readonly claims: Readonly<Record<string, unknown>>;
}

export interface QuestionOptions {
  /** The question's name on the wire. Default: its position in the run. */
  readonly key?: string;
}

/** Which questions this client can be asked. */
export interface Abilities {
  readonly elicit: boolean;
  readonly sample: boolean;
  readonly roots: boolean;
}

/**
 * One run of a tool, prompt or resource.
 *
 * A question that has no answer yet rejects and ends the run. The class runs again from the top once the
 * client has answered, so code before a question runs again: ask first, then act.
 */
export interface Context {
  /** Aborts on a cancel, a timeout or a disconnect. */
  readonly signal: AbortSignal;
  /** The server's log. */
  readonly log: Logger;
  /** Lower-case names, without the host's own credentials. Empty on stdio. */
  readonly headers: Readonly<Record<string, string>>;
  /** `undefined` without authentication. */
  readonly tokenInfo: TokenInfo | undefined;
  readonly can: Abilities;
  /** Reports progress if the client asked for it. A value that does not increase is dropped. */
  progress(done: number, total?: number, message?: string): void;
  /** Writes to the client's log, if the client wants this level. */
  notify(level: LoggingLevel, data: unknown): void;
  /** `true` only on a yes. */
  confirm(message: string, options?: QuestionOptions): Promise<boolean>;
  /** The checked answer to a flat object schema, or `undefined` when declined or cancelled. */
  elicit<S extends Schema>(
    message: string,
    schema: S,
    options?: QuestionOptions,
  ): Promise<Infer<S> | undefined>;
  /** Asks the client's model. */
  sample(request: CreateMessageRequestParams, options?: QuestionOptions): Promise<CreateMessageResult>;
  /** The folders that the client has opened. */
  roots(options?: QuestionOptions): Promise<Root[]>;
}
