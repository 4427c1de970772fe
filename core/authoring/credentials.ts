// The `Credentials` service: what a plugin needs to act as its caller in another system.
import type { CallerInfo } from '../model/context.js';
import type { CredentialNeed, OAuthTarget, TokenRefusal } from '../model/credentials.js';
import type { Secrets } from '../secrets/secrets.js';

export type Place = 'text' | 'header' | 'query' | 'env' | 'args';

export interface FillOptions {
  /**
   * Where the texts go, or where those under each of an object's keys go. A caller's value that would become more than
   * one value there is refused. Default: `text`.
   */
  readonly as?: Place | Readonly<Record<string, Place>>;
  /** Takes the secrets that are used, for a connection that outlasts a call. They are always added to a call's own. */
  readonly secrets?: Secrets;
}

export interface TokenOptions extends Pick<FillOptions, 'secrets'> {
  /** The token that the upstream has just refused. Another is given, or the caller is asked to connect again. */
  readonly refused?: TokenRefusal;
  /** Is told which sign-in the token comes from. The id stays the same when a token is refreshed. */
  readonly onGrant?: (id: string) => void;
}

/** Each caller's own access token for one upstream. */
export interface CallerTokens {
  get(caller: CallerInfo, options?: TokenOptions): Promise<string>;
}

/**
 * Injected to get a caller's own values. `caller` is a call's `ctx`, or outside a call any `CallerInfo` that the host
 * gave. If the caller lacks a value, a method rejects with an error that holds the link to add it: let that through.
 */
export abstract class Credentials {
  /** Whether any text in this value has `${user:NAME}` or `${caller:CLAIM}`. */
  abstract isPersonal(value: unknown): boolean;
  /** A copy of a text, list or object from the plugin's options, with the caller's values in place of those two. */
  abstract fill<T>(value: T, caller: CallerInfo, options?: FillOptions): Promise<T>;
  /** Declares an upstream that takes each caller's own OAuth token. Call it when the plugin starts. */
  abstract oauth(target: OAuthTarget): CallerTokens;
  /** What is asked of this caller by all the plugins that the caller may use. */
  abstract needs(caller: CallerInfo): readonly CredentialNeed[];
}
