import { decodeProtectedHeader } from 'jose';
import { LRUCache } from 'lru-cache';
import type { Logger } from 'pino';
import { z } from 'zod';
import type { AuthOf } from '../config/auth.js';
import type { Caller } from '../model/caller.js';
import { sizeOf } from '../model/size.js';
import { checkAudience, tokenHolder } from './claims.js';
import { DEADLINE_MS, discover, fetchJson } from './issuer.js';
import { BadCredentials, bearerToken, type Verifier } from './verifier.js';

/** Anyone can make up tokens, so only this many may be waiting for the issuer. */
const MOST_PENDING = 256;
const CACHE_BYTES = 16 * 1024 * 1024;

const answerSchema = z.looseObject({
  active: z.boolean(),
  exp: z.number().optional(),
  nbf: z.number().optional(),
});

type Settings = NonNullable<AuthOf<'oauth'>['introspection']>;
type Introspected = Caller | BadCredentials;

/** Asks the issuer about opaque tokens (RFC 7662), and leaves JWTs to `signed`. */
export function introspectingVerifier(
  config: AuthOf<'oauth'>,
  settings: Settings,
  signed: Verifier,
  log: Logger,
): Verifier {
  const ask = issuerAsker(config.issuer, settings, log);
  // Apart, so that made-up tokens cannot push out good ones.
  const [accepted, refused] = [newCache(), newCache()];
  const pending = new Map<string, Promise<Introspected>>();

  async function judgeAnew(token: string): Promise<Introspected> {
    const verdict = judge(token, await ask(token), config);
    const isRefused = verdict instanceof BadCredentials;
    const expiry = ((!isRefused && verdict.tokenInfo.expiration) || Number.POSITIVE_INFINITY) * 1000;
    const until = Math.min(expiry, Date.now() + settings.cacheMs);
    (isRefused ? refused : accepted).set(token, { verdict, until });
    return verdict;
  }

  function verdictOn(token: string): Introspected | Promise<Introspected> {
    const known = [accepted.get(token), refused.get(token)].find((kept) => kept && Date.now() < kept.until);
    const underWay = known?.verdict ?? pending.get(token);
    if (underWay) return underWay;
    if (pending.size >= MOST_PENDING) throw new Error('Too many tokens are waiting for introspection.');
    const asked = judgeAnew(token).finally(() => pending.delete(token));
    pending.set(token, asked);
    return asked;
  }

  return {
    headers: signed.headers,
    async verify(headers) {
      const token = bearerToken(headers);
      if (!token || isSignedJwt(token)) return signed.verify(headers);
      const verdict = await verdictOn(token);
      if (verdict instanceof BadCredentials) throw verdict;
      return verdict;
    },
  };
}

function newCache() {
  return new LRUCache<string, { verdict: Introspected; until: number }>({
    max: 10_000,
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ verdict }, token) => token.length + sizeOf(verdict),
  });
}

function isSignedJwt(token: string): boolean {
  try {
    return token.split('.').length === 3 && 'alg' in decodeProtectedHeader(token);
  } catch {
    return false;
  }
}

/** The function throws if the issuer gives no answer, and then nobody is let in on an older one. */
function issuerAsker(issuer: string, settings: Settings, log: Logger) {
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
      });
      if (isDown) log.info('token introspection is back');
      isDown = false;
      return answer;
    } catch (error) {
      const reason = (error as Error).message;
      if (!isDown) log.warn({ reason }, 'token introspection fails; check the issuer and auth.introspection');
      isDown = true;
      // An endpoint that has moved is found again.
      url = settings.url;
      throw new Error(`The token could not be introspected: ${reason}`);
    }
  };
}

function judge(token: string, answer: z.output<typeof answerSchema>, config: AuthOf<'oauth'>): Introspected {
  const { active, ...claims } = answer;
  const { iss = config.issuer, exp = Number.POSITIVE_INFINITY, nbf = 0 } = claims;
  const now = Date.now() / 1000;
  if (!active) return new BadCredentials('The token is unknown, expired or revoked.');
  if (iss !== config.issuer) return new BadCredentials('The token is from another issuer (iss).');
  if (exp <= now) return new BadCredentials('The token has expired (exp).');
  if (nbf > now + 30) return new BadCredentials('The token is not valid yet (nbf).');
  // Issuers also answer for refresh tokens, and for tokens that need proof of a key.
  const kinds = [claims.token_type, claims.token_use].filter((kind) => typeof kind === 'string');
  if (claims.cnf || !kinds.every((kind) => /bearer|access/i.test(kind))) {
    return new BadCredentials('The token is not a bearer access token.');
  }
  try {
    checkAudience(claims, config);
  } catch (error) {
    return error as BadCredentials;
  }
  return tokenHolder(token, { ...claims, iss }, config);
}
