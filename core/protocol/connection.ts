import { ProtocolError, type Server, type ServerContext } from '@modelcontextprotocol/server';
import type { Sender } from '../model/invocation.js';
import { CODES, type Failure } from '../model/outcome.js';
import type { Runtime } from './runtime.js';

/** One SDK `Server`, and what the host knows about it. */
export interface Connection {
  readonly runtime: Runtime;
  readonly server: Server;
  readonly era: 'legacy' | 'modern';
  /** As `ctx.sessionId`. */
  readonly sessionId: string | undefined;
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

export function toProtocolError({
  message,
  details: { code = CODES.refused, data },
}: Failure): ProtocolError {
  return new ProtocolError(code, message, data);
}
