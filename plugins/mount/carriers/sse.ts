import { type JSONRPCMessage, SSEClientTransport, SseError } from '@modelcontextprotocol/client';
import type { Json } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import type { Carrier, Receiver } from './carrier.js';
import type { Remote } from './remote.js';

/** HTTP+SSE, the transport of revision 2024-11-05. Its session lasts as long as its one stream. */
export class SseCarrier implements Carrier {
  readonly kind = 'sse';
  private readonly transport: SSEClientTransport;
  private receiver!: Receiver;

  constructor(private readonly remote: Remote) {
    const fetch = remote.boundedFetch((failure) => this.receiver.end(failure));
    this.transport = new SSEClientTransport(remote.url, { ...remote.settings, fetch });
  }

  async start(receiver: Receiver): Promise<void> {
    this.receiver = receiver;
    this.transport.onmessage = (message) => receiver.receive(message);
    await this.transport.start().catch((error) => {
      throw this.remote.explain(error);
    });
    // The SDK would open another stream, and go on in a session that was never initialized.
    this.transport.onerror = (error) => {
      if (error instanceof SseError) receiver.end(new NoAnswer('broken', 'its event stream closed'));
    };
  }

  agree(revision: string): void {
    this.transport.setProtocolVersion(revision);
  }

  async send(message: Json): Promise<void> {
    await this.transport.send(message as JSONRPCMessage).catch((error) => {
      if (message.method) this.receiver.fail(Number(message.id), this.remote.explain(error, true));
    });
  }

  close(): Promise<void> {
    return this.transport.close();
  }
}
