// Makes the `Caller` for an API key or a verified token: its id, its scopes and its `tokenInfo`.
import { createHash } from 'node:crypto';
import type { JWTPayload } from 'jose';
import { type AuthMethod, type AuthOf, keysOf } from '../config/auth.js';
import { type Caller, claimAt } from '../model/caller.js';
import type { TokenInfo } from '../model/context.js';
import { frozenCopy } from '../model/frozen.js';
import { ownerChains } from '../model/person.js';
import { expandScopes, type ImpliedScopes } from '../model/scopes.js';

const TEXT_CLAIMS = ['iss', 'sub', 'name', 'email', 'given_name', 'family_name', 'preferred_username'];
/** The claims that hold OAuth scopes, which a client asks for. Any other holds a person's groups or roles. */
export const SCOPE_CLAIMS: readonly string[] = ['scope', 'scp'];

type Ownership = Pick<TokenInfo, 'owner' | 'owners'>;
/** Completes a key's owners with those of the config's keys among them. */
export type OwnersOf = (key: Ownership) => Ownership | undefined;

export function ownersIn(methods: readonly AuthMethod[]): OwnersOf {
  const keys = methods.flatMap((method) => (method.type === 'api-key' ? keysOf(method) : []));
  const chainOf = ownerChains(keys.map(({ name, owner }) => ({ names: [name], owner })));
  return ({ owner, owners = [] }) => (owner ? { owner, owners: chainOf([owner, ...owners]) } : undefined);
}

export function callerForKey(
  name: string,
  scopes: readonly string[],
  implied?: ImpliedScopes,
  issued?: { readonly iss: string; readonly exp?: number },
  ownership?: Ownership,
): Caller {
  const tokenInfo: TokenInfo = frozenCopy({
    sub: name,
    scopes,
    claims: {},
    ...(issued && { iss: issued.iss, expiration: issued.exp }),
    ...ownership,
  });
  return {
    // Escaped so that it cannot equal a token caller's id, which has a `#` or starts with `token:`.
    id: issued ? callerId('', tokenInfo) : name.replace(/[%#]|(?<=^token):/g, encodeURIComponent),
    scopes: scopes.includes('*') ? 'all' : expandScopes(scopes, implied),
    tokenInfo,
  };
}

/** `unique` identifies a token that has no `sub`. Unlike a key's, a token's scope `*` is not a wildcard. */
export function callerForToken(
  unique: string,
  claims: JWTPayload,
  { scopeClaims, impliedScopes }: AuthOf<'jwt' | 'oauth' | 'plugin'>,
): Caller {
  const scopes = scopesIn(claims, scopeClaims);
  // Frozen, as every request with this token gets the same object.
  const tokenInfo: TokenInfo = frozenCopy({
    ...textClaims(claims),
    ...([claims.aud].flat().every(isText) && { aud: claims.aud }),
    scopes,
    expiration: claims.exp,
    claims,
  });
  return {
    id: callerId(unique, tokenInfo),
    scopes: expandScopes(scopes, impliedScopes),
    tokenInfo,
    scopeClaims,
  };
}

/** The claims that `tokenInfo` also has as fields of its own. */
export function textClaims(claims: Readonly<Record<string, unknown>>): Partial<TokenInfo> {
  return Object.fromEntries(
    TEXT_CLAIMS.map((name) => [name, claims[name]]).filter(([, value]) => isText(value)),
  );
}

/** The values of these claims. */
export function scopesIn(claims: unknown, names: readonly string[] = SCOPE_CLAIMS): string[] {
  const values = names.map((name) => claimAt(claims, name));
  return [
    ...new Set(values.flatMap((value) => (isText(value) ? value.split(' ') : value)).filter(isText)),
  ].filter(Boolean);
}

function callerId(unique: string, { iss = '', sub }: TokenInfo): string {
  if (sub) return `${iss.replace(/[%#]/g, encodeURIComponent)}#${sub}`;
  // Many people share a `client_id`, so only the token itself tells such callers apart.
  return `token:${createHash('sha256').update(unique).digest('base64url')}`;
}

function isText(value: unknown): value is string {
  return typeof value === 'string';
}
