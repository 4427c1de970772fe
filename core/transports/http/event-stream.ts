import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { serialize } from '../serialize.js';
import { Outbox } from './outbox.js';

const KEEP_ALIVE_MS = 15_000;

/** Server-sent events, with comments that keep a proxy from ending a quiet stream. */
export class EventStream extends Outbox {
  protected readonly headers = {
    'content-type': 'text/event-stream',
    'cache-control': 'no-cache, no-transform',
    'x-accel-buffering': 'no',
  };
  private readonly keepAlive = setInterval(
    () => this.isEmpty && this.write(': keep-alive\n\n'),
    KEEP_ALIVE_MS,
  ).unref();

  send(message: JSONRPCMessage): void {
    if ('method' in message) this.write(this.frame(serialize(message)));
    else this.answer(message.id, serialize(message));
  }

  protected override frame(json: string): string {
    return `event: message\ndata: ${json}\n\n`;
  }

  protected override ended(): void {
    clearInterval(this.keepAlive);
    super.ended();
  }
}
