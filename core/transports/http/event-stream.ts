import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { serialize } from '../message.js';

const KEEP_ALIVE_MS = 15_000;

const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};
const encoder = new TextEncoder();

/** A server-sent event stream that holds a bounded number of bytes for a client that stops reading. */
export class EventStream {
  private readonly body: ReadableStream<Uint8Array>;
  private controller!: ReadableStreamDefaultController<Uint8Array>;
  private keepAlive: NodeJS.Timeout | undefined;
  private ended = false;

  /** `onEnd` is called once, whichever side ends it. */
  constructor(
    private readonly bufferBytes: number,
    private readonly onEnd: () => void,
  ) {
    this.body = new ReadableStream(
      {
        start: (controller) => {
          this.controller = controller;
        },
        cancel: () => void this.finish(),
      },
      { highWaterMark: 0, size: (chunk) => chunk.byteLength },
    );
  }

  /** Puts the same bound on one of the SDK's streams, which buffer without end. */
  static bound(response: Response, bufferBytes: number, onEnd: () => void): Response {
    const reader = (response.body as ReadableStream<Uint8Array>).getReader();
    const stream = new EventStream(bufferBytes, () => {
      reader.cancel().catch(() => {});
      onEnd();
    });
    const copy = async () => {
      for (let next = await reader.read(); !next.done; next = await reader.read()) stream.enqueue(next.value);
    };
    copy()
      .catch(() => {})
      .finally(() => stream.end());
    return new Response(stream.body, { headers: HEADERS });
  }

  respond(headers?: Record<string, string>): Response {
    this.keepAlive = setInterval(() => this.write(': keep-alive\n\n'), KEEP_ALIVE_MS).unref();
    return new Response(this.body, { headers: { ...HEADERS, ...headers } });
  }

  send(message: JSONRPCMessage): void {
    this.write(`event: message\ndata: ${serialize(message)}\n\n`);
  }

  write(frame: string): void {
    this.enqueue(encoder.encode(frame));
  }

  end(): void {
    if (this.finish()) this.controller.close();
  }

  private enqueue(bytes: Uint8Array): void {
    if (this.ended) return;
    if (-(this.controller.desiredSize ?? 0) <= this.bufferBytes) this.controller.enqueue(bytes);
    else if (this.finish()) {
      const message = `A client fell behind by more than limits.bufferBytes (${this.bufferBytes}) and was cut off.`;
      this.controller.error(Object.assign(new Error(message), { stack: message }));
    }
  }

  private finish(): boolean {
    if (this.ended) return false;
    this.ended = true;
    clearInterval(this.keepAlive);
    this.onEnd();
    return true;
  }
}
