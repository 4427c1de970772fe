import type { JSONRPCMessage, JSONRPCResponse, RequestId } from '@modelcontextprotocol/server';
import { serialize } from '../message.js';
import { EventStream } from './event-stream.js';
import { type Outbox, type Outlet, SLICE_BYTES } from './outbox.js';

// A call that stays quiet for longer gets its stream anyway, so that keep-alive comments can flow.
const QUIET_MS = 1000;

export interface ExchangeOptions {
  readonly requests: number;
  readonly isBatch: boolean;
  readonly accepts: { readonly json: boolean; readonly stream: boolean };
  readonly outlet: Outlet;
  readonly sessionId?: string;
  /** The response was lost before the last answer. */
  onLost(): void;
  onSettled?(): void;
}

/** The response to one POST: plain JSON, unless something has to be sent before the answers. */
export class Exchange {
  readonly response: Promise<Response>;
  private respond!: (response: Response) => void;
  private readonly held: { id: RequestId | undefined; json: string }[] = [];
  private heldLength = 0;
  private quiet: NodeJS.Timeout | undefined;
  private body: EventStream | LargeJson | undefined;
  private left: number;

  constructor(private readonly options: ExchangeOptions) {
    this.left = options.requests;
    this.response = new Promise((resolve) => {
      this.respond = resolve;
    });
    if (!options.accepts.stream) return;
    // A request that waits for nothing has its answer by then.
    process.nextTick(() => {
      if (this.left > 0) this.quiet = setTimeout(() => this.open(EventStream), QUIET_MS);
    });
  }

  get isSettled(): boolean {
    return this.left === 0;
  }

  backlog(): Promise<void> | undefined {
    return this.body?.outbox.backlog();
  }

  /** Sends a notification or a question. */
  interject(message: JSONRPCMessage): void {
    if (this.options.accepts.stream && !this.isSettled) (this.open(EventStream) as EventStream).send(message);
  }

  /** Ends one of the requests: with its answer, or with none if it was cancelled. */
  settle(answer?: JSONRPCResponse, status = 200): void {
    const { accepts } = this.options;
    this.left--;
    if (answer && this.body) this.body.answer(answer.id, serialize(answer));
    else if (answer) this.hold(answer.id, serialize(answer));
    if (this.heldLength > SLICE_BYTES && status === 200)
      this.open(accepts.stream && !(accepts.json && this.isSettled) ? EventStream : LargeJson);
    if (!this.isSettled) return;
    this.options.onSettled?.();
    clearTimeout(this.quiet);
    const needsStream = status === 200 && accepts.stream && (!accepts.json || this.held.length === 0);
    if (this.body || needsStream) this.open(EventStream).end();
    else if (this.held.length === 0) this.respond(new Response(null, { status: 202 }));
    else {
      const answers = this.held.map(({ json }) => json).join(',');
      const headers = { 'content-type': 'application/json', ...this.headers() };
      this.respond(new Response(this.options.isBatch ? `[${answers}]` : answers, { status, headers }));
    }
  }

  private hold(id: RequestId | undefined, json: string): void {
    this.held.push({ id, json });
    this.heldLength += json.length;
  }

  /** Begins the response in this form, unless it has begun. */
  private open(Form: typeof EventStream | typeof LargeJson): EventStream | LargeJson {
    if (this.body) return this.body;
    const { outlet, onLost, isBatch } = this.options;
    this.body = new Form(outlet, () => this.isSettled || onLost(), isBatch);
    this.respond(this.body.respond(this.headers()));
    for (const { id, json } of this.held.splice(0)) this.body.answer(id, json);
    return this.body;
  }

  private headers(): Record<string, string> | undefined {
    const { sessionId } = this.options;
    return sessionId === undefined ? undefined : { 'mcp-session-id': sessionId };
  }
}

/** A JSON body that goes out as the client reads it, and a batch's as its answers come. */
class LargeJson {
  readonly outbox: Outbox;
  private separator: string;

  constructor(
    outlet: Outlet,
    onEnd: () => void,
    private readonly isBatch: boolean,
  ) {
    this.outbox = outlet(onEnd);
    this.separator = isBatch ? '[' : '';
  }

  respond(headers?: Record<string, string>): Response {
    return new Response(this.outbox.body, { headers: { 'content-type': 'application/json', ...headers } });
  }

  answer(id: RequestId | undefined, json: string): void {
    this.outbox.answer(id, json, (text) => this.separator + text);
    this.separator = ',';
  }

  end(): void {
    if (this.isBatch) this.outbox.write(']');
    this.outbox.end();
  }
}
