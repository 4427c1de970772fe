// Works out what a config's `auth` would make of a caller who was authenticated earlier. Never serve a request as one.
import {
  type AuthConfig,
  type AuthMethod,
  KEYS,
  keysOf,
  methodsOf,
  oidcOptions,
  SIGN_IN,
} from '../config/auth.js';
import { noteAccepted } from '../model/accepted-callers.js';
import { type Caller, hasScopes } from '../model/caller.js';
import type { PastCaller, Refusal, Undecided } from '../model/dry-run.js';
import { frozenCopy } from '../model/frozen.js';
import { canonicalJson } from '../model/json.js';
import { expandScopes } from '../model/scopes.js';
import type { Stores } from '../store/index.js';
import { callerForKey, SCOPE_CLAIMS, scopesIn, textClaims } from './callers.js';

export interface DryCaller extends Caller {
  /** A claim that is not known, and might give it more scopes. */
  readonly unknownClaim?: string;
}

/** An entry of `auth` that would accept the caller, and the scopes that it would start from. */
type Way = readonly [method: AuthMethod, scopes: readonly string[], unknownClaim?: string];

export async function callerAgain(
  auth: AuthConfig | undefined,
  past: PastCaller,
  stores: Stores,
): Promise<DryCaller | Refusal | Undecided> {
  const { id, name, issuer, isKey, claims } = past;
  if (isKey && (await isEndedKey(past, stores)))
    return {
      effect: 'forbidden',
      reason: 'The key has been revoked, or has expired.',
      isUnderAnyConfig: true,
    };
  const ways = isKey ? await waysOfKey(methodsOf(auth), past, stores) : waysOfToken(auth, past);
  if (!ways[0]) {
    const lack = isKey ? `has no key named "${name}"` : `takes no tokens${issuer ? ` from ${issuer}` : ''}`;
    return { effect: 'forbidden', reason: `\`auth\` ${lack}.` };
  }
  if (
    new Set(ways.map(([one, ...own]) => canonicalJson([one.impliedScopes, one.requiredScopes, own]))).size > 1
  )
    return {
      undecided: 'Several entries of `auth`, with different scopes, may take this caller.',
      isDown: false,
    };
  const [{ impliedScopes, requiredScopes = [] }, scopes, unknownClaim] = ways[0];
  const caller: DryCaller = isKey
    ? { ...callerForKey(name, scopes, impliedScopes, issuer ? { iss: issuer } : undefined), id }
    : {
        id,
        scopes: expandScopes(scopes, impliedScopes),
        tokenInfo: frozenCopy({ ...textClaims(claims), scopes, claims }),
        unknownClaim,
      };
  noteAccepted(caller);
  return lackOf(caller, requiredScopes, '`auth.requiredScopes`') ?? caller;
}

/** The refusal of a caller who lacks some of the scopes that `subject` needs. */
export function lackOf(
  caller: DryCaller | undefined,
  needed: readonly string[],
  subject: string,
): Refusal | Undecided | undefined {
  const missing = needed.filter((need) => !hasScopes(caller, [need]));
  if (missing.length === 0) return undefined;
  if (caller?.unknownClaim !== undefined) {
    const undecided = `\`scopeClaims\` reads the claim "${caller.unknownClaim}", which was not kept. Add it to \`audit.claims\`.`;
    return { undecided, isDown: false };
  }
  const scopes = `scope${missing.length > 1 ? 's' : ''} ${missing.join(', ')}`;
  return { effect: 'forbidden', reason: `The caller lacks the ${scopes}, which ${subject} needs.` };
}

async function isEndedKey({ issuer }: PastCaller, stores: Stores): Promise<boolean> {
  if (!issuer) return false;
  const { isManagedIssuer, hasEnded } = await import(KEYS);
  return isManagedIssuer(issuer) && hasEnded(stores.of(KEYS), issuer);
}

/** A managed key's scopes never change, and no config revokes one, so it keeps those that it had. */
async function waysOfKey(
  methods: AuthMethod[],
  { name, issuer, scopes }: PastCaller,
  stores: Stores,
): Promise<Way[]> {
  const { isManagedIssuer, scopesOfKeys } = await import(KEYS);
  if (issuer && !isManagedIssuer(issuer)) return methods.filter(isUsersPlugin).map((one) => [one, scopes]);
  for (const method of methods) {
    const key = method.type === 'api-key' && keysOf(method).find((one) => one.name === name);
    if (key) return [[method, key.scopes]];
  }
  const managed = methods.find((method) => method.type === 'plugin' && method.name === KEYS);
  const held = managed && (issuer ? scopes : (await scopesOfKeys(stores.of(KEYS))).get(name));
  return held ? [[managed, held]] : [];
}

/** Entries that name the token's issuer come before those that take any. */
function waysOfToken(auth: AuthConfig | undefined, past: PastCaller): Way[] {
  const { issuer } = past;
  const issuerOf = (method: AuthMethod): unknown =>
    method.type === 'plugin' && method.name === SIGN_IN
      ? Object(oidcOptions(auth)).issuer
      : Object(method).issuer;
  const bare = (url: unknown) => url && String(url).replace(/\/$/, '');
  const methods = methodsOf(auth);
  const named = methods.filter((method) => issuer && bare(issuerOf(method)) === bare(issuer));
  const open = methods.filter((method) => (method.type === 'jwt' && !method.issuer) || isUsersPlugin(method));
  return (named.length > 0 ? named : open).map((method) => wayOfToken(method, past));
}

/** A token keeps its recorded scopes if `scopeClaims` still has every claim that they came from. Otherwise they are read again. */
function wayOfToken(method: AuthMethod, past: PastCaller): Way {
  const before = past.scopeClaims ?? SCOPE_CLAIMS;
  const now = ('scopeClaims' in method && method.scopeClaims) || SCOPE_CLAIMS;
  const isKept = past.scopes.length === 0 || before.every((name) => now.includes(name));
  const added = now.filter((name) => !isKept || !before.includes(name));
  const scopes = new Set([...(isKept ? past.scopes : []), ...scopesIn(past.claims, added)]);
  return [method, [...scopes], added.find((name) => !past.knows(name))];
}

function isUsersPlugin(method: AuthMethod): boolean {
  return method.type === 'plugin' && method.name !== KEYS && method.name !== SIGN_IN;
}
