// The client side of the Streamable HTTP transport.
import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type HttpResponse, NetworkError } from 'flowforge-mcp';
import { fieldsOf, type Json, textIn } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import { DAY_MS } from '../options.js';
import { encodeHeader } from '../param-headers.js';
import { EventStream, isEventStream } from './event-stream.js';
import { ErrorAnswer, type HttpConnection } from './http-connection.js';
import { MessageBuffer, readMessages, UnreadableMessage } from './messages.js';
import type { Receiver, Transport } from './transport.js';

const END_SESSION_MS = 1000;
/** How long a stream may stay open after its response. If the server ends it in time, its socket can be reused. */
const LINGER_MS = 1000;
const MIN_DELAY_MS = 50;
const FIRST_DELAY_MS = 500;
const MAX_DELAY_MS = 30_000;
const MAX_FAILED_RESUMES = 2;
/** The statuses below 500 after which opening a stream is retried. */
const RETRYABLE_STATUSES = [408, 409, 429];
const NOT_MCP = 'it sent a message that is not valid MCP';

/**
 * The SDK's transport is not used: it rounds long numbers, accepts a message of any size, and does not say on which
 * stream a message came. Only the stream shows which call a server's question belongs to.
 */
export class HttpTransport implements Transport {
  readonly kind = 'http';
  private receiver!: Receiver;
  private readonly requests = new Map<number, AbortController>();
  /** Aborted on close. Stops the session's stream, notifications and replies; each request has its own signal. */
  private readonly lifetime = new AbortController();

  constructor(private readonly connection: HttpConnection) {
    setMaxListeners(0, this.lifetime.signal);
  }

  start(receiver: Receiver): void {
    this.receiver = receiver;
  }

  setRevision(revision: string): void {
    this.connection.headers['mcp-protocol-version'] = revision;
  }

  async send(message: Json, headers?: Record<string, string>): Promise<void> {
    if (message.method && typeof message.id === 'number') return this.request(message.id, message, headers);
    // In 2026 a request is cancelled by closing its stream, and nothing else is sent.
    if (!this.connection.headers['mcp-protocol-version']) return;
    await this.connection.deliver(message, this.lifetime.signal).catch(() => this.suspectFailure());
    if (message.method === 'notifications/initialized') void this.listen();
  }

  abandon(id: number): void {
    this.requests.get(id)?.abort();
  }

  async close(): Promise<void> {
    const { connection } = this;
    if (connection.hasSession) {
      const ended = connection.endSession(AbortSignal.timeout(END_SESSION_MS)).catch(() => {});
      await Promise.race([ended, sleep(END_SESSION_MS, undefined, { ref: false })]);
    }
    this.lifetime.abort();
  }

  private async request(id: number, request: Json, given?: Record<string, string>): Promise<void> {
    const { connection, receiver } = this;
    const stop = new AbortController();
    this.requests.set(id, stop);
    try {
      const response = await connection.post(request, stop.signal, { ...given, ...routingHeaders(request) });
      const session = request.method === 'initialize' && response.headers.get('mcp-session-id');
      if (session) {
        connection.headers['mcp-session-id'] = session;
        connection.hasSession = true;
      }
      // After a 202, the answer may come on the session's own stream.
      if (response.status === 202) await connection.drain(response);
      else if (isEventStream(response)) await this.readStream(id, response, stop);
      else await this.readJson(id, response);
    } catch (error) {
      if (error instanceof ErrorAnswer) receiver.receive({ id, error: error.error }, id);
      else receiver.fail(id, connection.remote.explain(error));
    } finally {
      this.requests.delete(id);
    }
  }

  private async readJson(id: number, response: HttpResponse): Promise<void> {
    const { upstream } = this.connection.remote;
    const body = new MessageBuffer(upstream, (reason) => response.discard(reason));
    try {
      for await (const chunk of response.chunks(body.download)) body.add(chunk);
      const messages = readMessages(body.take(), upstream, response.headers.get('content-type') ?? '') ?? [];
      for (const message of messages) this.receiver.receive(message, id);
      if (!messages.some((message) => answers(message, id))) throw new NoAnswer('broken', NOT_MCP);
    } finally {
      body.clear();
    }
  }

