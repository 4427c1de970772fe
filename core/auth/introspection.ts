// Verifies tokens that the host cannot check itself by asking their issuer (RFC 7662), and caches the answers.
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { AuthOf } from '../config/auth.js';
import type { Caller } from '../model/caller.js';
import { sizeOf } from '../model/size.js';
import type { Audiences } from './audiences.js';
import { callerForToken } from './callers.js';
import { DEADLINE_MS, discover, fetchJson, IssuerError } from './issuer.js';
import { OTHER_ISSUER, unverifiedClaims } from './jwt.js';
import { BadCredentials, bearerToken, FIT, type Verifier } from './verifier.js';

/** Anyone can make up tokens, so only this many may be waiting for the issuer. */
const MAX_PENDING = 256;
const CACHE_BYTES = 16 * 1024 * 1024;
const EXPIRED = 'The token has expired (exp).';

const answerSchema = z.looseObject({
  active: z.boolean(),
  exp: z.number().optional(),
  nbf: z.number().optional(),
});

type Settings = NonNullable<AuthOf<'oauth'>['introspection']>;
type Introspected = Caller | BadCredentials;

/** It takes opaque tokens, and JWTs that could not be verified, unless they name another issuer. */
export function introspectingVerifier(
  config: AuthOf<'oauth'>,
  settings: Settings,
  audiences: Audiences,
  log: Logger,
): Verifier {
  const introspect = introspectionClient(config.issuer, settings, log);
  // Two caches, so that made-up tokens cannot evict good ones.
  const [accepted, refused] = [newCache(), newCache()];
  const pending = new Map<string, Promise<Introspected>>();

  async function verifyUncached(token: string): Promise<Introspected> {
    const result = checkAnswer(token, await introspect(token), config, audiences);
    const isRefused = result instanceof BadCredentials;
    const expiry = ((!isRefused && result.tokenInfo.expiration) || Number.POSITIVE_INFINITY) * 1000;
    const until = Math.min(expiry, Date.now() + settings.cacheMs);
    (isRefused ? refused : accepted).set(token, { result, until });
    return result;
  }

  function verifyOpaque(token: string): Introspected | Promise<Introspected> {
    const known = [accepted.get(token), refused.get(token)].find((kept) => kept && Date.now() < kept.until);
    const underWay = known?.result ?? pending.get(token);
    if (underWay) return underWay;
    if (pending.size >= MAX_PENDING) throw new Error('Too many tokens are waiting for introspection.');
    const asked = verifyUncached(token).finally(() => pending.delete(token));
    pending.set(token, asked);
    return asked;
  }

  return {
    headers: ['authorization'],
    async verify(headers) {
      const token = bearerToken(headers);
      if (!token) return undefined;
      const { iss = config.issuer, exp } = unverifiedClaims(token) ?? {};
      if (iss !== config.issuer) throw new BadCredentials(OTHER_ISSUER, FIT.otherIssuer);
      if (typeof exp === 'number' && exp * 1000 <= Date.now()) throw new BadCredentials(EXPIRED);
      const result = await verifyOpaque(token);
      if (result instanceof BadCredentials) throw result;
      return result;
    },
  };
}

function newCache() {
  return new LRUCache<string, { result: Introspected; until: number }>({
    max: 10_000,
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ result }, token) => token.length + sizeOf(result),
  });
}

/** The function that it returns throws if the issuer does not answer. An expired cache entry is never used instead. */
function introspectionClient(issuer: string, settings: Settings, log: Logger) {
  // RFC 6749, section 2.3.1: each part is encoded before the two are joined.
  const login = btoa([settings.clientId, settings.clientSecret].map(encodeURIComponent).join(':'));
  let url = settings.url;
  let isDown = false;
  return async (token: string): Promise<z.output<typeof answerSchema>> => {
    const signal = AbortSignal.timeout(DEADLINE_MS);
    try {
      url ??= await discover(issuer, 'introspection_endpoint', signal);
      const answer = await fetchJson(url, answerSchema, 'an introspection response', {
        method: 'POST',
        headers: { authorization: `Basic ${login}`, 'content-type': 'application/x-www-form-urlencoded' },
        body: new URLSearchParams({ token, token_type_hint: 'access_token' }).toString(),
        signal,
      }).catch(inactiveIfRefused);
      if (isDown) log.info('token introspection is back');
      isDown = false;
      return answer;
    } catch (error) {
      const reason = (error as Error).message;
      if (!isDown) log.warn({ reason }, 'token introspection fails; check the issuer and auth.introspection');
      isDown = true;
      // The endpoint may have moved, so the next request reads the metadata again.
      url = settings.url;
      throw new Error(`The token could not be introspected: ${reason}`);
    }
  };
}

/**
 * Gitea answers for a token that is not active with a 401 in plain text. A refusal of the host's own credentials has
 * a challenge or an OAuth error (RFC 6749, section 5.2).
 */
function inactiveIfRefused(error: unknown): z.output<typeof answerSchema> {
  const { status, headers } = (error instanceof IssuerError && error.response) || {};
  const isPlain = headers?.get('content-type')?.startsWith('text/plain') && !headers.has('www-authenticate');
  if (status === 401 && isPlain) return { active: false };
  throw error;
}

function checkAnswer(
  token: string,
  answer: z.output<typeof answerSchema>,
  config: AuthOf<'oauth'>,
  audiences: Audiences,
): Introspected {
  const { active, ...claims } = answer;
  const claimed = unverifiedClaims(token);
  // Gitea's answer has no `exp`, and its token has.
  if (claims.exp === undefined && typeof claimed?.exp === 'number') claims.exp = claimed.exp;
  const { iss = config.issuer, exp = Number.POSITIVE_INFINITY, nbf = 0 } = claims;
  const now = Date.now() / 1000;
  if (!active)
    return new BadCredentials(
      'The token is unknown, expired or revoked.',
      claimed ? FIT.likely : FIT.unknown,
    );
  if (iss !== config.issuer) return new BadCredentials(OTHER_ISSUER);
  if (exp <= now) return new BadCredentials(EXPIRED);
  if (nbf > now + 30) return new BadCredentials('The token is not valid yet (nbf).');
  // Issuers also answer for refresh tokens, and for tokens that need proof of a key.
  const kinds = [claims.token_type, claims.token_use].filter((kind) => typeof kind === 'string');
  if (claims.cnf || !kinds.every((kind) => /bearer|access/i.test(kind))) {
    return new BadCredentials('The token is not a bearer access token.');
  }
  try {
    audiences.check(claims);
  } catch (error) {
    return error as BadCredentials;
  }
  // As for a verified JWT, the signature is left out of an id.
  return callerForToken(claimed ? token.slice(0, token.lastIndexOf('.')) : token, { ...claims, iss }, config);
}
