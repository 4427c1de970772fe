// The client side of HTTP+SSE, the transport of revision 2024-11-05.
import { setMaxListeners } from 'node:events';
import { isSameServer } from 'flowforge-mcp';
import type { Json } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import { EventStream, isEventStream } from './event-stream.js';
import { ErrorAnswer, type HttpConnection } from './http-connection.js';
import type { Receiver, Transport } from './transport.js';

/** The session lasts as long as its one event stream. */
export class SseTransport implements Transport {
  readonly kind = 'sse';
  private readonly lifetime = new AbortController();
  private receiver!: Receiver;

  constructor(private readonly connection: HttpConnection) {
    setMaxListeners(0, this.lifetime.signal);
  }

  async start(receiver: Receiver): Promise<void> {
    this.receiver = receiver;
    const { connection } = this;
    const { url } = connection.remote;
    const address = await this.open().catch((error) => {
      throw connection.remote.explain(error);
    });
    const endpoint = URL.canParse(address, url.href) && new URL(address, url);
    if (!endpoint || !isSameServer(url, endpoint))
      throw new NoAnswer('unreachable', 'it would have its messages sent to another origin');
    connection.endpoint = endpoint;
    connection.hasSession = true;
  }

  setRevision(revision: string): void {
    this.connection.headers['mcp-protocol-version'] = revision;
  }

  async send(message: Json, headers?: Record<string, string>): Promise<void> {
    const { id, method } = message;
    await this.connection.deliver(message, this.lifetime.signal, headers).catch((error) => {
      if (error instanceof ErrorAnswer) this.receiver.receive({ id, error: error.error });
      else if (method) this.receiver.fail(Number(id), this.connection.remote.explain(error));
    });
  }

  async close(): Promise<void> {
    this.lifetime.abort();
  }

  /** Opens the stream, and gives the address that it names for messages. */
  private async open(): Promise<string> {
    const { connection, receiver } = this;
    const response = await connection.listen(this.lifetime.signal);
    if (!isEventStream(response)) {
      response.discard();
      throw new NoAnswer('refused', 'it answered with something other than an event stream');
    }
    return new Promise((resolve, reject) => {
      const stream = new EventStream(connection.remote.upstream, {
        endpoint: resolve,
        message: (message) => receiver.receive(message),
        unreadable: (failure) =>
          failure.id === undefined ? receiver.end(failure) : receiver.fail(failure.id, failure),
      });
      const end = () => {
        const failure = new NoAnswer('broken', 'its event stream closed');
        reject(failure);
        receiver.end(failure);
      };
      stream.read(response).then(end, end);
    });
  }
}
