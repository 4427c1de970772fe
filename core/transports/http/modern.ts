import { createMcpHandler, type McpHttpHandler, type McpServerFactory } from '@modelcontextprotocol/server';
import type { Sender } from '../../model/invocation.js';
import type { JsonObject } from '../../model/json.js';
import type { Failure } from '../../model/outcome.js';
import { senders } from '../../protocol/connection.js';
import { announceListen } from '../../protocol/listens.js';
import { checkParamHeaders } from '../../protocol/param-headers.js';
import type { Runtime } from '../../protocol/runtime.js';
import { createServer } from '../../protocol/server.js';
import type { Workload } from '../../time/deadline.js';
import { cutOff, idOf, type Limits } from '../message.js';
import { EventStream } from './event-stream.js';
import { refuse } from './refusal.js';

/** Revision 2026-07-28, through the SDK's handler, which makes the spec's header checks. */
export class ModernRoute {
  private readonly handler: McpHttpHandler;

  constructor(
    private readonly runtime: Runtime,
    private readonly limits: Limits,
    private readonly work: Workload,
  ) {
    // By now the SDK has checked that this header, if it is there, names the body's method.
    const serve: McpServerFactory = ({ requestInfo }) =>
      createServer(runtime, {
        era: 'modern',
        lifetime: 'request',
        sender: requestInfo && senders.get(requestInfo),
        method: requestInfo?.headers.get('mcp-method') ?? undefined,
      });
    this.handler = createMcpHandler(serve, {
      legacy: 'reject',
      bus: runtime.bus,
      maxSubscriptions: limits.sessions,
    });
  }

  async post(request: Request, body: unknown, sender: Sender): Promise<Response | Failure> {
    const isListening = request.headers.get('mcp-method') === 'subscriptions/listen';
    if (isListening && sender.jsonOnly) return refuse(406, 'Add text/event-stream to the Accept header.');
    const mismatch = checkParamHeaders(this.runtime.current.snapshot, body, request.headers);
    if (mismatch) return mismatch;
    const started = performance.now();
    senders.set(request, sender);
    this.work.begin();
    try {
      const response = await this.handler.fetch(request, { parsedBody: body });
      const { status } = response;
      // The SDK's word for an exchange that was closed. If the client is there to hear it, the host is shutting down.
      // It is told with a 200, since a proxy might retry a 503.
      if (status === 499) return Response.json(cutOff(idOf(body) ?? 0));
      if (status >= 400 && !sender.isAudited) {
        const outcome = status >= 500 ? 'internal_error' : 'invalid_request';
        const reason =
          status >= 500 ? 'The SDK failed to serve the request.' : 'The request broke the protocol.';
        this.runtime.audit.record({ caller: sender.caller, outcome, reason, started });
      }
      if (response.headers.get('content-type') !== 'text/event-stream') return response;
      // A call is work until its stream ends. A subscription is not: it would hold up a shutdown.
      if (!isListening) this.work.begin();
      const onEnd = isListening
        ? announceListen(this.runtime, sender, (body as JsonObject).params)
        : () => this.work.end();
      return EventStream.bound(response, this.limits.bufferBytes, onEnd);
    } finally {
      this.work.end();
    }
  }

  close(): Promise<void> {
    return this.handler.close();
  }
}
