// Verifies API keys (`auth.type: 'api-key'`).
import { createHash, timingSafeEqual } from 'node:crypto';
import { type AuthOf, keysOf } from '../config/auth.js';
import type { Caller } from '../model/caller.js';
import { callerForKey, type OwnersOf } from './callers.js';
import { BadCredentials, FIT, offeredCredentials, type Verifier } from './verifier.js';

/** Takes a key from the configured header, or as a bearer token. */
export function apiKeyVerifier(config: AuthOf<'api-key'>, ownersOf: OwnersOf): Verifier {
  const header = config.header.toLowerCase();
  const keys = keysOf(config).map(({ name, secret, scopes, owner }) => ({
    digest: digest(secret),
    caller: callerForKey(name, scopes, config.impliedScopes, undefined, ownersOf({ owner })),
  }));

  // Digests are of equal length and every key is compared, so timing reveals nothing about a key.
  function findCaller(secret: string): Caller | undefined {
    const offered = digest(secret);
    return keys.filter((key) => timingSafeEqual(key.digest, offered))[0]?.caller;
  }

  return {
    headers: [...new Set(['authorization', header])],
    verify(headers) {
      const offered = offeredCredentials(headers, header);
      if (offered.length === 0) return undefined;
      const caller = offered.map(findCaller).find(Boolean);
      if (!caller)
        throw new BadCredentials('The API key is not known. It may be mistyped or revoked.', FIT.unknown);
      return caller;
    },
  };
}

function digest(secret: string): Buffer {
  return createHash('sha256').update(secret).digest();
}
