// Keeps the state of calls that are waiting for a client's answer.
import { randomUUID } from 'node:crypto';
import { Budget } from '../model/budget.js';
import type { CancelSignal } from '../model/cancellation.js';
import type { WholeCall } from '../model/context.js';
import type { Entry } from '../model/entry.js';
import { ANSWER_SECONDS } from '../model/invocation.js';
import { sizeOf } from '../model/size.js';
import type { WorkCounter } from '../time/deadline.js';

const CALLER_BYTES = 128 * 1024 * 1024;
/** What a call counts for however small its arguments are, so that 128 MiB holds 1,000 at most. */
export const CALL_BYTES = Math.floor(CALLER_BYTES / 1000);

/** About the memory of a running call with these arguments, which are copied as they are checked and passed on. */
export function sizeOfCall(args: unknown): number {
  return 3 * sizeOf(args);
}

interface Abortable {
  abort(reason: unknown): void;
}

/** The state behind `ctx.call`. It has an id, and is kept between runs, only once something needs that. */
export class OpenCall<Suspended extends Abortable = Abortable> {
  readonly view: WholeCall;

  constructor(
    public id?: string,
    private controller?: AbortController,
    public beganOn?: Entry,
    /** The handler that waits for the answers, if a question has suspended it. */
    public execution?: Suspended,
  ) {
    const call = this;
    this.view = {
      isResumed: id !== undefined,
      get id() {
        return call.open().id;
      },
      get signal() {
        return call.open().signal;
      },
    };
  }

  abort(reason: unknown): void {
    this.controller ??= new AbortController();
    this.controller.abort(reason);
  }

  /** Keeps a suspended handler for the next run, and aborts it if the call is over first. */
  keep(execution: Suspended): void {
    if (this.execution === execution) return;
    const { signal } = this.open();
    this.execution = execution;
    signal.addEventListener('abort', () => execution.abort(signal.reason));
  }

  /** Counts as one of `calls` until it is over, so that a reload does not stop its plugin while it waits. */
  keepRunning(entry: Entry, calls: WorkCounter): void {
    const { signal } = this.open();
    if (this.beganOn || signal.aborted) return;
    this.beganOn = entry;
    calls.begin();
    signal.addEventListener('abort', () => calls.end());
  }

  /** The same call, for its next run. */
  resumed(): OpenCall<Suspended> {
    return new OpenCall(this.id, this.controller, this.beganOn, this.execution);
  }

  private open(): { id: string; signal: AbortSignal } {
    this.id ??= randomUUID();
    this.controller ??= new AbortController();
    return { id: this.id, signal: this.controller.signal };
  }
}

interface Waiting {
  readonly call: OpenCall;
  /** The memory that it has gained while it waits. */
  gained: number;
  release(gained: number): void;
}

/** Keeps `ctx.call.signal` from one run of a call to the next, while the client is answering a question. */
export class OpenCalls {
  /** By caller, then by the call's id, oldest first. */
  private readonly waiting = new Map<string | undefined, Map<string | undefined, Waiting>>();
  private readonly bytes = new Budget(2 * CALLER_BYTES, CALLER_BYTES);

  /** Aborts the call if the answer does not come in time, or if `cancel` aborts first. `size` is the memory that it holds. */
  park(callerId: string | undefined, call: OpenCall, size: number, cancel?: CancelSignal): void {
    const giveUp = () => this.abandon(callerId, call.id);
    giveUp();
    const bytes = Math.min(Math.max(size, CALL_BYTES), CALLER_BYTES);
    this.makeRoom(callerId, bytes);
    this.bytes.add(bytes, callerId);
    const calls = this.waiting.get(callerId) ?? new Map<string | undefined, Waiting>();
    const timer = setTimeout(giveUp, ANSWER_SECONDS * 1000).unref();
    cancel?.addEventListener('abort', giveUp);
    const release = (gained: number) => {
      clearTimeout(timer);
      this.bytes.add(-bytes - gained, callerId);
      cancel?.removeEventListener('abort', giveUp);
    };
    this.waiting.set(callerId, calls.set(call.id, { call, gained: 0, release }));
    if (cancel?.aborted) giveUp();
  }

  /** Counts more memory for a call, if it is waiting, as when one of its other nested calls ends. */
  grow(callerId: string | undefined, id: string | undefined, size: number): void {
    const waiting = this.waiting.get(callerId)?.get(id);
    if (!waiting) return;
    waiting.gained += size;
    this.bytes.add(size, callerId);
    // Its first size is an upper bound, so alone it may pass the caller's limit by that much.
    const isAlone = this.waiting.get(callerId)?.size === 1 && this.bytes.used <= this.bytes.limit;
    if (waiting.gained > CALLER_BYTES) this.abandon(callerId, id);
    else if (!isAlone) this.makeRoom(callerId, 0);
  }

  /** Aborts a call, if it is still waiting. */
  abandon(callerId: string | undefined, id: string | undefined): void {
    this.take(callerId, id)?.abort(new DOMException('The client did not answer.', 'AbortError'));
  }

  abandonAll(): void {
    for (const [callerId, calls] of this.waiting) for (const id of calls.keys()) this.abandon(callerId, id);
  }

  /** A call that began on another replica, or was given up, keeps its id and gets a new signal. */
  resume<Suspended extends Abortable>(callerId: string | undefined, id: string): OpenCall<Suspended> {
    return (this.take(callerId, id)?.resumed() ?? new OpenCall(id)) as OpenCall<Suspended>;
  }

  /** Gives up this caller's oldest calls, or if only the total is full, those of the caller that holds the most. */
  private makeRoom(callerId: string | undefined, size: number): void {
    const { bytes } = this;
    while (bytes.used > 0 && !bytes.fits(size, callerId)) {
      const [largest] = [...bytes.byOwner].reduce((most, one) => (one[1] > most[1] ? one : most));
      const owner = bytes.usedBy(callerId) + size > CALLER_BYTES ? callerId : largest;
      const [oldest] = this.waiting.get(owner)?.keys() ?? [];
      this.abandon(owner, oldest);
    }
  }

  private take(callerId: string | undefined, id: string | undefined): OpenCall | undefined {
    const calls = this.waiting.get(callerId);
    const waiting = calls?.get(id);
    waiting?.release(waiting.gained);
    calls?.delete(id);
    if (calls?.size === 0) this.waiting.delete(callerId);
    return waiting?.call;
  }
}
