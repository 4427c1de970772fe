// Parses the WWW-Authenticate header of an upstream's response.
import type { TokenRefusal } from '../../model/credentials.js';

const PARAMETER = /\b(\w{1,40}) ?= ?(?:"((?:[^"\\]|\\.)*)"|([^\s,"]+))/g;

/** What a 401 or a 403 says of the token that it wants. */
export interface Challenge {
  readonly error?: string;
  readonly scope?: string;
  /** The URL of the server's metadata (RFC 9728). */
  readonly resourceMetadata?: string;
}

export function challengeIn(headers: Headers): Challenge {
  const found = (headers.get('www-authenticate') ?? '').matchAll(PARAMETER);
  const values = new Map(
    Array.from(found, ([, name, quoted, bare]) => [name?.toLowerCase(), quoted ?? bare]),
  );
  return {
    error: values.get('error'),
    scope: values.get('scope') || undefined,
    resourceMetadata: values.get('resource_metadata'),
  };
}

/** What to tell `CallerTokens`, if this response refuses the token that was sent: a 401, or a 403 that names a scope. */
export function refusalOf(
  token: string,
  { status, headers }: { readonly status: number; readonly headers: Headers },
): TokenRefusal | undefined {
  if (status === 401) return { token };
  const { error, scope } = challengeIn(headers);
  return status === 403 && error === 'insufficient_scope' && scope ? { token, scope } : undefined;
}
