// The growing pauses between attempts to reach a host again.
import { setTimeout as sleep } from 'node:timers/promises';
import { NoAnswer } from '../no-answer.js';

const FIRST_MS = 50;
const LONGEST_MS = 5000;
const RESET_MS = 60_000;

/** A success does not reset it, so that a host that ends each new session at once is not asked in a tight loop. */
export class Backoff {
  private delayMs = FIRST_MS;
  private lastUsed = 0;

  async wait(signal: AbortSignal): Promise<void> {
    const isRecent = Date.now() - this.lastUsed < RESET_MS;
    this.delayMs = isRecent ? Math.min(2 * this.delayMs, LONGEST_MS) : FIRST_MS;
    this.lastUsed = Date.now();
    await sleep(this.delayMs, undefined, { signal, ref: false });
  }
}

/** Whether the host has refused the credentials, which waiting does not mend. */
export function isDenied(error: unknown): boolean {
  return error instanceof NoAnswer && [401, 403].includes(error.details.status ?? 0);
}
