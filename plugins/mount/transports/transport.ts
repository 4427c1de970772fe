// The interface between an `RpcPeer` and its transport: stdio, Streamable HTTP or HTTP+SSE.
import type { Json } from '../json.js';
import type { NoAnswer } from '../no-answer.js';

/** Carries JSON-RPC messages to and from one upstream. */
export interface Transport {
  readonly kind: 'stdio' | 'http' | 'sse';
  /** Called once, before anything is sent. */
  start(receiver: Receiver): Promise<void> | void;
  /** Never throws: a request that fails is reported to the receiver. */
  send(message: Json, headers?: Record<string, string>): Promise<void> | void;
  /** Sets the protocol revision that `initialize` agreed on. */
  setRevision?(revision: string): void;
  /** Stops reading the answer to a request. */
  abandon?(id: number): void;
  /** The end of a child's stderr, for error messages. */
  tail?(): string;
  close(): Promise<void>;
}

/** Gets a transport's incoming messages and failures. */
export interface Receiver {
  /** `origin` is the id of the request on whose response stream the message came, if the transport has such streams. */
  receive(message: Json, origin?: number): void;
  /** One request will get no answer. */
  fail(id: number, failure: NoAnswer): void;
  /** The connection is closed: every pending request fails. */
  end(failure: NoAnswer): void;
  /** A child has written this to stderr. */
  output(text: string): void;
  /** An error occurred that may mean that the server is down, so it should be pinged. */
  suspectFailure(): void;
}
