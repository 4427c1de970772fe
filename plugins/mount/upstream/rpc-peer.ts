// JSON-RPC over one transport: matches responses to requests, and routes a server's notifications and requests to
// calls.
import { ExactNumber, type Logger, RpcError, roundNumbers } from 'flowforge-mcp';
import { fieldsOf, isJson, type Json, textIn } from '../json.js';
import { messageOf, NoAnswer } from '../no-answer.js';
import type { Receiver, Transport } from '../transports/transport.js';
import type { UpstreamSettings } from '../upstream-settings.js';
import { type ActiveCall, CallTracker } from './call-tracker.js';

export const METHOD_NOT_FOUND = -32601;
export const INTERNAL_ERROR = -32603;
const QUESTIONS = ['elicitation/create', 'sampling/createMessage', 'roots/list'];

export interface PeerEvents {
  /** A notification that is about no call. */
  onNotification(method: string, params: Json): void;
  /** The answer to a `roots/list` that belongs to no call, if there is one to give. */
  roots(): Promise<Json | undefined> | undefined;
  lost(failure: NoAnswer): void;
  suspectFailure(): void;
  /** A request was given up on. If its caller did that, it had `leftMs` of its time limit left. */
  unanswered?(leftMs: number): void;
  output?(text: string): void;
}

export interface RequestOptions {
  /** The call that the request is made for. Without one, it is the host's own. */
  readonly call?: ActiveCall;
  readonly headers?: Record<string, string>;
  /** Cancels a request of the host's own. */
  readonly signal?: AbortSignal;
  /** For `subscriptions/listen`: called when the server acknowledges it. */
  readonly onAcknowledged?: () => void;
}

interface PendingRequest extends Pick<RequestOptions, 'call' | 'onAcknowledged'> {
  readonly since: number;
  resolve(result: Json): void;
  reject(error: unknown): void;
}

/** An upstream's error, to pass on as it is. */
export function rpcErrorOf({ code, message, data }: Json): RpcError {
  return new RpcError(
    Number.isSafeInteger(code) ? Number(code) : INTERNAL_ERROR,
    textIn(message) ?? '',
    data,
  );
}

/**
 * The SDK's client is not used: it refuses a whole list over one bad entry, drops fields that it does not know, and
 * cannot say which call raised a question.
 */
export class RpcPeer implements Receiver {
  private readonly pending = new Map<number, PendingRequest>();
  readonly callTracker = new CallTracker();
  /** How many messages have come. */
  received = 0;
  private lastId = 0;
  private ended?: NoAnswer;
  private onIdle?: () => void;

  constructor(
    readonly transport: Transport,
    private readonly upstream: UpstreamSettings,
    private readonly log: Logger,
    private readonly events: PeerEvents,
  ) {}

  /** Rejects with the upstream's `RpcError`, or with a `NoAnswer`. */
  request(
    method: string,
    params: Json,
    { call, headers, signal, onAcknowledged }: RequestOptions = {},
  ): Promise<Json> {
    return new Promise((resolve, reject) => {
      if (this.ended) throw new NoAnswer('unreachable', this.ended.message, this.ended.details);
      const id = ++this.lastId;
      this.pending.set(id, { resolve, reject, call, onAcknowledged, since: Date.now() });
      signal?.addEventListener('abort', () => this.cancel(id, `it did not answer ${method} in time`));
      if (call) {
        this.callTracker.add(call);
        call.onCancel = () => this.cancel(id, 'the call was cancelled');
      }
      // Progress renews the call's deadline, so it is wanted even if the client has not asked for it.
      const sent = call ? { ...params, _meta: { ...fieldsOf(params._meta), progressToken: id } } : params;
      void this.transport.send({ jsonrpc: '2.0', id, method, params: sent }, headers);
    });
  }

  async notify(method: string, params?: Json): Promise<void> {
    await this.transport.send({ jsonrpc: '2.0', method, params });
  }

  receive(message: Json, origin?: number): void {
    const { id, method } = message;
    this.received++;
    try {
      if (typeof method !== 'string') this.handleResponse(message);
      else if (id === undefined) this.handleNotification(method, fieldsOf(message.params), origin);
      else void this.handleRequest(message, origin);
    } catch (err) {
      // For example a notification that nests too deep to serialize. It must not crash the host.
      const cause = this.upstream.secrets.mask(messageOf(err));
      this.log.debug({ cause }, 'a message from the server was dropped');
    }
  }

  output(text: string): void {
    this.events.output?.(text);
  }

  fail(id: number, failure: NoAnswer): void {
    const pending = this.take(id);
    if (!pending) return;
    this.transport.abandon?.(id);
    if (failure.kind === 'unreachable' || failure.kind === 'stale') this.events.lost(failure);
    else this.events.suspectFailure();
    pending.reject(failure);
  }

