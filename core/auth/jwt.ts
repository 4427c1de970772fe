// Verifies bearer JWTs, signed with a shared secret (`auth.type: 'jwt'`) or with the issuer's keys (`'oauth'`).
import { createHash } from 'node:crypto';
import {
  decodeJwt,
  decodeProtectedHeader,
  errors,
  type JWTPayload,
  type JWTVerifyGetKey,
  type JWTVerifyOptions,
  jwtVerify,
} from 'jose';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import type { AuthOf } from '../config/auth.js';
import type { Caller } from '../model/caller.js';
import type { Audiences } from './audiences.js';
import { callerForToken } from './callers.js';
import { KeySet, KeysUnavailable } from './key-set.js';
import { BadCredentials, bearerToken, FIT, type Verifier } from './verifier.js';

const LEEWAY_SECONDS = 30;
/** A cached token is verified again this often, which also refreshes the key set. */
const CACHE_MS = 60_000;

const SYMMETRIC = ['HS256', 'HS384', 'HS512'];
const ASYMMETRIC = [
  ...['RS256', 'RS384', 'RS512', 'PS256', 'PS384', 'PS512'],
  ...['ES256', 'ES384', 'ES512', 'EdDSA', 'Ed25519'],
];

export function jwtVerifier(
  config: AuthOf<'jwt' | 'oauth'>,
  audiences: Audiences,
  log: Logger,
  hasOtherIssuers: boolean,
): Verifier {
  const cache = new LRUCache<string, { caller: Caller; until: number }>({
    max: 10_000,
    maxSize: 16 * 1024 * 1024,
    sizeCalculation: (_, token) => token.length,
  });
  const keyFor = keySource(config, log, () => cache.clear());
  const options: JWTVerifyOptions = {
    algorithms: config.type === 'jwt' ? SYMMETRIC : ASYMMETRIC,
    issuer: config.issuer,
    requiredClaims: ['exp'],
    clockTolerance: LEEWAY_SECONDS,
  };

  // Whoever has a shared secret can write any `iss` and `sub`, so such ids get a prefix that no other issuer's has.
  const idPrefix = hasOtherIssuers && config.type === 'jwt' ? `jwt:${fingerprint(config.secret)}#` : '';

  async function verifyUncached(token: string): Promise<Caller> {
    const claimed = unverifiedClaims(token);
    if (!claimed) throw new BadCredentials(MALFORMED, FIT.otherForm);
    // Without an `iss`, only the signature tells which issuer may be asked about the token.
    const { iss = config.type === 'oauth' && config.introspection ? config.issuer : undefined } = claimed;
    // Checked first, or another issuer's token would cause a fetch of this issuer's keys.
    if (hasOtherIssuers && config.issuer !== undefined && iss !== config.issuer)
      throw new BadCredentials(OTHER_ISSUER, FIT.otherIssuer);
    const claims = await verifiedClaims(token, keyFor, options).catch((error: unknown) => {
      if (error instanceof KeysUnavailable) throw error;
      throw new BadCredentials(explain(error), fitOf(error));
    });
    audiences.check(claims);
    // The id leaves out the signature: an ECDSA one can be altered and stay valid, which would reset the rate limit.
    const unprefixed = callerForToken(token.slice(0, token.lastIndexOf('.')), claims, config);
    const caller = { ...unprefixed, id: idPrefix + unprefixed.id };
    const expiry = ((claims.exp ?? 0) + LEEWAY_SECONDS) * 1000;
    cache.set(token, { caller, until: Math.min(expiry, Date.now() + CACHE_MS) });
    return caller;
  }

  return {
    headers: ['authorization'],
    verify(headers) {
      const token = bearerToken(headers);
      if (!token) return undefined;
      const known = cache.get(token);
      return known && Date.now() < known.until ? known.caller : verifyUncached(token);
    },
  };
}

function fingerprint(secret: string): string {
  return createHash('sha256').update(secret).digest('base64url').slice(0, 12);
}

/** What a token says of itself, or `undefined` if it is no JWT. It is good only for refusing the token. */
export function unverifiedClaims(token: string): JWTPayload | undefined {
  try {
    return decodeProtectedHeader(token).alg ? decodeJwt(token) : undefined;
  } catch {
    return undefined;
  }
}

function keySource(config: AuthOf<'jwt' | 'oauth'>, log: Logger, onChange: () => void): JWTVerifyGetKey {
  if (config.type === 'jwt') {
    const secret = new TextEncoder().encode(config.secret);
    return () => secret;
  }
  const keys = new KeySet(config, log, onChange);
  return (header) => keys.find(header);
}

async function verifiedClaims(
  token: string,
  keyFor: JWTVerifyGetKey,
  options: JWTVerifyOptions,
): Promise<JWTPayload> {
  try {
    return (await jwtVerify(token, keyFor, options)).payload;
  } catch (error) {
    if (!(error instanceof errors.JWKSMultipleMatchingKeys)) throw error;
    // A token without a `kid` may be signed by any of the keys.
    for await (const key of error) {
      try {
        return (await jwtVerify(token, key, options)).payload;
      } catch (failure) {
        if (!(failure instanceof errors.JWSSignatureVerificationFailed)) throw failure;
      }
    }
    throw new errors.JWSSignatureVerificationFailed();
  }
}

export const OTHER_ISSUER = 'The token is from another issuer (iss).';
const MALFORMED = 'The token is malformed: it is not a signed JWT.';
const WRONG_CLAIM: Readonly<Record<string, string>> = {
  iss: OTHER_ISSUER,
  nbf: 'The token is not valid yet (nbf).',
};

/** jose checks the claims only once the signature is good. */
function fitOf(error: unknown): number {
  if (error instanceof errors.JWTExpired) return FIT.signed;
  if (error instanceof errors.JWTClaimValidationFailed)
    return error.reason === 'missing' ? FIT.incomplete : FIT.signed;
  return error instanceof errors.JOSEAlgNotAllowed ? FIT.otherIssuer : FIT.likely;
}

/** In our own words, as some of jose's messages quote the token. */
function explain(error: unknown): string {
  if (error instanceof errors.JWTExpired) return 'The token has expired (exp).';
  if (error instanceof errors.JWTClaimValidationFailed) {
    const wrong = error.reason === 'check_failed' ? WRONG_CLAIM[error.claim] : undefined;
    return wrong ?? `The token has no valid ${error.claim} claim.`;
  }
  if (error instanceof errors.JOSEAlgNotAllowed) return "The token's algorithm (alg) is not allowed.";
  if (error instanceof errors.JWKSNoMatchingKey) return "The token's signing key (kid) is not known.";
  if (error instanceof errors.JWSSignatureVerificationFailed) return "The token's signature is wrong.";
  if (error instanceof errors.JOSEError && !(error instanceof errors.JWKSInvalid)) return MALFORMED;
  return "The token's signing key is too weak or not a valid public key.";
}
