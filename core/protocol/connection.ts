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

export function senderOf(connection: Connection, { http }: ServerContext): Sender {
  return (http?.req && senders.get(http.req)) || connection.sender;
}

export function toProtocolError({
  message,
  details: { code = CODES.refused, data },
}: Failure): ProtocolError {
  return new ProtocolError(code, message, data);
}
