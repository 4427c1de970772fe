// The output side of the stdio transport.
import type { Writable } from 'node:stream';
import type { JSONRPCMessage, JSONRPCResponse } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import type { Limits } from './parse.js';
import { serialize, serializeDropped } from './serialize.js';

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

  /** Does not wait for 'drain', which never fires if less than the stream's high-water mark was written. */
  flushed(): Promise<unknown> {
    return new Promise((resolve) => this.output.write('', resolve));
  }

  /** Sends a question or a notification. A client that is behind gets no notifications. */
  interject(message: JSONRPCMessage): void {
    if ('id' in message || !this.isBehind) this.write(serialize(message));
  }

  /** Ends a request: with its answer, or with none if it was cancelled. */
  settle(answer: JSONRPCResponse | undefined, batch?: Batch): void {
    const json = answer && this.serializeIfRoom(answer);
    if (!batch) return void (json && this.write(json));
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

  private serializeIfRoom(answer: JSONRPCResponse): string {
    const json = serialize(answer);
    const held = this.output.writableLength + this.batchedBytes;
    if (held === 0 || 'error' in answer || held + json.length <= this.limits.unreadBytes) return json;
    this.log.warn(`an answer was dropped at limits.unreadBytes (${this.limits.unreadBytes})`);
    return serializeDropped(answer.id, this.limits.unreadBytes);
  }

  private write(json: string): void {
    // The answers of one tick leave in one system call.
    if (!this.output.writableCorked) {
      this.output.cork();
      process.nextTick(() => this.output.uncork());
    }
    // Output that will wait long is kept as a Buffer, outside the heap.
    this.output.write(this.isBehind ? Buffer.from(`${json}\n`) : `${json}\n`);
  }
}
