import { createHash } from 'node:crypto';
import type { JWTPayload } from 'jose';
import type { Caller } from '../model/caller.js';
import type { TokenInfo } from '../model/context.js';
import { expandScopes, type ImpliedScopes } from './scopes.js';

const TEXT_CLAIMS = ['iss', 'sub', 'name', 'email', 'given_name', 'family_name', 'preferred_username'];

/** The caller that a verified token stands for. A `*` in a token is a scope like any other. */
export function tokenHolder(token: string, claims: JWTPayload, implied?: ImpliedScopes): Caller {
  const scopes = [...new Set([...scopeNames(claims.scope), ...scopeNames(claims.scp)])];
  const texts = TEXT_CLAIMS.map((name) => [name, claims[name]]).filter(([, value]) => isText(value));
  // Frozen, as every request with this token gets the same object.
  const tokenInfo: TokenInfo = deepFreeze({
    ...Object.fromEntries(texts),
    ...([claims.aud].flat().every(isText) && { aud: claims.aud }),
    scopes,
    expiration: claims.exp,
    claims,
  });
  return { id: identify(token, tokenInfo), scopes: expandScopes(scopes, implied), tokenInfo };
}

function identify(token: string, { iss = '', sub }: TokenInfo): string {
  if (sub) return `${iss.replace(/[%#]/g, encodeURIComponent)}#${sub}`;
  // Many people share a `client_id`, so only the token itself tells such callers apart. Its signature is
  // left out: one can be rewritten and stay valid, which would buy a fresh rate limit.
  const signed = token.slice(0, token.lastIndexOf('.'));
  return `token:${createHash('sha256').update(signed).digest('base64url')}`;
}

function scopeNames(claim: unknown): string[] {
  if (isText(claim)) return claim.split(' ').filter(Boolean);
  return Array.isArray(claim) ? claim.filter(isText) : [];
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}

function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}
