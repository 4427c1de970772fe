// The response to one POST: plain JSON, or an event stream if something has to be sent before the answers.
import type { JSONRPCMessage, JSONRPCResponse, RequestId } from '@modelcontextprotocol/server';
import { serialize } from '../serialize.js';
import { acceptedForms } from './body.js';
import type { HttpContext, HttpSender } from './context.js';
import { EventStream } from './event-stream.js';
import { Outbox, SLICE_BYTES } from './outbox.js';

// A call that stays quiet for longer gets its stream anyway, so that keep-alive comments can flow.
const QUIET_MS = 1000;
const JSON_HEADERS = { 'content-type': 'application/json' };

interface ExchangeOptions {
  readonly requests: number;
  readonly isBatch?: boolean;
  readonly sessionId?: string;
  /** The connection was lost, or cut, before the last answer. */
  onLost(): void;
  onSettled?(): void;
}

export class Exchange {
  private respond!: (response: Response) => void;
  readonly response = new Promise<Response>((resolve) => {
    this.respond = resolve;
  });
  /** Set once the response has begun as a stream. */
  body: Outbox | undefined;
  private readonly accepts: ReturnType<typeof acceptedForms>;
  /** The answers that wait for the response to begin. */
  private readonly held: { id: RequestId | undefined; json: string }[] = [];
  private heldLength = 0;
  private quiet: NodeJS.Timeout | undefined;
  private left: number;

  constructor(
    private readonly context: HttpContext,
    private readonly sender: HttpSender,
    private readonly options: ExchangeOptions,
  ) {
    this.left = options.requests;
    this.accepts = acceptedForms(sender.request);
    if (!this.accepts.stream) return;
    // A request that does no I/O has its answer by the next tick, and so costs no timer.
    process.nextTick(() => {
      if (this.left > 0) this.quiet = setTimeout(() => this.open(EventStream), QUIET_MS);
    });
  }

  get isSettled(): boolean {
    return this.left === 0;
  }

  /** Sends a notification or a question. */
  interject(message: JSONRPCMessage): void {
    if (this.accepts.stream && !this.isSettled) (this.open(EventStream) as EventStream).send(message);
  }

  /** Ends one of the requests: with its answer, or with none if it was cancelled. Ignored once all have ended. */
  settle(answer?: JSONRPCResponse, status = 200): void {
    if (this.isSettled) return;
    const { accepts, held } = this;
    const { isBatch, onSettled } = this.options;
    this.left--;
    if (answer) this.add(answer.id, serialize(answer));
    if (this.heldLength > SLICE_BYTES && status === 200) {
      const isStream = accepts.stream && !(accepts.json && this.isSettled);
      this.open(isStream ? EventStream : isBatch ? LargeBatch : LargeJson);
    }
    if (!this.isSettled) return;
    onSettled?.();
    clearTimeout(this.quiet);
    const needsStream = status === 200 && accepts.stream && (!accepts.json || held.length === 0);
    if (this.body || needsStream) this.open(EventStream).end();
    else if (held.length === 0) this.respond(new Response(null, { status: 202 }));
    else {
      const answers = held.map(({ json }) => json).join(',');
      const headers = { ...JSON_HEADERS, ...this.sessionHeader() };
      this.respond(new Response(isBatch ? `[${answers}]` : answers, { status, headers }));
    }
  }

  private add(id: RequestId | undefined, json: string): void {
    if (this.body) return void this.body.answer(id, json);
    this.held.push({ id, json });
    this.heldLength += json.length;
  }

  /** Begins the response in this form, unless it has begun. */
  private open(Form: typeof EventStream | typeof LargeJson): Outbox {
    if (this.body) return this.body;
    this.body = new Form(this.context, this.sender, () => this.isSettled || this.options.onLost());
    this.respond(this.body.respond(this.sessionHeader()));
    for (const { id, json } of this.held.splice(0)) this.body.answer(id, json);
    return this.body;
  }

  private sessionHeader(): Record<string, string> | undefined {
    const { sessionId } = this.options;
    return sessionId === undefined ? undefined : { 'mcp-session-id': sessionId };
  }
}

/** One JSON answer, which goes out as the client reads it. */
class LargeJson extends Outbox {
  protected readonly headers = JSON_HEADERS;
}

/** A JSON array, to which each answer of a batch is added when it comes. */
class LargeBatch extends LargeJson {
  protected override frame(json: string): string {
    return (this.hasAnswers ? ',' : '[') + json;
  }

  override end(): void {
    this.write(']');
    super.end();
  }
}