  end(failure: NoAnswer): void {
    if (this.ended) return;
    this.ended = failure;
    this.events.lost(failure);
    for (const id of [...this.pending.keys()]) {
      this.transport.abandon?.(id);
      this.take(id)?.reject(failure);
    }
  }

  suspectFailure(): void {
    this.events.suspectFailure();
  }

  /** Closes a connection that was lost. On Streamable HTTP each call has its own stream, so the session lasts until the last one ends. */
  async retire(failure: NoAnswer): Promise<void> {
    if (this.transport.kind !== 'http') this.end(new NoAnswer('broken', failure.message, failure.details));
    if (this.callTracker.calls.size > 0) {
      await new Promise<void>((resolve) => {
        this.onIdle = resolve;
      });
    }
    await this.transport.close();
  }

  private handleResponse({ id, result, error }: Json): void {
    const pending = this.take(Number(id));
    if (isJson(error)) pending?.reject(rpcErrorOf(error));
    // A call's result keeps its exact numbers. A result that the host reads itself, such as a schema, needs plain
    // numbers.
    else if (isJson(result)) pending?.resolve(pending.call ? result : roundNumbers(result));
    else pending?.reject(new NoAnswer('broken', 'it answered with neither a result nor an error'));
  }

  private take(id: number): PendingRequest | undefined {
    const pending = this.pending.get(id);
    this.pending.delete(id);
    if (pending?.call) this.callTracker.calls.delete(pending.call);
    if (this.callTracker.calls.size === 0) this.onIdle?.();
    return pending;
  }

  private cancel(id: number, reason: string): void {
    const pending = this.take(id);
    if (!pending) return;
    void this.notify('notifications/cancelled', { requestId: id });
    this.transport.abandon?.(id);
    pending.reject(new NoAnswer('broken', reason));
    this.events.unanswered?.(pending.call ? pending.since + this.upstream.callMs - Date.now() : 0);
  }

  private callFor(origin: number | undefined): ActiveCall | undefined {
    return origin === undefined ? this.callTracker.soleOwner() : this.pending.get(origin)?.call;
  }

  private handleNotification(method: string, params: Json, origin?: number): void {
    if (method === 'notifications/progress') {
      this.pending.get(Number(params.progressToken))?.call?.progress(roundNumbers(params));
    } else if (method === 'notifications/message') {
      const call = this.callFor(origin);
      if (call) call.log(params);
      else if (typeof params.data === 'string' && this.log.isLevelEnabled('debug'))
        this.log.debug(
          { line: this.upstream.secrets.mask(params.data) },
          'the server logged outside a known call',
        );
    } else if (method === 'notifications/cancelled') {
      for (const call of this.callTracker.calls) call.withdraw(params.requestId);
    } else if (method === 'notifications/subscriptions/acknowledged') {
      const id = origin ?? Number(fieldsOf(params._meta)['io.modelcontextprotocol/subscriptionId']);
      this.pending.get(id)?.onAcknowledged?.();
    } else this.events.onNotification(method, params);
  }

  private async handleRequest({ id, method, params }: Json, origin?: number): Promise<void> {
    const outcome = await this.resultFor({ method, params }, id, origin).then(
      (result) => ({ result }),
      (error) => ({ error: { code: Object(error).code ?? INTERNAL_ERROR, message: messageOf(error) } }),
    );
    // An id of any other type may be too deep to write out again.
    if (typeof id === 'string' || typeof id === 'number' || id instanceof ExactNumber)
      await this.transport.send({ jsonrpc: '2.0', id, ...outcome });
  }

  private async resultFor(question: Json, id: unknown, origin?: number): Promise<Json> {
    const method = String(question.method);
    if (method === 'ping') return {};
    if (!QUESTIONS.includes(method)) throw new RpcError(METHOD_NOT_FOUND, 'Method not found');
    const call = this.callFor(origin);
    if (call) return call.relay(question, id);
    const roots = method === 'roots/list' && (await this.events.roots());
    if (roots) return roots;
    // Many servers ask for roots when they start, which deserves no warning.
    const isRoutine = method === 'roots/list' && this.callTracker.calls.size === 0;
    this.log[isRoutine ? 'debug' : 'warn'](
      { method },
      `${this.upstream.name} asked a question that cannot be traced to one caller, so it was declined. ` +
        'With "perCaller: true", each caller gets a connection of its own.',
    );
    if (method === 'elicitation/create') return { action: 'decline' };
    throw new RpcError(INTERNAL_ERROR, 'Declined: the gateway cannot tell which caller this request is for.');
  }
}
