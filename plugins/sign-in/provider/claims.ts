// Makes a person's claims from what the identity provider says, and checks them against `requiredClaims`.
import { claimAt, clip } from 'flowforge-mcp';
import { decodeJwt } from 'jose/jwt/decode';
import type { OidcOptions } from '../options.js';

export type ClaimSet = Readonly<Record<string, unknown>>;
export type Claims = ClaimSet & { readonly iss: string; readonly sub: string; readonly scope: string };

/** These describe one token, and not the person. */
const TOKEN_CLAIMS = 'at_hash aud azp c_hash exp iat jti nbf nonce s_hash session_state sid typ'.split(' ');
/** By default Keycloak has a person's roles in the access token alone. */
const ROLE_CLAIMS = ['groups', 'realm_access', 'resource_access', 'roles'];

/** An answer of the provider's token endpoint. */
export interface Issued {
  readonly accessToken: string;
  readonly expiresAt: number;
  readonly refreshToken?: string;
  readonly scope?: string;
  readonly idClaims?: ClaimSet;
}

export interface Profile {
  readonly claims: Claims;
  /** The names of the claims that only the ID token has. They are kept when a refresh brings no new one. */
  readonly idTokenOnly: readonly string[];
}

/** `before` gives `iss` and `sub`, which nothing changes, and whatever the provider has not said again. */
export function profileFrom(before: Profile, issued: Issued, userInfo: ClaimSet): Profile {
  const { iss, sub, scope } = before.claims;
  const idClaims = issued.idClaims ?? only(before.claims, (name) => before.idTokenOnly.includes(name));
  const roles = only(claimsIn(issued.accessToken), (name) => ROLE_CLAIMS.includes(name));
  const all = only({ ...roles, ...idClaims, ...userInfo }, (name) => !TOKEN_CLAIMS.includes(name));
  return {
    claims: { ...all, iss, sub, scope: issued.scope ?? scope },
    idTokenOnly: Object.keys(all).filter((name) => !(name in userInfo || name in roles)),
  };
}

/** The name of the first of `requiredClaims` that has none of its allowed values. */
export function unmetClaim(claims: ClaimSet, { requiredClaims }: OidcOptions): string | undefined {
  const meets = (name: string, allowed: readonly string[]) =>
    [claimAt(claims, name) ?? []]
      .flat()
      .some((value) => typeof value !== 'object' && allowed.includes(`${value}`)) &&
    // At many providers anyone may type in any address.
    !(name === 'email' && `${claims.email_verified}` === 'false');
  return Object.entries(requiredClaims).find(([name, allowed]) => !meets(name, allowed))?.[0];
}

/** For the log: who a person is, with their groups, their roles and their values of `requiredClaims`. */
export function describePerson(claims: Claims, { requiredClaims }: OidcOptions): object {
  const lists = Object.keys(claims).filter((name) => Array.isArray(claims[name]));
  const names = [...Object.keys(requiredClaims), 'preferred_username', ...ROLE_CLAIMS, ...lists];
  const shown = Object.fromEntries(names.map((name) => [name, claimAt(claims, name)]));
  return { sub: claims.sub, claims: clip(JSON.stringify(shown), 2000) };
}

/** Empty unless the token is a JWT. Its signature is not checked, since it has come straight from the provider. */
function claimsIn(accessToken: string): ClaimSet {
  try {
    return decodeJwt(accessToken);
  } catch {
    return {};
  }
}

function only(claims: ClaimSet, keeps: (name: string) => boolean): ClaimSet {
  return Object.fromEntries(Object.entries(claims).filter(([name]) => keeps(name)));
}
