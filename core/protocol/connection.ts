// What the protocol layer knows of the client that it serves.
import { type Implementation, ProtocolError } from '@modelcontextprotocol/server';
import { ProxyTracer, trace } from '@opentelemetry/api';
import type { Sender } from '../model/invocation.js';
import { CODES, type Failure } from '../model/outcome.js';
import type { Runtime } from './runtime.js';
import type { SdkServer } from './sdk-server.js';

export interface Client {
  readonly runtime: Runtime;
  /** A 2026 request over HTTP has none while it stays on the fast lane. */
  readonly server?: SdkServer;
  /** The host's name and version, as the client is told them. */
  readonly info: Implementation;
  readonly era: 'legacy' | 'modern';
  /** As `ctx.sessionId`. Only a connection that outlasts one request has it. */
  readonly sessionId?: string;
}

/** A client with its SDK `Server`. */
export interface Connection extends Client {
  readonly server: SdkServer;
  /** The sender of any message whose HTTP request is not in `senders`. */
  readonly sender: Sender;
}

/** The sender of each HTTP request, since the `Request` is all that the SDK passes on to a handler. */
export const senders: WeakMap<Request, Sender> = new WeakMap();

export function senderOf(connection: Connection, request: Request | undefined): Sender {
  return (request && senders.get(request)) || connection.sender;
}

/** Whether an OpenTelemetry tracer is registered. Without one, spans are skipped, as they still cost time. */
export function isTraced(): boolean {
  return !(trace.getTracer('flowforge-mcp') instanceof ProxyTracer);
}

export function toProtocolError({ message, details }: Failure): ProtocolError {
  return new ProtocolError(details.code ?? CODES.refused, message, details.data);
}
