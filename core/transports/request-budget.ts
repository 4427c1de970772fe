// Bounds the memory of requests that have no answer yet, such as calls that wait for a person (`limits.runningBytes`).
import type { RequestId } from '@modelcontextprotocol/server';
import { Budget } from '../model/budget.js';
import { Failure } from '../model/outcome.js';
import { sizeOfSent } from '../model/size.js';
import { idOf } from '../protocol/messages.js';

/** What the host keeps for a request, however small it is. */
export const REQUEST_BYTES = 8192;

/** A request cannot be evicted, so a caller may hold only as much as stays free for the others. */
export class RequestBudget extends Budget {
  /** Counts a message or a batch, and gives the function to call once it is answered. */
  reserve(body: unknown, owner?: string): (() => void) | Failure {
    const bytes = sizeOfSent(body) + REQUEST_BYTES * (Array.isArray(body) ? body.length : 1);
    return this.reserveBytes(bytes, owner, idOf(body));
  }

  reserveBytes(bytes: number, owner?: string, id?: RequestId): (() => void) | Failure {
    // An idle host takes anything, so that no limit is too small to serve one client.
    if (this.used > 0 && this.usedBy(owner) + bytes > this.limit - this.used - bytes) {
      const message = `Too much is waiting for an answer (limits.runningBytes is ${this.limit}), so this request was not run. Try again when others have ended.`;
      return new Failure('unavailable', message, { id, status: 503, headers: { 'retry-after': '1' } });
    }
    this.add(bytes, owner);
    return () => this.add(-bytes, owner);
  }
}
