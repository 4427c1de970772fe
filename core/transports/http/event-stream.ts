import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/server';
import { serialize } from '../message.js';
import type { Outbox, Outlet } from './outbox.js';

const KEEP_ALIVE_MS = 15_000;

const HEADERS = {
  'content-type': 'text/event-stream',
  'cache-control': 'no-cache, no-transform',
  'x-accel-buffering': 'no',
};

const frame = (json: string) => `event: message\ndata: ${json}\n\n`;

/** Server-sent events, with comments that keep a proxy from ending a quiet stream. */
export class EventStream {
  readonly outbox: Outbox;
  private readonly keepAlive: NodeJS.Timeout;

  /** `onEnd` is called once, whichever side ends it. */
  constructor(outlet: Outlet, onEnd: () => void) {
    const outbox = outlet(() => {
      clearInterval(this.keepAlive);
      onEnd();
    });
    this.outbox = outbox;
    this.keepAlive = setInterval(
      () => outbox.isEmpty && outbox.write(': keep-alive\n\n'),
      KEEP_ALIVE_MS,
    ).unref();
  }

  respond(headers?: Record<string, string>): Response {
    return new Response(this.outbox.body, { headers: { ...HEADERS, ...headers } });
  }

  send(message: JSONRPCMessage): void {
    if ('method' in message) this.outbox.write(frame(serialize(message)));
    else this.answer(message.id, serialize(message));
  }

  answer(id: RequestId | undefined, json: string): void {
    this.outbox.answer(id, json, frame);
  }

  end(): void {
    this.outbox.end();
  }
}
