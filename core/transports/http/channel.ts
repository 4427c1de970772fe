import type {
  JSONRPCMessage,
  JSONRPCResponse,
  MessageExtraInfo,
  RequestId,
  Transport,
  TransportSendOptions,
} from '@modelcontextprotocol/server';
import { Failure } from '../../model/outcome.js';
import { cancelledIdOf } from '../../protocol/cancel.js';
import type { Workload } from '../../time/deadline.js';
import { cutOff, idInUse, requestIdOf } from '../message.js';
import { Pacer } from '../pacer.js';
import { EventStream } from './event-stream.js';
import { Exchange, type ExchangeOptions } from './exchange.js';
import type { Outlet } from './outbox.js';
import { refuse } from './refusal.js';

export interface Delivery {
  readonly messages: readonly JSONRPCMessage[];
  readonly isBatch: boolean;
  readonly accepts: ExchangeOptions['accepts'];
  readonly outlet: Outlet;
  readonly extra: MessageExtraInfo;
  /** Makes room for its requests, and gives the function that frees it. */
  makeRoom(): (() => void) | Failure;
}

/** What the requests of one delivery share. */
interface Debt {
  readonly exchange?: Exchange;
  readonly pacer?: Pacer;
  readonly release?: () => void;
  left: number;
}

export interface ChannelOptions {
  readonly sessionId?: string;
  /** HTTP+SSE: everything goes out on the one stream, and the channel ends with it. */
  readonly singleStream?: boolean;
  onActive?(): void;
  /** Counts the requests that have no answer yet. */
  readonly work: Workload;
}

/**
 * Carries one pre-2026 client's messages to an SDK `Server`. The SDK's own transport chooses between JSON and
 * a stream once for a whole session, refuses most `Accept` headers, and never ends a cancelled request's stream.
 */
export class Channel implements Transport {
  onmessage: Transport['onmessage'];
  onclose: Transport['onclose'];
  readonly sessionId: string | undefined;
  /** When it last had something to do, by `Date.now()`. */
  lastActive = Date.now();
  isClosed = false;
  private readonly owed = new Map<RequestId, Debt>();
  private stream: EventStream | undefined;

  constructor(private readonly options: ChannelOptions) {
    this.sessionId = options.sessionId;
  }

  get isCalling(): boolean {
    return this.owed.size > 0;
  }

  get isListening(): boolean {
    return this.stream !== undefined;
  }

  async start(): Promise<void> {}

  post({
    messages,
    isBatch,
    accepts,
    outlet,
    extra,
    makeRoom,
  }: Delivery): Promise<Response> | Response | Failure {
    // A session can be evicted between being opened and getting its first message.
    if (this.isClosed) {
      return refuse(503, 'There is no room for this session (limits.sessions). Try again shortly.', {
        headers: { 'retry-after': '1' },
      });
    }
    const ids = messages.map(requestIdOf).filter((id) => id !== undefined);
    const isReused = ids.some((id, index) => this.owed.has(id) || ids.indexOf(id) < index);
    // Answers and cancels always pass, as they are what frees room.
    const release = isReused ? idInUse() : ids.length > 0 ? makeRoom() : undefined;
    if (release instanceof Failure) {
      if (this.sessionId === undefined) void this.close();
      return release;
    }
    const { sessionId, singleStream, work } = this.options;
    // In a session, a lost stream is no cancel: the client says so if it means one.
    const onLost = () => sessionId === undefined && this.close();
    const exchange =
      ids.length > 0 && !singleStream
        ? new Exchange({ requests: ids.length, isBatch, accepts, outlet, sessionId, onLost })
        : undefined;
    const pacer = isBatch ? new Pacer(() => (exchange ?? this.stream?.outbox)?.backlog()) : undefined;
    const debt = { exchange, pacer, release, left: ids.length };
    for (const id of ids) {
      this.owed.set(id, debt);
      work.begin();
    }
    for (const message of messages) {
      const id = requestIdOf(message);
      const start = () => this.onmessage?.(message, extra);
      // It may be cancelled while it waits.
      if (pacer && id !== undefined)
        pacer.add(id, () => (this.owed.get(id) === debt ? start() : pacer.end(id)));
      else start();
      this.settle(cancelledIdOf(message));
    }
    if (sessionId === undefined && !exchange) void this.close();
    return exchange?.response ?? new Response(null, { status: 202 });
  }

  /** Opens the stream for what belongs to no request. `onEnd` is called when it ends. */
  listen(outlet: Outlet, onEnd: () => void, firstFrame = ': open\n\n'): Response {
    const stream = new EventStream(outlet, () => {
      this.stream = undefined;
      this.touch();
      onEnd();
      if (this.options.singleStream) void this.close();
    });
    this.stream = stream;
    stream.outbox.write(firstFrame);
    if (this.isClosed) stream.end();
    return stream.respond();
  }

  stopListening(): void {
    // On HTTP+SSE, calls are told that they are cut off while there is still a stream to say it on.
    if (this.options.singleStream && this.stream) void this.close();
    else this.stream?.end();
  }

  touch(): void {
    this.lastActive = Date.now();
    this.options.onActive?.();
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const related = options?.relatedRequestId;
    if (this.options.singleStream) this.stream?.send(message);
    if (!('method' in message)) this.settle(message.id, message);
    else if (related !== undefined) this.owed.get(related)?.exchange?.interject(message);
    else if (!this.options.singleStream) this.stream?.send(message);
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    this.isClosed = true;
    for (const id of this.owed.keys()) void this.send(cutOff(id));
    this.stream?.end();
    this.onclose?.();
  }

  private settle(id: RequestId | undefined, answer?: JSONRPCResponse): void {
    const debt = id === undefined ? undefined : this.owed.get(id);
    if (id === undefined || !debt) return;
    this.owed.delete(id);
    debt.exchange?.settle(answer);
    debt.pacer?.end(id);
    if (--debt.left === 0) debt.release?.();
    this.touch();
    this.options.work.end();
    if (this.sessionId === undefined && this.owed.size === 0) void this.close();
  }
}
