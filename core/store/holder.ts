// Names the holder of a lease so that other processes on its machine can tell whether it still runs.
import { randomUUID } from 'node:crypto';
import { readlinkSync } from 'node:fs';
import { hostname } from 'node:os';
import { digest } from '../model/digest.js';

/** The same for processes that can see each other's pids. Containers may share a name, but not a pid namespace. */
const MACHINE = digest([hostname(), pidNamespace()]).slice(0, 12);

export function newHolder(): string {
  return `${randomUUID()}.${MACHINE}.${process.pid}`;
}

/** `undefined` if this process cannot tell, as for a holder on another machine. */
export function isRunning(holder: string): boolean | undefined {
  const [, machine, pid] = holder.split('.');
  return machine === MACHINE ? processExists(Number(pid)) : undefined;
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
