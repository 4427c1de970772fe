// One connection to the host, over mount's HTTP transport. It changes nothing in a message but its id.
import { fieldsOf, type Json } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import { HttpTransport } from '../transports/http.js';
import { HttpConnection } from '../transports/http-connection.js';
import type { Receiver } from '../transports/transport.js';
import type { RemoteHost } from './host.js';
import { CANCELLED, isModern, LISTEN, notification, requestLike, type Send } from './messages.js';
import type { Questions } from './questions.js';

/** How long a host may take over a request that runs nothing. */
export const SILENCE_MS = 20_000;
const CHECK_MS = 10_000;
const PROMPT_METHODS: readonly unknown[] = ['initialize', 'server/discover', 'ping'];

/** The two ends that every channel of one bridge has. */
export interface Ends {
  readonly host: RemoteHost;
  readonly toClient: Send;
  readonly questions: Questions;
}

export interface RequestOptions {
  /** Cancels the request. Its reason is the `params` of the client's notification. */
  readonly signal?: AbortSignal;
  readonly headers?: Record<string, string>;
  /** Gets the notifications on the request's own stream, in place of the client. */
  readonly onNotification?: Send;
}

interface Pending extends RequestOptions {
  resolve(response: Json): void;
  reject(failure: NoAnswer): void;
}

export class Channel implements Receiver {
  readonly transport: HttpTransport;
  private readonly pending = new Map<unknown, Pending>();
  private lastId = 0;
  private heardAt = 0;
  private check?: Promise<boolean>;

  constructor(
    private readonly ends: Ends,
    readonly suspectFailure: () => void = () => {},
  ) {
    this.transport = new HttpTransport(new HttpConnection(ends.host));
    this.transport.start(this);
  }

  /** Gives the host's response, whether a result or an error. Rejects with a `NoAnswer` if there is none. */
  async request(request: Json, options: RequestOptions = {}): Promise<Json> {
    const { signal, headers } = options;
    signal?.throwIfAborted();
    const id = ++this.lastId;
    const cancel = () => {
      void this.send(notification(CANCELLED, { ...fieldsOf(signal?.reason), requestId: id }));
      this.fail(id, new NoAnswer('broken', 'the request was cancelled'));
    };
    signal?.addEventListener('abort', cancel);
    const timer = this.watch(id, request);
    try {
      return await new Promise((resolve, reject) => {
        this.pending.set(id, { ...options, resolve, reject });
        void this.transport.send({ jsonrpc: '2.0', ...request, id }, headers);
      });
    } finally {
      clearInterval(timer);
      signal?.removeEventListener('abort', cancel);
    }
  }

  /** Sends a notification or an answer. */
  send(message: Json): Promise<void> {
    return this.transport.send(message);
  }

  receive(message: Json, origin?: number): void {
    const { id, method, params } = message;
    const { host, questions, toClient } = this.ends;
    host.hasAnswered = true;
    this.heardAt = Date.now();
    if (method === undefined) this.take(id)?.resolve(message);
    else if (id !== undefined) questions.ask(message, this, origin);
    else if (method === CANCELLED)
      questions.withdraw((one) => one.asker === this && one.id === fieldsOf(params).requestId, params);
    else (this.pending.get(origin)?.onNotification ?? toClient)(message);
  }

  fail(id: number, failure: NoAnswer): void {
    this.transport.abandon(id);
    this.ends.questions.withdraw(({ asker, origin }) => asker === this && origin === id);
    this.take(id)?.reject(failure);
  }

  // Only a child process ends or has output.
  end(): void {}
  output(): void {}

  /** Ends the session. A request that is under way still gets its answer. */
  close(): Promise<void> {
    this.ends.questions.withdraw(({ asker }) => asker === this);
    return this.transport.close();
  }

  private take(id: unknown): Pending | undefined {
    const pending = this.pending.get(id);
    this.pending.delete(id);
    return pending;
  }

  /** A call may take any time, for as long as the host answers a ping. */
  private watch(id: number, request: Json): NodeJS.Timeout | undefined {
    const silent = `it has not answered for ${SILENCE_MS / 1000} s`;
    if (PROMPT_METHODS.includes(request.method))
      return setInterval(() => this.fail(id, new NoAnswer('unreachable', silent)), SILENCE_MS);
    const since = Date.now();
    const timer = setInterval(async () => {
      // A subscription that has begun is opened again if it breaks, and is not worth a ping.
      if (request.method === LISTEN && this.heardAt >= since) return clearInterval(timer);
      if (!(await this.isAnswering(request)) && Date.now() - Math.max(since, this.heardAt) >= SILENCE_MS)
        this.fail(id, new NoAnswer('broken', silent));
    }, CHECK_MS);
    return timer;
  }

  private isAnswering(request: Json): Promise<boolean> {
    this.check ??= this.request(
      isModern(request) ? requestLike(request, 'server/discover') : { method: 'ping' },
    )
      .then(
        () => true,
        (error) => error instanceof NoAnswer && error.details.status !== undefined,
      )
      .finally(() => {
        this.check = undefined;
      });
    return this.check;
  }
}
