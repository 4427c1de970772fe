import { setTimeout as sleep } from 'node:timers/promises';
import {
  type JSONRPCMessage,
  SdkHttpError,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
import { fieldsOf, isJson, type Json } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import type { Carrier, Receiver } from './carrier.js';
import type { Remote } from './remote.js';

const GOODBYE_MS = 1000;
const RECONNECTION = {
  initialReconnectionDelay: 500,
  reconnectionDelayGrowFactor: 2,
  maxReconnectionDelay: 30_000,
};

/**
 * Streamable HTTP. The SDK's transport does not say on which stream a message came, and only that tells whose call
 * raised a question. So each request gets a transport of its own.
 */
export class HttpCarrier implements Carrier {
  readonly kind = 'http';
  private receiver!: Receiver;
  private sessionId?: string;
  private revision?: string;
  private readonly requests = new Map<number, StreamableHTTPClientTransport>();
  /** Sends all that is not a request, and holds a 2025 session's own stream. */
  private standing?: StreamableHTTPClientTransport;

  constructor(private readonly remote: Remote) {}

  start(receiver: Receiver): void {
    this.receiver = receiver;
  }

  agree(revision: string): void {
    this.revision = revision;
    this.standing = this.open(Number.POSITIVE_INFINITY, () => {});
    this.standing.onmessage = (message) => this.receiver.receive(message);
    this.standing.onerror = () => this.receiver.doubt();
  }

  async send(message: Json, headers?: Record<string, string>): Promise<void> {
    if (message.method && typeof message.id === 'number') return this.request(message.id, message, headers);
    // `onerror` has the failure.
    await this.standing?.send(message as JSONRPCMessage).catch(() => {});
  }

  abandon(id: number): void {
    void this.requests.get(id)?.close();
    this.requests.delete(id);
  }

  async close(): Promise<void> {
    const goodbye = this.standing?.terminateSession().catch(() => {});
    await Promise.race([goodbye, sleep(GOODBYE_MS, undefined, { ref: false })]);
    await this.standing?.close();
  }

  private async request(id: number, request: Json, headers?: Record<string, string>): Promise<void> {
    const fail = (failure: NoAnswer) => this.receiver.fail(id, failure);
    const transport = this.open(2, fail);
    this.requests.set(id, transport);
    transport.onmessage = (message) => {
      if (!('method' in message) && message.id === id) {
        this.sessionId ??= transport.sessionId;
        // The stream is left to end by itself, so that its socket can be used again.
        this.requests.delete(id);
      }
      this.receiver.receive(message, id);
    };
    let cause = 'the connection closed before it answered';
    transport.onerror = ({ name }) => {
      if (name === 'ZodError' || name === 'SyntaxError') cause = 'it sent a message that is not valid MCP';
    };
    const onRequestStreamEnd = () => {
      if (this.requests.has(id)) fail(new NoAnswer('broken', cause));
    };
    try {
      await transport.send(request as JSONRPCMessage, { headers, onRequestStreamEnd });
    } catch (thrown) {
      const failure = this.remote.explain(thrown, Boolean(this.sessionId));
      const isAboutRequest = failure.kind === 'refused' || failure.kind === 'broken';
      const error = isAboutRequest && errorInBody(thrown, id);
      if (!error) return fail(failure);
      this.requests.delete(id);
      this.receiver.receive({ id, error }, id);
    }
  }

  private open(maxRetries: number, onTooLarge: (failure: NoAnswer) => void): StreamableHTTPClientTransport {
    const transport = new StreamableHTTPClientTransport(this.remote.url, {
      ...this.remote.settings,
      fetch: this.remote.boundedFetch(onTooLarge),
      sessionId: this.sessionId,
      protocolVersion: this.revision,
      reconnectionOptions: { ...RECONNECTION, maxRetries },
    });
    void transport.start();
    return transport;
  }
}

/** Some JSON-RPC errors come with an HTTP status that the SDK takes for a failure of the transport. */
function errorInBody(thrown: unknown, id: number): Json | undefined {
  if (!(thrown instanceof SdkHttpError)) return undefined;
  try {
    const body = JSON.parse(String(fieldsOf(thrown.data).text));
    return body.id === id && isJson(body.error) ? body.error : undefined;
  } catch {
    return undefined;
  }
}
