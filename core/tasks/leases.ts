// Decides whether another host on the same store is dead, so that its tasks may be taken over.
import { isRunning } from '../store/holder.js';
import type { Lease } from './store.js';

/** A host that has been silent this long is dead, unless its process or its connection is still there. */
export const LEASE_MS = 10_000;
/** After this long it is dead even so: a connection can outlast its machine, and a pid can be reused. */
const MAX_SILENCE_MS = 300_000;

/** `watchedMs` is how long this host has reached the store without a break. Before that, perhaps no host could. */
export function isDead({ holder, ageMs, isConnected }: Lease, watchedMs: number): boolean {
  if (ageMs === undefined) return true;
  const runs = isRunning(holder);
  if (runs === false && !isConnected) return true;
  return watchedMs > LEASE_MS && ageMs > (runs || isConnected ? MAX_SILENCE_MS : LEASE_MS);
}
