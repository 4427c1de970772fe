import type { Writable } from 'node:stream';
import type { JSONRPCMessage, JSONRPCResponse } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import { dropped, type Limits, serialize } from './message.js';

/** The answers to one line of several requests, which go back as one line. */
export interface Batch {
  left: number;
  readonly answers: Buffer[];
}

/** Writes lines to a client that may not be reading, and holds no more than `limits.unreadBytes` for it. */
export class LineWriter {
  private batchedBytes = 0;

  constructor(
    private readonly output: Writable,
    private readonly limits: Limits,
    private readonly log: Logger,
  ) {}

  /** Nothing while the client keeps up, and else a promise that it has caught up. */
  backlog(): Promise<unknown> | undefined {
    return this.isBehind ? this.flushed() : undefined;
  }

  /** Not 'drain', which never comes for less than the stream's own high-water mark. */
  flushed(): Promise<unknown> {
    return new Promise((resolve) => this.output.write('', resolve));
  }

  /** Sends a question or a notification. A client that is behind gets no notifications. */
  interject(message: JSONRPCMessage): void {
    if ('id' in message || !this.isBehind) this.write(serialize(message));
  }

  /** Ends a request: with its answer, or with none if it was cancelled. */
  settle(answer: JSONRPCResponse | undefined, batch?: Batch): void {
    const json = answer && this.fitting(answer);
    if (!batch) {
      if (json) this.write(json);
      return;
    }
    if (json) {
      const piece = Buffer.from((batch.answers.length === 0 ? '[' : ',') + json);
      batch.answers.push(piece);
      this.batchedBytes += piece.length;
    }
    if (--batch.left > 0 || batch.answers.length === 0) return;
    for (const piece of batch.answers) {
      this.batchedBytes -= piece.length;
      this.output.write(piece);
    }
    this.output.write(']\n');
  }

  private get isBehind(): boolean {
    return this.output.writableLength > this.limits.bufferBytes;
  }

  private fitting(answer: JSONRPCResponse): string {
    const json = serialize(answer);
    const held = this.output.writableLength + this.batchedBytes;
    if (held === 0 || 'error' in answer || held + json.length <= this.limits.unreadBytes) return json;
    this.log.warn(`an answer was dropped at limits.unreadBytes (${this.limits.unreadBytes})`);
    return serialize(dropped(answer.id, this.limits));
  }

  private write(json: string): void {
    // The answers of one tick leave in one system call.
    if (!this.output.writableCorked) {
      this.output.cork();
      process.nextTick(() => this.output.uncork());
    }
    // What has to wait long does so outside the heap.
    this.output.write(this.isBehind ? Buffer.from(`${json}\n`) : `${json}\n`);
  }
}
