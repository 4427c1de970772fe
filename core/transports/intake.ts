import type { RequestId } from '@modelcontextprotocol/server';
import { Failure } from '../model/outcome.js';
import { sizeOfSent } from '../model/size.js';
import { idOf, type Limits } from './message.js';

// What the SDK and the pipeline keep for a request, however small it is.
const REQUEST_BYTES = 8192;

/**
 * Bounds the memory of requests that have no answer yet, such as calls that wait for a person. None of them can be
 * ended to make room, so a caller may hold only as much as stays free for the others.
 */
export class Intake {
  private readonly held = new Map<string, number>();
  private free: number;

  constructor(private readonly limits: Limits) {
    this.free = limits.runningBytes;
  }

  /** Takes in a message or a batch, and gives the function to call once it is answered. */
  take(owner: string, body: unknown): (() => void) | Failure {
    const bytes = sizeOfSent(body) + REQUEST_BYTES * (Array.isArray(body) ? body.length : 1);
    return this.takeBytes(owner, bytes, idOf(body));
  }

  takeBytes(owner: string, bytes: number, id?: RequestId): (() => void) | Failure {
    // An idle host takes anything, so that no limit is too small to serve one client.
    if (this.held.size > 0 && (this.held.get(owner) ?? 0) + bytes > this.free - bytes) {
      const message = `Too much is waiting for an answer (limits.runningBytes is ${this.limits.runningBytes}), so this request was not run. Try again when others have ended.`;
      const details = { id, status: 503, headers: { 'retry-after': '1' } };
      return new Failure('unavailable', message, details);
    }
    this.add(owner, bytes);
    return () => this.add(owner, -bytes);
  }

  private add(owner: string, bytes: number): void {
    const held = (this.held.get(owner) ?? 0) + bytes;
    if (held > 0) this.held.set(owner, held);
    else this.held.delete(owner);
    this.free -= bytes;
  }
}
