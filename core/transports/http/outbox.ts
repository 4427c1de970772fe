import type { RequestId } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import type { Sender } from '../../model/invocation.js';
import { dropped, type Limits, serialize } from '../message.js';
import { ownerOf, Room, type Tenant } from '../room.js';

/** An answer up to this size is handed to the socket whole. A larger one goes through an outbox, this much at a time. */
export const SLICE_BYTES = 256 * 1024;
const STALLED_MS = 1000;

export interface HttpSender extends Sender {
  /** Closes the connection, if it is the host's own. */
  readonly hangUp?: () => void;
}

/** Opens the outbox of one response. `onEnd` is called once, when nothing more can be put in. */
export type Outlet = (onEnd: () => void) => Outbox;

/** All the output that clients have yet to read, within `limits.unreadBytes`. */
export class Outboxes {
  readonly room: Room;

  constructor(
    readonly limits: Limits,
    private readonly log: Logger,
  ) {
    this.room = new Room(limits.unreadBytes);
  }

  outletFor(request: Request, sender: HttpSender): Outlet {
    return (onEnd) => new Outbox(this, sender, request.signal, onEnd);
  }

  warn({ caller, address }: Sender, what: string, limit: 'bufferBytes' | 'unreadBytes' | 'unreadMs'): void {
    const who = { caller: caller?.tokenInfo.sub ?? caller?.id, address };
    this.log.warn(who, `${what} at limits.${limit} (${this.limits[limit]})`);
  }
}

/** The body of one response, which waits here, and not in the socket, until the client reads it. */
export class Outbox implements Tenant {
  readonly body: ReadableStream<Uint8Array>;
  readonly owner: string;
  private controller!: ReadableStreamDefaultController<Uint8Array>;
  private queue: { readonly slice: Buffer; readonly isNotice: boolean }[] = [];
  private bytes = 0;
  private noticeBytes = 0;
  private state: 'open' | 'ending' | 'over' = 'open';
  private isWanted = false;
  private lastRead = Date.now();
  private readonly onCaughtUp: (() => void)[] = [];

  constructor(
    private readonly all: Outboxes,
    private readonly sender: HttpSender,
    private readonly signal: AbortSignal,
    private readonly onEnd: () => void,
  ) {
    this.owner = ownerOf(sender);
    const source = {
      start: (controller: ReadableStreamDefaultController<Uint8Array>) => {
        this.controller = controller;
      },
      pull: () => {
        this.isWanted = true;
        this.flush();
      },
      cancel: () => this.discard(),
    };
    this.body = new ReadableStream(source, { highWaterMark: 0 });
    if (signal.aborted) queueMicrotask(this.abandon);
    else signal.addEventListener('abort', this.abandon);
  }

  get isEmpty(): boolean {
    return this.bytes === 0;
  }

  /** Never counts against `limits.bufferBytes`: it was asked for. With no room, an error takes its place. */
  answer(id: RequestId | undefined, json: string, frame: (json: string) => string): void {
    if (this.put(frame(json), false)) return;
    this.all.warn(this.sender, 'an answer was dropped', 'unreadBytes');
    this.write(frame(serialize(dropped(id, this.all.limits))));
  }

  /** For all that is no answer. A client that is too far behind with these is cut off. */
  write(text: string): void {
    if (this.noticeBytes > this.all.limits.bufferBytes) this.cut('bufferBytes');
    else if (!this.put(text, true)) this.evict();
  }

  /** Nothing while the client keeps up, and else a promise that it has caught up or gone. */
  backlog(): Promise<void> | undefined {
    if (this.bytes <= this.all.limits.bufferBytes) return undefined;
    return new Promise((resolve) => this.onCaughtUp.push(resolve));
  }

  /** What is waiting still goes out. */
  end(): void {
    if (this.state !== 'open') return;
    this.state = 'ending';
    this.onEnd();
    this.flush();
  }

  yields(isRicher: boolean): boolean {
    return isRicher || Date.now() - this.lastRead > STALLED_MS;
  }

  evict(): void {
    this.cut('unreadBytes');
  }

  private put(text: string, isNotice: boolean): boolean {
    if (this.state !== 'open') return true;
    const size = Buffer.byteLength(text);
    // What a waiting reader takes at once is never held.
    if (!(this.isWanted && size <= SLICE_BYTES) && !this.all.room.take(this, size)) return false;
    if (this.isEmpty) this.lastRead = Date.now();
    const whole = Buffer.from(text);
    // Copies, since one view that is left would keep the whole in memory.
    const sliceAt = (at: number) =>
      size > SLICE_BYTES ? Buffer.copyBytesFrom(whole, at, SLICE_BYTES) : whole;
    for (let at = 0; at < size; at += SLICE_BYTES) this.queue.push({ slice: sliceAt(at), isNotice });
    this.bytes += size;
    if (isNotice) this.noticeBytes += size;
    this.flush();
    return true;
  }

  private flush(): void {
    if (this.isWanted && !this.isEmpty) this.handOver();
    if (this.state !== 'ending' || !this.isEmpty) return;
    this.discard();
    this.controller.close();
  }

  private handOver(): void {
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
    this.isWanted = false;
    this.lastRead = Date.now();
    if (this.isEmpty) this.all.room.leave(this);
    else this.all.room.release(this, size);
    if (this.bytes <= this.all.limits.bufferBytes) for (const resolve of this.onCaughtUp.splice(0)) resolve();
    this.controller.enqueue(Buffer.concat(slices, size));
  }

  private cut(limit: 'bufferBytes' | 'unreadBytes'): void {
    this.all.warn(this.sender, 'a client that fell behind was cut off', limit);
    this.discard();
    // Node's adapter would print a stream's error to the console.
    if (this.sender.hangUp) this.sender.hangUp();
    else this.controller.error(new Error(`The client fell behind, and was cut off at limits.${limit}.`));
  }

  private readonly abandon = () => {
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
    this.all.room.leave(this);
    this.signal.removeEventListener('abort', this.abandon);
    for (const resolve of this.onCaughtUp.splice(0)) resolve();
    if (wasOpen) this.onEnd();
  }
}
