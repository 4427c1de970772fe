import type { JSONRPCMessage, JSONRPCResponse, TransportSendOptions } from '@modelcontextprotocol/server';
import { Failure } from '../../model/outcome.js';
import { senders } from '../../protocol/connection.js';
import { Dispatcher } from '../../protocol/dispatcher.js';
import { isRequest } from '../../protocol/messages.js';
import { type ConnectionOptions, createConnection } from '../../protocol/server.js';
import { ID_IN_USE } from '../parse.js';
import { StartQueue } from '../start-queue.js';
import { type HttpContext, type HttpSender, ownerOf } from './context.js';
import type { EventStream } from './event-stream.js';
import { Exchange } from './exchange.js';
import { type Answer, refuseForNow } from './refusal.js';

/**
 * The HTTP transport of one pre-2026 client. By itself it serves one POST, and `HttpSession` extends it. The SDK's own
 * picks JSON or a stream once for a session, refuses most `Accept` headers, and never ends a cancelled call's stream.
 */
export class Channel extends Dispatcher {
  protected isClosed = false;
  /** A session's stream for the messages that belong to no request. */
  protected stream: EventStream | undefined;

  /** `isSse`: on the HTTP+SSE transport, everything goes out on `stream`. */
  constructor(
    protected readonly context: HttpContext,
    readonly sessionId?: string,
    readonly isSse = false,
  ) {
    super(context.work);
  }

  connect(options: Omit<ConnectionOptions, 'era'>): Promise<void> {
    this.connection = createConnection(this.context.runtime, { ...options, era: 'legacy' });
    return this.connection.server.connect(this);
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const related = options?.relatedRequestId;
    if (this.isSse || ('method' in message && related === undefined)) this.stream?.send(message);
    if ('method' in message) this.pending.get(related)?.interject?.(message);
    else this.settle(message.id, message);
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    this.cutOffPending();
    this.stream?.end();
    this.onclose?.();
  }

  /** Called when a POST has been taken in or a request has ended. Without a session, an idle channel closes. */
  onActivity(): void {
    if (this.pending.size === 0) void this.close();
  }

  /** Serves the `messages` that were parsed from a POST's `body`. */
  post(sender: HttpSender, body: unknown, messages: readonly JSONRPCMessage[]): Answer {
    // A session can be evicted between being opened and getting its first message.
    if (this.isClosed)
      return refuseForNow('There is no room for this session (limits.sessions). Try again shortly.');
    const { context, sessionId } = this;
    const ids = messages.filter(isRequest).map(({ id }) => id);
    if (ids.some((id, index) => this.pending.has(id) || ids.indexOf(id) < index)) return ID_IN_USE;
    let left = ids.length;
    // Answers and cancels always pass, as they are what frees memory.
    const release = left > 0 ? context.running.reserve(body, ownerOf(sender)) : undefined;
    if (release instanceof Failure) return release;
    const isBatch = Array.isArray(body);
    // In a session, a lost connection cancels nothing: the client sends a cancel if it means one.
    const onLost = () => sessionId || this.close();
    const exchange =
      left > 0 && !this.isSse
        ? new Exchange(context, sender, { requests: left, isBatch, sessionId, onLost })
        : undefined;
    const queue = isBatch
      ? new StartQueue(() => (exchange ? exchange.body : this.stream)?.backlog())
      : undefined;
    for (const id of ids) {
      const onSettled = (answer?: JSONRPCResponse) => {
        exchange?.settle(answer);
        queue?.end(id);
        if (--left === 0) release?.();
        this.onActivity();
      };
      this.track(id, { onSettled, interject: (message) => exchange?.interject(message) });
    }
    const { request } = sender;
    senders.set(request, sender);
    for (const message of messages) {
      if (!queue || !isRequest(message)) this.dispatch(message, { request });
      // An earlier message of the batch may have cancelled it.
      else if (this.pending.has(message.id)) queue.add(message.id, () => this.dispatch(message, { request }));
    }
    return exchange?.response ?? new Response(null, { status: 202 });
  }
}
