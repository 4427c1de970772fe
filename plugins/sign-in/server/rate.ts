// Limits how fast one address can make the host do work for a client that nobody has signed in to.
import { LRUCache } from 'lru-cache';
import { Unavailable } from './errors.js';

const BURST = 300;
const INTERVAL_MS = 200;

/** An IPv6 client can use any address of its /64, so that counts as one. */
export function networkOf(address = ''): string {
  const host = URL.parse(`http://[${address}]`)?.hostname.slice(1, -1);
  if (!host || address.includes('.')) return address;
  const [start = [], end = []] = host.split('::').map((part) => part.split(':').filter(Boolean));
  return [...start, ...Array(8 - start.length - end.length).fill('0'), ...end].slice(0, 4).join(':');
}

export class RateLimit {
  /** For each network, when its allowance will be whole again. */
  private readonly wholeAt = new LRUCache<string, number>({ max: 10_000 });

  /** A refused request costs nothing, so a flood locks its network out for one interval at most after it ends. */
  take(network: string): void {
    const now = Date.now();
    const next = Math.max(this.wholeAt.get(network) ?? 0, now) + INTERVAL_MS;
    if (next > now + BURST * INTERVAL_MS)
      throw new Unavailable('Too many requests came from this address. Try again in a second.', 429);
    this.wholeAt.set(network, next);
  }
}
