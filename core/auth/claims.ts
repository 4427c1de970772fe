import { createHash } from 'node:crypto';
import type { JWTPayload } from 'jose';
import type { AuthOf } from '../config/auth.js';
import type { Caller } from '../model/caller.js';
import type { TokenInfo } from '../model/context.js';
import { isObject } from '../model/json.js';
import { expandScopes } from './scopes.js';
import { BadCredentials } from './verifier.js';

const TEXT_CLAIMS = ['iss', 'sub', 'name', 'email', 'given_name', 'family_name', 'preferred_username'];
const SCOPE_CLAIMS = ['scope', 'scp'];

type TokenAuth = AuthOf<'jwt' | 'oauth'>;

/**
 * The caller that a verified token stands for. `unique` is what tells a token without a subject from others.
 * A `*` in a token is a scope like any other.
 */
export function tokenHolder(unique: string, claims: JWTPayload, config: TokenAuth): Caller {
  const scopes = scopesIn(claims, config.scopeClaims);
  const texts = TEXT_CLAIMS.map((name) => [name, claims[name]]).filter(([, value]) => isText(value));
  // Frozen, as every request with this token gets the same object.
  const tokenInfo: TokenInfo = deepFreeze({
    ...Object.fromEntries(texts),
    ...([claims.aud].flat().every(isText) && { aud: claims.aud }),
    scopes,
    expiration: claims.exp,
    claims,
  });
  return { id: identify(unique, tokenInfo), scopes: expandScopes(scopes, config.impliedScopes), tokenInfo };
}

/** By default, the scopes that a client asked for, as opposed to its user's groups and roles. */
export function scopesIn(claims: unknown, names: readonly string[] = SCOPE_CLAIMS): string[] {
  const values = names.map((name) => claimAt(claims, name));
  return [
    ...new Set(values.flatMap((value) => (isText(value) ? value.split(' ') : value)).filter(isText)),
  ].filter(Boolean);
}

/** @throws BadCredentials for a token that was issued for something else. */
export function checkAudience(claims: JWTPayload, { audience, audienceClaim = 'aud' }: TokenAuth): void {
  if (audience === undefined) return;
  const named = [claimAt(claims, audienceClaim) ?? []].flat();
  if (named.length === 0) throw new BadCredentials(`The token has no valid ${audienceClaim} claim.`);
  if ([audience].flat().some((ours) => named.includes(ours))) return;
  throw new BadCredentials(`The token is for another audience (${audienceClaim}).`);
}

/** By name or dotted path. A name may itself hold dots, as `https://example.com/roles` does. */
function claimAt(claims: unknown, path: string): unknown {
  if (!isObject(claims)) return undefined;
  if (Object.hasOwn(claims, path)) return claims[path];
  return Object.keys(claims)
    .filter((name) => path.startsWith(`${name}.`))
    .map((name) => claimAt(claims[name], path.slice(name.length + 1)))
    .find((value) => value !== undefined);
}

function identify(unique: string, { iss = '', sub }: TokenInfo): string {
  if (sub) return `${iss.replace(/[%#]/g, encodeURIComponent)}#${sub}`;
  // Many people share a `client_id`, so only the token itself tells such callers apart.
  return `token:${createHash('sha256').update(unique).digest('base64url')}`;
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}

function deepFreeze<T>(value: T): T {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(deepFreeze);
  return value;
}
