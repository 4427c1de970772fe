import {
  type JSONRPCMessage,
  type MessageExtraInfo,
  ProtocolErrorCode,
  type RequestId,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/server';
import type { Failure } from '../../model/outcome.js';
import type { Workload } from '../../time/deadline.js';
import { cancelledIdOf, cutOff, requestIdOf } from '../message.js';
import { EventStream } from './event-stream.js';
import { Exchange, type ExchangeOptions } from './exchange.js';
import { refuse } from './refusal.js';

export interface Delivery {
  readonly messages: readonly JSONRPCMessage[];
  readonly isBatch: boolean;
  readonly accepts: ExchangeOptions['accepts'];
  readonly extra: MessageExtraInfo;
}

export interface ChannelOptions {
  readonly sessionId?: string;
  /** HTTP+SSE: everything goes out on the one stream, and the channel ends with it. */
  readonly singleStream?: boolean;
  readonly bufferBytes: number;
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
  private readonly owed = new Map<RequestId, Exchange | undefined>();
  private stream: EventStream | undefined;
  private closed = false;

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

  post({ messages, isBatch, accepts, extra }: Delivery): Promise<Response> | Response | Failure {
    // A session can be evicted between being opened and getting its first message.
    if (this.closed) {
      return refuse(503, 'There is no room for this session (limits.sessions). Try again shortly.', {
        headers: { 'retry-after': '1' },
      });
    }
    const ids = messages.map(requestIdOf).filter((id) => id !== undefined);
    if (ids.some((id, index) => this.owed.has(id) || ids.indexOf(id) < index)) {
      if (this.sessionId === undefined) void this.close();
      return refuse(400, 'This request id is still in use. Give each request its own.', {
        code: ProtocolErrorCode.InvalidRequest,
      });
    }
    const { sessionId, singleStream, bufferBytes, work } = this.options;
    // In a session, a lost stream is no cancel: the client says so if it means one.
    const onLost = () => sessionId === undefined && this.close();
    const exchange =
      ids.length > 0 && !singleStream
        ? new Exchange({ requests: ids.length, isBatch, accepts, bufferBytes, sessionId, onLost })
        : undefined;
    for (const id of ids) {
      this.owed.set(id, exchange);
      work.begin();
    }
    for (const message of messages) {
      this.onmessage?.(message, extra);
      this.settle(cancelledIdOf(message));
    }
    if (sessionId === undefined && !exchange) void this.close();
    return exchange?.response ?? new Response(null, { status: 202 });
  }

  /** Opens the stream for what belongs to no request. It replaces an earlier one, which may be half dead. */
  listen(firstFrame = ': open\n\n'): Response {
    this.stream?.end();
    this.stream = new EventStream(this.options.bufferBytes, () => {
      this.stream = undefined;
      this.lastActive = Date.now();
      if (this.options.singleStream) void this.close();
    });
    this.stream.write(firstFrame);
    return this.stream.respond();
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const related = options?.relatedRequestId;
    if (this.options.singleStream) this.stream?.send(message);
    if (!('method' in message)) this.settle(message.id, message);
    else if (related !== undefined) this.owed.get(related)?.interject(message);
    else if (!this.options.singleStream) this.stream?.send(message);
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    for (const id of this.owed.keys()) void this.send(cutOff(id));
    this.stream?.end();
    this.onclose?.();
  }

  private settle(id: RequestId | undefined, answer?: JSONRPCMessage): void {
    if (id === undefined || !this.owed.has(id)) return;
    this.owed.get(id)?.settle(answer);
    this.owed.delete(id);
    this.lastActive = Date.now();
    this.options.work.end();
    if (this.sessionId === undefined && this.owed.size === 0) void this.close();
  }
}
