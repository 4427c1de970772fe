// The route for clients of 2026-07-28, which have no sessions.
import { createMcpHandler, type JSONRPCErrorResponse, type RequestId } from '@modelcontextprotocol/server';
import type { JsonObject } from '../../model/json.js';
import { Failure } from '../../model/outcome.js';
import { enterLane } from '../../protocol/lane/index.js';
import { headersMatchBody } from '../../protocol/lane/plain.js';
import { cutOff, idOf } from '../../protocol/messages.js';
import { checkParamHeaders } from '../../protocol/param-headers.js';
import type { SdkServer } from '../../protocol/sdk-server.js';
import { createConnection } from '../../protocol/server.js';
import { type HttpContext, type HttpSender, ownerOf } from './context.js';
import { Exchange } from './exchange.js';
import { ListenStreams } from './listen.js';

/** The SDK's status for a request whose `Server` was closed before it answered. */
const CLOSED = 499;

/** A request that has no answer yet. */
interface Call {
  readonly id: RequestId;
  readonly body: unknown;
  readonly sender: HttpSender;
  readonly exchange: Exchange;
  server?: SdkServer;
  /** An error's `data` before the SDK wrote it out, which turns long numbers into strings. */
  errorData?: unknown;
}

/** Serves a request on the fast lane or through the SDK's handler, which makes the spec's header checks. */
export class ModernRoute {
  private readonly handler = createMcpHandler(({ requestInfo }) => this.serverFor(requestInfo as Request), {
    legacy: 'reject',
  });
  private readonly listens: ListenStreams;
  /** What `serverFor` needs, by the `Request`, which is all that the SDK passes to it. */
  private readonly arrivals = new WeakMap<Request, { sender: HttpSender; call?: Call }>();

  constructor(private readonly context: HttpContext) {
    this.listens = new ListenStreams(context);
  }

  async post(sender: HttpSender, body: unknown): Promise<Response | Failure> {
    const answer = await this.route(sender, body);
    if (answer instanceof Failure || answer.ok || sender.isAudited) return answer;
    // The SDK has refused it. As a `Failure`, it gets its audit line from the router.
    const reason =
      answer.status >= 500 ? 'The SDK failed to serve the request.' : 'The request broke the protocol.';
    return new Failure(answer.status >= 500 ? 'internal_error' : 'invalid_request', reason, {
      status: answer.status,
      body: (await errorIn(answer)) as JsonObject,
    });
  }

  close(): Promise<void> {
    return this.handler.close();
  }

  private route(sender: HttpSender, body: unknown): Promise<Response | Failure> | Failure {
    const { headers } = sender.request;
    const mismatch = checkParamHeaders(this.context.runtime.current.snapshot, body, headers);
    if (mismatch) return mismatch;
    const id = idOf(body);
    if (id === undefined) return this.fetch(sender, body);
    if (headers.get('mcp-method') === 'subscriptions/listen')
      return this.listens.open(sender, body as JsonObject);
    return this.serve(sender, body, id);
  }

  private serve(sender: HttpSender, body: unknown, id: RequestId): Promise<Response> | Failure {
    const { runtime, running, work } = this.context;
    const release = running.reserve(body, ownerOf(sender));
    if (release instanceof Failure) return release;
    let laneCall: { abort(): void } | undefined;
    let unwatch: (() => void) | undefined;
    const cancel = () => {
      laneCall?.abort();
      if (call.server) void call.server.close();
      else exchange.settle(cutOff(id));
    };
    const onSettled = () => {
      release();
      unwatch?.();
      work.end();
    };
    work.begin();
    const exchange: Exchange = new Exchange(this.context, sender, { requests: 1, onLost: cancel, onSettled });
    const call: Call = { id, body, sender, exchange };
    const toSdk = () => void this.serveBySdk(call).catch(() => exchange.settle(cutOff(id)));
    if (headersMatchBody(sender.request.headers, body)) {
      const client = { runtime, info: runtime.current.info, era: 'modern' as const };
      laneCall = enterLane(client, body, sender, (response) => exchange.settle(response), toSdk);
    } else toSdk();
    // The SDK watches for a disconnect by itself, but only once it has the request.
    if (laneCall) unwatch = this.context.onDisconnect(sender.request, cancel);
    return exchange.response;
  }

  private async serveBySdk(call: Call): Promise<void> {
    const { id, body, sender, exchange } = call;
    const response = await this.fetch(sender, body, call);
    if (exchange.isSettled) return;
    // If the client is still there, the host is shutting down. It is told with a 200, as a proxy might retry a 503.
    if (response.status === CLOSED) return exchange.settle(cutOff(id));
    const answer = await errorIn(response);
    if (call.errorData !== undefined) answer.error.data = call.errorData;
    exchange.settle(answer, response.status);
  }

  private fetch(sender: HttpSender, body: unknown, call?: Call): Promise<Response> {
    this.arrivals.set(sender.request, { sender, call });
    return this.handler.fetch(sender.request, { parsedBody: body });
  }

  private serverFor(request: Request): SdkServer {
    const { sender, call } = this.arrivals.get(request) as { sender: HttpSender; call?: Call };
    // By now the SDK has checked that this header, if it is there, names the body's method.
    const method = request.headers.get('mcp-method') ?? undefined;
    const { server } = createConnection(this.context.runtime, { era: 'modern', sender, method });
    if (call) divert(server, call);
    return server;
  }
}

/** The SDK's error, without the `null` id that MCP forbids. */
async function errorIn(response: Response): Promise<JSONRPCErrorResponse> {
  const message = (await response.json()) as JSONRPCErrorResponse;
  return { ...message, id: idOf({ id: message.id }) };
}

/**
 * Sends a server's notifications and its result through the call's `Exchange`. The SDK's transport would buffer them
 * without bound, and sends no keep-alives. Errors still go through it, since it knows the HTTP status of each.
 */
function divert(server: SdkServer, call: Call): void {
  call.server = server;
  server.intercept = (message, options) => {
    if ('method' in message)
      return options?.relatedRequestId === undefined ? undefined : void call.exchange.interject(message);
    if ('error' in message) {
      call.errorData = message.error.data;
      return message;
    }
    call.exchange.settle(message);
    // The SDK ends the request only once it has sent a response of its own, which nobody reads.
    return { ...message, result: {} };
  };
}
