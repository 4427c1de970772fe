// Decides whether another host on the same store is dead, so that its tasks may be taken over.
import { randomUUID } from 'node:crypto';
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { digest } from '../model/digest.js';
import type { Lease } from './store.js';

/** A host that has been silent this long is dead, unless its process or its connection is still there. */
export const LEASE_MS = 10_000;
/** After this long it is dead even so: a connection can outlast its machine, and a pid can be reused. */
const MAX_SILENCE_MS = 300_000;

/** The same for processes that can see each other's pids. Containers may share a name, but not a pid namespace. */
const MACHINE = digest([hostname(), pidNamespace()]).slice(0, 12);

/** A new name for this host, as the `holder` of tasks. */
export function newHolder(): string {
  return `${randomUUID()}.${MACHINE}.${process.pid}`;
}

/** `watchedMs` is how long this host has reached the store without a break. Before that, perhaps no host could. */
export function isDead({ holder, ageMs, isConnected }: Lease, watchedMs: number): boolean {
  if (ageMs === undefined) return true;
  const [, machine, pid] = holder.split('.');
  const isRunning = machine === MACHINE ? processExists(Number(pid)) : undefined;
  if (isRunning === false && !isConnected) return true;
  return watchedMs > LEASE_MS && ageMs > (isRunning || isConnected ? MAX_SILENCE_MS : LEASE_MS);
}

/** `undefined` for this process's own pid, which a restarted container gives to its next process too. */
export function processExists(pid: number): boolean | undefined {
  if (pid === process.pid) return undefined;
  try {
    // Signal 0 is not sent. It only asks whether there is such a process.
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
}

function pidNamespace(): string {
  try {
    return readlinkSync('/proc/self/ns/pid');
  } catch {
    return '';
  }
}
