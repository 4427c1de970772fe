// The base of the host's transports. It keeps the table of one client's pending requests, and dispatches each
// incoming message to the fast lane or to the SDK.
import type {
  JSONRPCMessage,
  JSONRPCResponse,
  MessageExtraInfo,
  RequestId,
  Transport,
  TransportSendOptions,
} from '@modelcontextprotocol/server';
import { WorkCounter } from '../time/deadline.js';
import { type Connection, senderOf } from './connection.js';
import { enterLane } from './lane/index.js';
import { cancelledIdOf, cutOff, isRequest } from './messages.js';

/** A client's request that has no answer yet. */
export interface PendingRequest {
  /** Called once: with the answer, or with none if the request was cancelled. */
  onSettled?(answer?: JSONRPCResponse): void;
  /** Sends a notification or a question on the request's own response, if it has one. */
  interject?(message: JSONRPCMessage): void;
  laneCall?: { abort(): void };
}

export abstract class Dispatcher implements Transport {
  onmessage: Transport['onmessage'];
  onclose: Transport['onclose'];
  onerror: Transport['onerror'];
  /** The lane is used only once this is set. */
  connection: Connection | undefined;
  protected readonly pending = new Map<RequestId | undefined, PendingRequest>();
  /** The SDK starts on a message a little later, and a call on the lane must not overtake it. */
  private isSdkBusy = false;

  /** `work` counts the pending requests, for a shutdown to wait on. */
  constructor(protected readonly work: WorkCounter = new WorkCounter()) {}

  async start(): Promise<void> {}

  /** Must call `settle` for an answer. */
  abstract send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void>;

  abstract close(): Promise<void>;

  protected track(id: RequestId, request: PendingRequest): void {
    this.pending.set(id, request);
    this.work.begin();
  }

  /** Starts serving a message. A request must have been tracked first. */
  protected dispatch(message: JSONRPCMessage, extra?: MessageExtraInfo): void {
    const { connection } = this;
    const request = isRequest(message) ? this.pending.get(message.id) : undefined;
    const toSdk = () => {
      if (!this.isSdkBusy) setImmediate(() => (this.isSdkBusy = false));
      this.isSdkBusy = true;
      this.onmessage?.(message, extra);
    };
    if (request && connection && !this.isSdkBusy) {
      const answer = (response: JSONRPCResponse) => this.send(response).catch((err) => this.onerror?.(err));
      request.laneCall = enterLane(connection, message, senderOf(connection, extra?.request), answer, toSdk);
    } else {
      toSdk();
      this.settle(cancelledIdOf(message));
    }
  }

  /** Ends a request with its answer, or cancels it. False if it was not pending. */
  protected settle(id: RequestId | undefined, answer?: JSONRPCResponse): boolean {
    const request = this.pending.get(id);
    if (!request) return false;
    this.pending.delete(id);
    if (!answer) request.laneCall?.abort();
    request.onSettled?.(answer);
    this.work.end();
    return true;
  }

  /** Answers every pending request with an error. The SDK aborts its own handlers when it sees `onclose`. */
  protected cutOffPending(): void {
    for (const [id, { laneCall }] of this.pending) {
      laneCall?.abort();
      this.send(cutOff(id as RequestId)).catch((err) => this.onerror?.(err));
    }
  }
}
