import {
  type Implementation,
  ProtocolError,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import { ProxyTracer, trace } from '@opentelemetry/api';
import type { Sender } from '../model/invocation.js';
import { CODES, type Failure } from '../model/outcome.js';
import type { Runtime } from './runtime.js';

/** Whom a request is served for. A 2026 request that stays on the fast lane gets no `Server`. */
export interface Client {
  readonly runtime: Runtime;
  readonly server?: Server;
  /** What the client is told that the host is. */
  readonly info: Implementation;
  readonly era: 'legacy' | 'modern';
  /** As `ctx.sessionId`. */
  readonly sessionId: string | undefined;
}

/** A client with its SDK `Server`. */
export interface Connection extends Client {
  readonly server: Server;
  /** Of every message that does not come in an HTTP request with a sender of its own. */
  readonly sender: Sender;
}

/** The sender of each HTTP request. The SDK hands a handler the request that its message came in. */
export const senders: WeakMap<Request, Sender> = new WeakMap();

/** The memory that a connection may use for what its client asks it to remember. */
export interface Allowance {
  /** False if there is no room. */
  take(bytes: number): boolean;
  release(bytes: number): void;
}

/** By the sender that a connection was made with. One that has none is not bounded in bytes. */
export const allowances: WeakMap<Sender, Allowance> = new WeakMap();

export function allowanceOf(mostBytes: number): Allowance {
  let left = mostBytes;
  return {
    take(bytes) {
      if (bytes > left) return false;
      left -= bytes;
      return true;
    },
    release(bytes) {
      left += bytes;
    },
  };
}

export function senderOf(connection: Connection, { http }: ServerContext): Sender {
  return (http?.req && senders.get(http.req)) || connection.sender;
}

/** A proxy means that no tracer is registered, and spans that go nowhere still cost time. */
export function isTraced(): boolean {
  return !(trace.getTracer('flowforge-mcp') instanceof ProxyTracer);
}

export function toProtocolError({
  message,
  details: { code = CODES.refused, data },
}: Failure): ProtocolError {
  return new ProtocolError(code, message, data);
}
