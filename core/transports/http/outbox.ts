// A streamed response body. Output waits here, and not in the socket, so that it counts against `limits.unreadBytes`.
import type { RequestId } from '@modelcontextprotocol/server';
import type { Evictable } from '../fair-budget.js';
import { serializeDropped } from '../serialize.js';
import { type HttpContext, type HttpSender, ownerOf } from './context.js';

/** An answer up to this size is handed to the socket whole. A larger one goes through an outbox, this much at a time. */
export const SLICE_BYTES = 256 * 1024;
const STALLED_MS = 1000;

export abstract class Outbox implements Evictable {
  readonly owner: string;
  protected abstract readonly headers: Record<string, string>;
  protected hasAnswers = false;
  private readonly body: ReadableStream<Uint8Array>;
  private controller!: ReadableStreamDefaultController<Uint8Array>;
  private queue: { readonly slice: Buffer; readonly isNotice: boolean }[] = [];
  private bytes = 0;
  private noticeBytes = 0;
  private state: 'open' | 'ending' | 'over' = 'open';
  private isReaderWaiting = false;
  private lastRead = Date.now();
  private readonly onCaughtUp: (() => void)[] = [];

  /** `onEnd` is called once, when nothing more can be written, whichever side has ended it. */
  constructor(
    private readonly context: HttpContext,
    private readonly sender: HttpSender,
    private readonly onEnd: () => void,
  ) {
    this.owner = ownerOf(sender);
    const start = (controller: typeof this.controller) => {
      this.controller = controller;
    };
    const pull = () => {
      this.isReaderWaiting = true;
      this.flush();
    };
    this.body = new ReadableStream({ start, pull, cancel: () => this.discard() }, { highWaterMark: 0 });
    const { signal } = sender.request;
    if (signal.aborted) queueMicrotask(this.finish);
    else signal.addEventListener('abort', this.finish);
  }

  get isEmpty(): boolean {
    return this.bytes === 0;
  }

  respond(headers?: Record<string, string>): Response {
    return new Response(this.body, { headers: { ...this.headers, ...headers } });
  }

  /** An answer was asked for, so `limits.bufferBytes` does not apply. If there is no room, an error replaces it. */
  answer(id: RequestId | undefined, json: string): void {
    if (!this.put(this.frame(json), false)) {
      this.context.warn(this.sender, 'an answer was dropped', 'unreadBytes');
      this.write(this.frame(serializeDropped(id, this.context.config.limits.unreadBytes)));
    }
    this.hasAnswers = true;
  }

  /** For anything but an answer. A client with more than `limits.bufferBytes` of these unread is cut off. */
  write(text: string): void {
    if (this.noticeBytes > this.context.config.limits.bufferBytes) this.cut('bufferBytes');
    else if (!this.put(text, true)) this.evict();
  }

  /** Nothing while the client keeps up, and else a promise that it has caught up or gone. */
  backlog(): Promise<void> | undefined {
    if (this.bytes <= this.context.config.limits.bufferBytes) return undefined;
    return new Promise((resolve) => this.onCaughtUp.push(resolve));
  }

  /** What is waiting still goes out. */
  end(): void {
    if (this.state !== 'open') return;
    this.state = 'ending';
    this.ended();
    this.flush();
  }

  canEvict(ownerHoldsMore: boolean): boolean {
    return ownerHoldsMore || Date.now() - this.lastRead > STALLED_MS;
  }

  evict(): void {
    this.cut('unreadBytes');
  }

  protected frame(json: string): string {
    return json;
  }

  protected ended(): void {
    this.onEnd();
  }

  private put(text: string, isNotice: boolean): boolean {
    if (this.state !== 'open') return true;
    const size = Buffer.byteLength(text);
    // A slice that a waiting reader takes at once needs no room.
    if (!(this.isReaderWaiting && size <= SLICE_BYTES) && !this.context.unread.tryAdd(this, size))
      return false;
    if (this.isEmpty) this.lastRead = Date.now();
    const whole = Buffer.from(text);
    // Slices are copies, since one unread view would keep the whole buffer in memory.
    const sliceAt = (at: number) =>
      size > SLICE_BYTES ? Buffer.copyBytesFrom(whole, at, SLICE_BYTES) : whole;
    for (let at = 0; at < size; at += SLICE_BYTES) this.queue.push({ slice: sliceAt(at), isNotice });
    this.bytes += size;
    if (isNotice) this.noticeBytes += size;
    this.flush();
    return true;
  }

  private flush(): void {
    if (this.isReaderWaiting && !this.isEmpty) this.sendSlices();
    if (this.state === 'ending' && this.isEmpty) this.finish();
  }

  private sendSlices(): void {
    const slices: Buffer[] = [];
    let size = 0;
    for (const { slice, isNotice } of this.queue) {
      if (size >= SLICE_BYTES) break;
      slices.push(slice);
      size += slice.length;
      if (isNotice) this.noticeBytes -= slice.length;
    }
    this.queue.splice(0, slices.length);
    this.bytes -= size;
    this.isReaderWaiting = false;
    this.lastRead = Date.now();
    if (this.isEmpty) this.context.unread.remove(this);
    else this.context.unread.update(this, -size);
    if (this.bytes <= this.context.config.limits.bufferBytes)
      for (const resolve of this.onCaughtUp.splice(0)) resolve();
    this.controller.enqueue(Buffer.concat(slices, size));
  }

  private cut(limit: 'bufferBytes' | 'unreadBytes'): void {
    this.context.warn(this.sender, 'a client that fell behind was cut off', limit);
    this.discard();
    // Closing the socket is preferred, as @hono/node-server prints a stream's error to the console.
    if (this.sender.hangUp) this.sender.hangUp();
    else this.controller.error(new Error(`The client fell behind, and was cut off at limits.${limit}.`));
  }

  private readonly finish = () => {
    if (this.state === 'over') return;
    this.discard();
    this.controller.close();
  };

  private discard(): void {
    const wasOpen = this.state === 'open';
    this.state = 'over';
    this.queue = [];
    this.bytes = 0;
    this.noticeBytes = 0;
    this.context.unread.remove(this);
    this.sender.request.signal.removeEventListener('abort', this.finish);
    for (const resolve of this.onCaughtUp.splice(0)) resolve();
    if (wasOpen) this.ended();
  }
}
