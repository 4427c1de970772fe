// Describes a caller for the audit trail and for `audit` hooks: its name, its scopes, and the claims that are asked for.
import type { AuditDetails } from '../model/audit-line.js';
import { type Caller, claimAt } from '../model/caller.js';
import { frozenCopy } from '../model/frozen.js';
import type { JsonObject } from '../model/json.js';
import { keep, LINE, PAYLOAD } from './keep.js';
import { maskText } from './mask.js';

/** Room for a few hundred groups. */
const CLAIMS = { ...PAYLOAD, bytes: 16_384 };

/** The line's `claims`, if the caller has any of them. */
export function claimsForLine({ tokenInfo }: Caller, paths: readonly string[]): JsonObject | undefined {
  const found = paths
    .map((path) => [path, claimAt(tokenInfo.claims, path)])
    .filter(([, value]) => value !== undefined);
  if (found.length === 0) return undefined;
  return frozenCopy(keep(Object.fromEntries(found), LINE).value as JsonObject);
}

/** `AuditDetails.caller`, with the claims at `paths`. With `hasAll`, it has all the other claims too. */
export function describeCaller(
  { id, scopes, tokenInfo, scopeClaims }: Caller,
  paths: readonly string[],
  hasAll: boolean,
): NonNullable<AuditDetails['caller']> {
  const { claims, sub, email, preferred_username: username, name, owner } = tokenInfo;
  const wanted = [...(hasAll ? Object.keys(claims) : []), ...paths];
  const asked = Object.fromEntries(wanted.map((path) => [path, claimAt(claims, path) ?? null]));
  const { value, altered } = keep(asked, CLAIMS);
  // A claim is exact or left out, so that nothing is concluded from a part of one.
  const exact = Object.entries(value as JsonObject).filter(([claim]) =>
    altered.every(({ path: [first = claim] }) => first !== claim),
  );
  const kept = Object.fromEntries(exact);
  const shown = email ?? username ?? name ?? owner;
  return frozenCopy({
    id,
    isKey: sub !== undefined && claims.sub === undefined,
    name: shown && maskText(shown),
    scopes: scopes === 'all' ? ['*'] : [...scopes],
    ownScopes: tokenInfo.scopes,
    scopeClaims,
    claims: kept,
    hasAllClaims: Object.keys(claims).every((claim) => Object.hasOwn(kept, claim)),
  });
}
