import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { serialize } from '../message.js';
import { EventStream } from './event-stream.js';

// A call that stays quiet for longer gets its stream anyway, so that keep-alive comments can flow.
const QUIET_MS = 1000;

export interface ExchangeOptions {
  readonly requests: number;
  readonly isBatch: boolean;
  readonly accepts: { readonly json: boolean; readonly stream: boolean };
  readonly bufferBytes: number;
  readonly sessionId: string | undefined;
  /** The stream was lost before the last answer. */
  onLost(): void;
}

/** The response to one 2025 POST: plain JSON, unless something has to be sent before the answers. */
export class Exchange {
  readonly response: Promise<Response>;
  private respond!: (response: Response) => void;
  private readonly answers: JSONRPCMessage[] = [];
  private quiet: NodeJS.Timeout | undefined;
  private stream: EventStream | undefined;
  private left: number;

  constructor(private readonly options: ExchangeOptions) {
    this.left = options.requests;
    this.response = new Promise((resolve) => {
      this.respond = resolve;
    });
    if (!options.accepts.json) this.open();
    else if (options.accepts.stream) {
      // A request that waits for nothing has its answer by then.
      process.nextTick(() => {
        if (this.left > 0) this.quiet = setTimeout(() => this.open(), QUIET_MS);
      });
    }
  }

  /** Sends a notification or a question. */
  interject(message: JSONRPCMessage): void {
    if (this.options.accepts.stream) this.open().send(message);
  }

  /** Ends one of the requests: with its answer, or with none if it was cancelled. */
  settle(answer?: JSONRPCMessage): void {
    if (answer && this.stream) this.stream.send(answer);
    else if (answer) this.answers.push(answer);
    if (--this.left > 0) return;
    clearTimeout(this.quiet);
    if (this.stream || (this.answers.length === 0 && this.options.accepts.stream)) this.open().end();
    else if (this.answers.length === 0) this.respond(new Response(null, { status: 202 }));
    else {
      const answers = this.answers.map(serialize).join(',');
      const body = this.options.isBatch ? `[${answers}]` : answers;
      this.respond(
        new Response(body, { headers: { 'content-type': 'application/json', ...this.headers() } }),
      );
    }
  }

  private open(): EventStream {
    if (this.stream) return this.stream;
    this.stream = new EventStream(this.options.bufferBytes, () => this.left > 0 && this.options.onLost());
    this.respond(this.stream.respond(this.headers()));
    for (const answer of this.answers) this.stream.send(answer);
    return this.stream;
  }

  private headers(): Record<string, string> | undefined {
    const { sessionId } = this.options;
    return sessionId === undefined ? undefined : { 'mcp-session-id': sessionId };
  }
}
