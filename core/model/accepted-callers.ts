// Remembers the callers that `auth` has accepted, for code that has only their `tokenInfo`.
import { type Caller, hasScopes } from './caller.js';
import type { CallerInfo, TokenInfo } from './context.js';

const MAX_NEWEST = 10_000;

const accepted = new WeakMap<TokenInfo, { readonly caller: Caller; readonly token?: string }>();
const proofs = new WeakMap<TokenInfo, readonly string[]>();
/** Each caller's bearer token that expires last, for as long as something else holds its `tokenInfo`. */
const newest = new Map<string, WeakRef<TokenInfo>>();

/** `token` is the bearer token that proved it, if an issuer other than the host gave that out. */
export function noteAccepted(caller: Caller, token?: () => string | undefined): void {
  const { id, tokenInfo } = caller;
  if (accepted.has(tokenInfo)) return;
  accepted.set(tokenInfo, { caller, token: token?.() });
  if (!token) return;
  const key = accessOf({ callerId: id, tokenInfo });
  if (expiryOf(newest.get(key)?.deref()) > expiryOf(tokenInfo)) return;
  newest.delete(key);
  newest.set(key, new WeakRef(tokenInfo));
  if (newest.size > MAX_NEWEST) newest.delete(newest.keys().next().value as string);
}

/** Remembers the values of the headers that first proved a caller, so that they can be masked. */
export function noteCredentials({ tokenInfo }: Caller, headers: Headers, names: readonly string[]): void {
  if (!proofs.has(tokenInfo))
    proofs.set(
      tokenInfo,
      names.flatMap((name) => headers.get(name) || []),
    );
}

export function credentialsOf({ tokenInfo }: Caller): readonly string[] {
  return proofs.get(tokenInfo) ?? [];
}

/** The caller with its implied scopes. One that this process did not accept has only those of its token. */
export function acceptedCaller({ callerId, tokenInfo }: CallerInfo): Caller | undefined {
  if (callerId === undefined || !tokenInfo) return undefined;
  return accepted.get(tokenInfo)?.caller ?? { id: callerId, scopes: new Set(tokenInfo.scopes), tokenInfo };
}

/** The scopes that a caller holds, implied ones included. A key with `*`, and anyone without authentication, has `all`. */
export function scopesOf(caller: CallerInfo): readonly string[] | 'all' {
  const scopes = acceptedCaller(caller)?.scopes ?? 'all';
  return scopes === 'all' ? scopes : [...scopes];
}

/** Whether a caller meets the scopes that `scopesSchema` gave. Without authentication, anyone does. */
export function holdsScopes(caller: CallerInfo, needed: readonly string[]): boolean {
  return hasScopes(acceptedCaller(caller), needed);
}

/** The caller's own token. A task may outlast that, and then gets a later one of the same caller, client and scopes. */
export function bearerTokenOf({ callerId = '', tokenInfo }: CallerInfo): string | undefined {
  if (!tokenInfo) return undefined;
  const known = [tokenInfo, newest.get(accessOf({ callerId, tokenInfo }))?.deref()].flatMap((one) => {
    const { caller, token } = (one && accepted.get(one)) ?? {};
    return token && caller?.id === callerId ? { token, isValid: expiryOf(one) * 1000 > Date.now() } : [];
  });
  return (known.find(({ isValid }) => isValid) ?? known[0])?.token;
}

/** The same for tokens that allow the same: one caller's, for one client, audience and set of scopes. */
export function accessOf({ callerId, tokenInfo }: CallerInfo): string {
  const { scopes = [], aud, claims = {} } = tokenInfo ?? {};
  // With `scopeClaims: [groups]`, the caller's scopes are not those that the token was issued for.
  const issued = [claims.scope, claims.scp].flat().join(' ').split(' ').sort();
  const client = claims.azp ?? claims.client_id ?? claims.appid ?? claims.cid;
  return JSON.stringify([callerId, scopes.toSorted(), issued, aud, client]);
}

function expiryOf(tokenInfo: TokenInfo | undefined): number {
  return tokenInfo ? (tokenInfo.expiration ?? Number.POSITIVE_INFINITY) : 0;
}
