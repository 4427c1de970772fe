import {
  createMcpHandler,
  type JSONRPCErrorResponse,
  type McpHttpHandler,
  type RequestId,
  type Server,
} from '@modelcontextprotocol/server';
import type { Sender } from '../../model/invocation.js';
import { Failure } from '../../model/outcome.js';
import { type Client, senders } from '../../protocol/connection.js';
import { enterLane } from '../../protocol/lane/index.js';
import { headersRepeat } from '../../protocol/lane/plain.js';
import { checkParamHeaders } from '../../protocol/param-headers.js';
import { createConnection } from '../../protocol/server.js';
import { cutOff, idOf, serialize } from '../message.js';
import { ownerOf } from '../room.js';
import { acceptedForms } from './body.js';
import type { Commons } from './commons.js';
import { Exchange } from './exchange.js';
import type { HttpSender } from './outbox.js';
import { Subscriptions } from './subscriptions.js';

interface Call {
  readonly id: RequestId;
  readonly body: unknown;
  readonly sender: Sender;
  readonly exchange: Exchange;
  server?: Server;
  onLane?: { abort(): void };
  /** As it was before the SDK wrote it out, which turns long numbers into strings. */
  errorData?: unknown;
  /** Ends it, as its client has gone or the host is shutting down. */
  cut(): void;
}

/** Revision 2026-07-28, on the fast lane or through the SDK's handler, which makes the spec's header checks. */
export class ModernRoute {
  private readonly handler: McpHttpHandler;
  private readonly subscriptions: Subscriptions;
  private readonly calls = new WeakMap<Request, Call>();
  private readonly onLane = new Set<Call>();

  constructor(private readonly commons: Commons) {
    this.subscriptions = new Subscriptions(commons, (response, sender, started) =>
      this.refusal(response, sender, started),
    );
    this.handler = createMcpHandler(({ requestInfo }) => this.serverFor(requestInfo as Request), {
      legacy: 'reject',
    });
  }

  async post(request: Request, body: unknown, sender: HttpSender): Promise<Response | Failure> {
    const mismatch = checkParamHeaders(this.commons.runtime.current.snapshot, body, request.headers);
    if (mismatch) return mismatch;
    const id = idOf(body);
    if (id === undefined) {
      const started = performance.now();
      senders.set(request, sender);
      const response = await this.handler.fetch(request, { parsedBody: body });
      return response.ok ? response : this.refusal(response, sender, started);
    }
    if (request.headers.get('mcp-method') === 'subscriptions/listen')
      return this.subscriptions.open(request, body, sender);
    const release = this.commons.intake.take(ownerOf(sender), body);
    if (release instanceof Failure) return release;
    const exchange = new Exchange({
      requests: 1,
      isBatch: false,
      accepts: acceptedForms(request),
      outlet: this.commons.outboxes.outletFor(request, sender),
      onLost: () => call.cut(),
      onSettled: release,
    });
    const call: Call = {
      id,
      body,
      sender,
      exchange,
      cut() {
        call.onLane?.abort();
        if (call.server) void call.server.close();
        else if (!exchange.isSettled) exchange.settle(cutOff(id));
      },
    };
    if (headersRepeat(request.headers, body)) this.serveOnLane(request, call);
    else this.serveBySdk(request, call);
    return await exchange.response;
  }

  async close(): Promise<void> {
    for (const call of this.onLane) call.cut();
    await Promise.all([this.subscriptions.close(), this.handler.close()]);
  }

  private serveOnLane(request: Request, call: Call): void {
    const { runtime, work } = this.commons;
    const client: Client = { runtime, info: runtime.current.info, era: 'modern', sessionId: undefined };
    call.onLane = enterLane(client, call.body, call.sender, {
      answer: (response) => call.exchange.settle(response),
      toSdk: () => this.serveBySdk(request, call),
      onEnd: () => {
        this.onLane.delete(call);
        request.signal.removeEventListener('abort', call.cut);
        work.end();
      },
    });
    if (!call.onLane) return;
    work.begin();
    this.onLane.add(call);
    if (request.signal.aborted) call.cut();
    else request.signal.addEventListener('abort', call.cut);
  }

  private serveBySdk(request: Request, call: Call): void {
    const { id, body, sender, exchange } = call;
    const { work } = this.commons;
    const started = performance.now();
    const conclude = async (response: Response) => {
      if (exchange.isSettled) return;
      // 499 is the SDK's word for an exchange that was closed. If the client is there to hear it, the host is
      // shutting down. It is told with a 200, since a proxy might retry a 503.
      if (response.status === 499) return exchange.settle(cutOff(id));
      const answer = await this.errorIn(response, sender, started);
      if (call.errorData !== undefined) answer.error.data = call.errorData;
      exchange.settle(answer, response.status);
    };
    senders.set(request, sender);
    this.calls.set(request, call);
    work.begin();
    this.handler
      .fetch(request, { parsedBody: body })
      .then(conclude)
      .catch(() => exchange.isSettled || exchange.settle(cutOff(id)))
      .finally(() => work.end());
  }

  private serverFor(request: Request): Server {
    const call = this.calls.get(request);
    const { server } = createConnection(this.commons.runtime, {
      era: 'modern',
      lifetime: 'request',
      sender: senders.get(request),
      // By now the SDK has checked that this header, if it is there, names the body's method.
      method: request.headers.get('mcp-method') ?? undefined,
    });
    if (call) {
      call.server = server;
      divert(server, call);
    }
    return server;
  }

  private async refusal(response: Response, sender: Sender, started: number): Promise<Response> {
    const error = serialize(await this.errorIn(response, sender, started));
    return new Response(error, { status: response.status, headers: { 'content-type': 'application/json' } });
  }

  private async errorIn(response: Response, sender: Sender, started: number): Promise<JSONRPCErrorResponse> {
    const { status } = response;
    if (status >= 400 && !sender.isAudited) {
      const outcome = status >= 500 ? 'internal_error' : 'invalid_request';
      const reason =
        status >= 500 ? 'The SDK failed to serve the request.' : 'The request broke the protocol.';
      const { caller, address } = sender;
      this.commons.runtime.audit.record({ caller, address, outcome, reason, started });
    }
    const message = (await response.json()) as JSONRPCErrorResponse;
    return { ...message, id: idOf({ id: message.id }) };
  }
}

/**
 * Sends a server's notices and its result through `exchange`. The SDK's transport would buffer them without end,
 * and keeps no quiet call alive. Errors still go through it, since it knows the HTTP status of each.
 */
function divert(server: Server, call: Call): void {
  const { exchange } = call;
  const connect = server.connect.bind(server);
  server.connect = (transport) => {
    const send = transport.send.bind(transport);
    transport.send = async (message, options) => {
      if ('method' in message)
        return options?.relatedRequestId === undefined ? undefined : exchange.interject(message);
      if ('error' in message) {
        call.errorData = message.error.data;
        return send(message);
      }
      if (!exchange.isSettled) exchange.settle(message);
      // The SDK's own response, which nobody reads, is what tells it that the request is over.
      return send({ ...message, result: {} });
    };
    return connect(transport);
  };
}
