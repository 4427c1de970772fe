// Single-use ids, which keep a user's confirmation from being replayed on any replica.
import { randomUUID } from 'node:crypto';
import type { RedisLink } from './redis-link.js';

const MAX_REMEMBERED = 100_000;

export interface Claims {
  /** An id to sign and hand out. One that is made while Redis is away can be claimed on this replica alone. */
  newClaimId(): string;
  /**
   * True the first time only. `ttlMs` is how much longer the id may be presented. It is also false whenever a
   * replay cannot be ruled out, so the caller must ask the user again, with a new id.
   */
  claim(id: string, ttlMs: number): Promise<boolean>;
}

export function createClaims(link?: RedisLink, capacity = MAX_REMEMBERED): Claims {
  const ownSuffix = `@${randomUUID()}`;
  const claimHere = claimsInMemory(capacity);
  return {
    newClaimId: () => randomUUID() + (link && !link.works('claim') ? ownSuffix : ''),
    async claim(id, ttlMs) {
      // Recorded in this process too, in case Redis restarts without its data.
      if (!claimHere(id, ttlMs)) return false;
      if (!link) return true;
      const key = `${link.namespace}:claims:${id}`;
      const store = () => link.commands.set(key, '', 'PX', Math.max(1, Math.ceil(ttlMs)), 'NX');
      // Sent even for an id that is local to this replica, as a success is what shows that Redis works again.
      const isFirst = (await link.attempt('claim', store, null)) === 'OK';
      return id.includes('@') ? id.endsWith(ownSuffix) : isFirst;
    },
  };
}

function claimsInMemory(capacity: number): (id: string, ttlMs: number) => boolean {
  const expiries = new Map<string, number>();
  // The latest expiry of an id that was dropped for room. An id that expires by then may be a replay of it.
  let forgottenUntil = 0;
  return (id, ttlMs) => {
    const now = Date.now();
    if ((expiries.get(id) ?? 0) >= now || now + ttlMs <= forgottenUntil) return false;
    expiries.delete(id);
    for (const [oldest, expiry] of expiries) {
      if (expiry >= now && expiries.size < capacity) break;
      expiries.delete(oldest);
      forgottenUntil = Math.max(forgottenUntil, expiry);
    }
    expiries.set(id, now + ttlMs);
    return true;
  };
}
