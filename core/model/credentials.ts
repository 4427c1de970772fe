// What plugins ask of each caller, and how a `credential` hook is asked for it.
import type { CallerInfo, Context } from './context.js';

/** An upstream that takes each caller's own OAuth token. */
export interface OAuthTarget {
  /** `perUser`: the caller signs in there once. `exchange`: the caller's token is exchanged for one (RFC 8693). */
  readonly mode: 'perUser' | 'exchange';
  /** The address of the server or API that the tokens are sent to. */
  readonly url: string;
  readonly clientId?: string;
  readonly clientSecret?: string;
  readonly issuer?: string;
  /** With `tokenUrl`, for an authorization server that publishes no metadata. */
  readonly authorizationUrl?: string;
  readonly tokenUrl?: string;
  readonly scope?: string;
  /** For `exchange`: whom the new token is for. */
  readonly audience?: string;
}

/** An access token that an upstream answered with 401, or with 403 for want of a scope. */
export interface TokenRefusal {
  readonly token: string;
  /** The scopes that the upstream asked for, after a 403. */
  readonly scope?: string;
}

/** One thing that a plugin needs of each caller. `plugin` is the instance's name. */
export type CredentialNeed =
  | { readonly kind: 'secret'; readonly plugin: string; readonly name: string }
  | { readonly kind: 'oauth'; readonly plugin: string; readonly target: OAuthTarget };

export interface CredentialRequest extends CallerInfo {
  readonly need: CredentialNeed;
  /** The call that waits for it, through which the client can be asked. Unset outside a call. */
  readonly ctx?: Context;
  readonly refused?: TokenRefusal;
  /** Only for an exchange: the bearer token that `auth.type: oauth` or `jwt` accepted, if this process has it. */
  readonly callerToken?: string;
  /** Told which sign-in the token comes from. The id stays the same when a token is refreshed. */
  readonly onGrant?: (id: string) => void;
}
