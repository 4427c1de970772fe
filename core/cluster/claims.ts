import { randomUUID } from 'node:crypto';
import type { RedisLink } from './redis-link.js';

const MOST_REMEMBERED = 100_000;

/** Makes something count once, such as a user's yes, however often and wherever it is presented. */
export interface Claims {
  /** An id to sign and hand out. One that is made while Redis is away can be claimed on this replica alone. */
  newClaimId(): string;
  /**
   * True the first time only. `ttlMs` is how much longer the id may be presented. It is also false whenever a
   * replay cannot be ruled out, so the way on is to ask again, with a new id.
   */
  claim(id: string, ttlMs: number): Promise<boolean>;
}

export function createClaims(link?: RedisLink, capacity = MOST_REMEMBERED): Claims {
  const ownSuffix = `@${randomUUID()}`;
  const claimHere = claimsInMemory(capacity);
  return {
    newClaimId: () => randomUUID() + (link && !link.works('claim') ? ownSuffix : ''),
    async claim(id, ttlMs) {
      // Here as well, in case Redis restarts without its data.
      if (!claimHere(id, ttlMs)) return false;
      if (!link) return true;
      const key = `${link.namespace}:claims:${id}`;
      const store = () => link.commands.set(key, '', 'PX', Math.max(1, Math.ceil(ttlMs)), 'NX');
      // Asked even where its answer does not decide: that is how a Redis that refused is seen to work again.
      const isFirst = (await link.attempt('claim', store, null)) === 'OK';
      return id.includes('@') ? id.endsWith(ownSuffix) : isFirst;
    },
  };
}

function claimsInMemory(capacity: number): (id: string, ttlMs: number) => boolean {
  const expiries = new Map<string, number>();
  // An id that expires no later than one that was forgotten may be that one.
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
