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
import { serveListen } from './listen.js';

/** The SDK's status for a request whose `Server` was closed before it answered. */
const CLOSED = 499;

/** One POST, with what the SDK has made of it so far. */
interface Post {
  readonly sender: HttpSender;
  readonly body: unknown;
  /** Only for a request, since a notification gets no answer. */
  exchange?: Exchange;
  server?: SdkServer;
  /** An error's `data` before the SDK wrote it out, which turns long numbers into strings. */
  errorData?: unknown;
}

/** Serves a request on the fast lane or through the SDK's handler, which makes the spec's header checks. */
export class ModernRoute {
  private readonly handler = createMcpHandler(({ requestInfo }) => this.serverFor(requestInfo as Request), {
    legacy: 'reject',
  });
  /** The `Request` is all that the SDK passes to `serverFor`. */
  private readonly posts = new WeakMap<Request, Post>();

  constructor(private readonly context: HttpContext) {}

  async post(sender: HttpSender, body: unknown): Promise<Response | Failure> {
    const answer = await this.route(sender, body);
    if (answer instanceof Failure || answer.ok || sender.isAudited) return answer;
    // The SDK has refused it. As a `Failure`, it gets its audit line from the router.
    const { status } = answer;
    const reason = status >= 500 ? 'The SDK failed to serve the request.' : 'The request broke the protocol.';
    const details = { status, body: await errorIn(answer) };
    return new Failure(status >= 500 ? 'internal_error' : 'invalid_request', reason, details);
  }

  close(): Promise<void> {
    return this.handler.close();
  }

  private route(sender: HttpSender, body: unknown): Promise<Response | Failure> | Failure {
    const { headers } = sender.request;
    const mismatch = checkParamHeaders(
      this.context.runtime.current.snapshotFor(sender).selectedFor(sender.caller),
      body,
      headers,
    );
    if (mismatch) return mismatch;
    const id = idOf(body);
    if (id === undefined) return this.fetch({ sender, body });
    if (headers.get('mcp-method') === 'subscriptions/listen')
      return serveListen(this.context, sender, body as JsonObject);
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
      if (post.server) void post.server.close();
      else exchange.settle(cutOff(id));
    };
    const onSettled = () => {
      release();
      unwatch?.();
      work.end();
    };
    work.begin();
    const exchange: Exchange = new Exchange(this.context, sender, { requests: 1, onLost: cancel, onSettled });
    const post: Post = { sender, body, exchange };
    const toSdk = () => void this.serveBySdk(post, exchange, id).catch(() => exchange.settle(cutOff(id)));
    if (headersMatchBody(sender.request.headers, body)) {
      const client = { runtime, info: runtime.current.info, era: 'modern' as const };
      laneCall = enterLane(client, body, sender, (response) => exchange.settle(response), toSdk);
    } else toSdk();
    // The SDK watches for a disconnect by itself, but only once it has the request.
    if (laneCall) unwatch = this.context.onDisconnect(sender.request, cancel);
    return exchange.response;
  }

  private async serveBySdk(post: Post, exchange: Exchange, id: RequestId): Promise<void> {
    const response = await this.fetch(post);
    if (exchange.isSettled) return;
    // If the client is still there, the host is shutting down. It is told with a 200, as a proxy might retry a 503.
    if (response.status === CLOSED) return exchange.settle(cutOff(id));
    const answer = await errorIn(response);
    if (post.errorData !== undefined) answer.error.data = post.errorData;
    exchange.settle(answer, response.status);
  }

  private fetch(post: Post): Promise<Response> {
    this.posts.set(post.sender.request, post);
    return this.handler.fetch(post.sender.request, { parsedBody: post.body });
  }

  private serverFor(request: Request): SdkServer {
    const post = this.posts.get(request) as Post;
    // By now the SDK has checked that this header, if it is there, names the body's method.
    const method = request.headers.get('mcp-method') ?? undefined;
    const { sender, exchange } = post;
    post.server = createConnection(this.context.runtime, { era: 'modern', sender, method }).server;
    if (exchange) post.server.intercept = divert(post, exchange);
    return post.server;
  }
}

/** The SDK's error, without the `null` id that MCP forbids. */
async function errorIn(response: Response): Promise<JSONRPCErrorResponse> {
  const message = (await response.json()) as JSONRPCErrorResponse;
  return { ...message, id: idOf({ id: message.id }) };
}

/**
 * Sends a server's notifications and its result through `exchange`. The SDK's transport would buffer them
 * without bound, and sends no keep-alives. Errors still go through it, since it knows the HTTP status of each.
 */
function divert(post: Post, exchange: Exchange): SdkServer['intercept'] {
  return (message, options) => {
    if ('method' in message)
      return options?.relatedRequestId === undefined ? undefined : void exchange.interject(message);
    if ('error' in message) {
      post.errorData = message.error.data;
      return message;
    }
    exchange.settle(message);
    // The SDK ends the request only once it has sent a response of its own, which nobody reads.
    return { ...message, result: {} };
  };
}
