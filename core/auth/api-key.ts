import { createHash, timingSafeEqual } from 'node:crypto';
import { type AuthOf, keysOf } from '../config/auth.js';
import type { Caller } from '../model/caller.js';
import { expandScopes, type ImpliedScopes } from './scopes.js';
import { BadCredentials, bearerToken, type Verifier } from './verifier.js';

/** Takes a key from the configured header, or as a bearer token. */
export function apiKeyVerifier(config: AuthOf<'api-key'>): Verifier {
  const header = config.header.toLowerCase();
  const keys = keysOf(config).map(({ name, secret, scopes }) => ({
    digest: digest(secret),
    caller: keyHolder(name, scopes, config.impliedScopes),
  }));

  // Digests have one length and every key is compared, so the time taken tells nothing.
  function holderOf(secret: string): Caller | undefined {
    const offered = digest(secret);
    return keys.filter((key) => timingSafeEqual(key.digest, offered))[0]?.caller;
  }

  return {
    headers: [...new Set(['authorization', header])],
    verify(headers) {
      // Either may be the key: a gateway in front can add a bearer token of its own.
      const offered = [headers.get(header), bearerToken(headers)].filter((key): key is string => !!key);
      if (offered.length === 0) return undefined;
      const caller = offered.map(holderOf).find(Boolean);
      if (!caller) throw new BadCredentials('The API key is not known.', { mayFitOthers: true });
      return caller;
    },
  };
}

function digest(secret: string): Buffer {
  return createHash('sha256').update(secret).digest();
}

export function keyHolder(name: string, scopes: readonly string[], implied?: ImpliedScopes): Caller {
  return {
    // The id of a token's holder has a `#`, or starts with `token:`.
    id: name.replace(/[%#]|(?<=^token):/g, encodeURIComponent),
    scopes: scopes.includes('*') ? 'all' : expandScopes(scopes, implied),
    tokenInfo: Object.freeze({ sub: name, scopes: Object.freeze([...scopes]), claims: Object.freeze({}) }),
  };
}