  /**
   * Reads a response stream, resuming it if it breaks. The server has the request, so any failure means that it may
   * have run.
   */
  private async readStream(id: number, first: HttpResponse, stop: AbortController): Promise<void> {
    let linger: NodeJS.Timeout | undefined;
    const stream = new EventStream(this.connection.remote.upstream, {
      message: (message) => {
        if (answers(message, id)) linger ??= setTimeout(() => stop.abort(), LINGER_MS).unref();
        this.receiver.receive(message, id);
      },
    });
    let response: HttpResponse | undefined = first;
    for (let failures = 0; failures < MAX_FAILED_RESUMES; failures = response ? 0 : failures + 1) {
      if (response) await stream.read(response).catch(ignoreDisconnect);
      if (linger) return clearTimeout(linger);
      if (!stream.lastEventId) break;
      await pause(stream, failures, stop.signal);
      response = await this.connection.listen(stop.signal, stream.lastEventId).catch(() => undefined);
      if (response && !isEventStream(response)) response = void response.discard();
    }
    throw new NoAnswer(
      'broken',
      stream.hadInvalidData ? NOT_MCP : 'the connection closed before it answered',
    );
  }

  /** Holds a 2025 session's own stream open, if the server has one. */
  private async listen(): Promise<void> {
    const { signal } = this.lifetime;
    const stream = new EventStream(this.connection.remote.upstream, {
      message: (message) => this.receiver.receive(message),
      unreadable: (failure) => failure.id !== undefined && this.receiver.fail(failure.id, failure),
    });
    for (let failures = 0; !signal.aborted; ) {
      try {
        const response = await this.connection.listen(signal, stream.lastEventId);
        if (!isEventStream(response)) return response.discard();
        failures = 0;
        await stream.read(response);
      } catch (error) {
        const { status = 500 } = error instanceof NoAnswer ? error.details : {};
        if (status !== 405) this.suspectFailure();
        if (status < 500 && !RETRYABLE_STATUSES.includes(status)) {
          // The server may have refused only the Last-Event-ID, so try once without it.
          if (!stream.lastEventId) return;
          stream.lastEventId = undefined;
        }
      }
      await pause(stream, failures++, signal, false).catch(() => {});
    }
  }

  private suspectFailure(): void {
    if (!this.lifetime.signal.aborted) this.receiver.suspectFailure();
  }
}

function answers(message: Json, id: number): boolean {
  return message.method === undefined && Number(message.id) === id;
}

/** A broken stream is resumed. One whose message the host refused is not, as the same message would come again. */
function ignoreDisconnect(error: unknown): void {
  const isRefused = error instanceof NetworkError && error.wasDropped;
  if (isRefused || error instanceof UnreadableMessage) throw error;
}

function pause({ retryMs }: EventStream, failures: number, signal: AbortSignal, ref = true): Promise<void> {
  const asked = Math.min(Math.max(retryMs ?? FIRST_DELAY_MS, MIN_DELAY_MS), DAY_MS);
  return sleep(Math.max(asked, Math.min(asked * 2 ** failures, MAX_DELAY_MS)), undefined, {
    signal,
    ref,
  });
}

/** A 2026 request repeats its revision, method and subject in headers, for gateways to route by. */
function routingHeaders({ method, params }: Json): Record<string, string> {
  const { _meta, name, uri, taskId } = fieldsOf(params);
  const revision = textIn(fieldsOf(_meta)['io.modelcontextprotocol/protocolVersion']);
  if (!revision) return {};
  const subject = textIn(name ?? uri ?? taskId);
  return {
    'mcp-protocol-version': revision,
    'mcp-method': String(method),
    ...(subject !== undefined && { 'mcp-name': encodeHeader(subject) }),
  };
}
