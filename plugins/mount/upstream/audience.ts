import type { Json } from '../json.js';

// A server does not answer a cancelled request, so nothing says when it has stopped working on it.
const LINGER_MS = 10_000;

/** A client's call, as an `RpcPeer` sees it. */
export interface Listener {
  /** Tells callers apart, where anything does. */
  readonly caller: string | undefined;
  /** Set only for an authenticated caller. */
  readonly callerId: string | undefined;
  readonly capabilities: Json;
  readonly hasOpenQuestion: boolean;
  readonly isCancelled: boolean;
  /** Set by the connection: cancels the request that is under way. */
  onCancel?: () => void;
  progress(params: Json): void;
  log(params: Json): void;
  /** Takes a question that came as a request. The result goes back as its answer. */
  relay(question: Json, id: unknown): Promise<Json>;
  /** Drops a question that the upstream no longer wants answered. */
  withdraw(id: unknown): void;
}

/** Works out whose call a message belongs to, when it came on a stream that all calls share. */
export class Audience {
  readonly listeners = new Set<Listener>();
  /** By caller: until when a cancelled call may still be heard from. */
  private readonly lingering = new Map<string, number>();

  noteCancelled({ callerId }: Listener): void {
    this.forgetPast();
    if (callerId === undefined) return;
    this.lingering.delete(callerId);
    this.lingering.set(callerId, Date.now() + LINGER_MS);
  }

  /** A running call of the one caller that the message can be for, if there is only one. */
  sole(): Listener | undefined {
    const [first, ...others] = this.listeners;
    if (!first || others.some(({ caller }) => caller === undefined || caller !== first.caller))
      return undefined;
    this.forgetPast();
    if (this.lingering.size > Number(this.lingering.has(first.callerId ?? ''))) return undefined;
    return [first, ...others].find(({ hasOpenQuestion }) => !hasOpenQuestion) ?? first;
  }

  private forgetPast(): void {
    for (const [callerId, until] of this.lingering) {
      if (until > Date.now()) return;
      this.lingering.delete(callerId);
    }
  }
}
