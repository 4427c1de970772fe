import { createMcpHandler, type McpHttpHandler, type McpServerFactory } from '@modelcontextprotocol/server';
import { carry } from '../../protocol/peer.js';
import type { Runtime, Visit } from '../../protocol/runtime.js';
import { createServer } from '../../protocol/server.js';
import type { Workload } from '../../time/deadline.js';
import { cutOff, idOf, type Limits } from '../message.js';
import { EventStream } from './event-stream.js';
import { type Denial, deny } from './refusal.js';

/** Revision 2026-07-28, through the SDK's handler, which makes the spec's header checks. */
export class ModernRoute {
  private readonly handler: McpHttpHandler;

  constructor(
    runtime: Runtime,
    private readonly limits: Limits,
    private readonly work: Workload,
  ) {
    // By now the SDK has checked that this header, if it is there, names the body's method.
    const serve: McpServerFactory = ({ requestInfo }) =>
      createServer(runtime, {
        era: 'modern',
        lifetime: 'request',
        method: requestInfo?.headers.get('mcp-method') ?? undefined,
      });
    this.handler = createMcpHandler(serve, {
      legacy: 'reject',
      bus: runtime.bus,
      maxSubscriptions: limits.sessions,
    });
  }

  async post(request: Request, body: unknown, visit: Visit): Promise<Response | Denial> {
    const isListening = request.headers.get('mcp-method') === 'subscriptions/listen';
    if (isListening && visit.jsonOnly) return deny(406, 'Add text/event-stream to the Accept header.');
    this.work.begin();
    try {
      const response = await this.handler.fetch(request, { parsedBody: body, authInfo: carry(visit) });
      const { status } = response;
      // The SDK's word for an exchange that was closed. If the client is there to hear it, the host is shutting down.
      // It is told with a 200, since a proxy might retry a 503.
      if (status === 499) return Response.json(cutOff(idOf(body) ?? 0));
      if (status >= 400)
        return { status, reason: 'The request broke the protocol.', response: () => response };
      if (response.headers.get('content-type') !== 'text/event-stream') return response;
      // A call is work until its stream ends. A subscription is not: it would hold up a shutdown.
      if (!isListening) this.work.begin();
      return EventStream.bound(response, this.limits.bufferBytes, () => isListening || this.work.end());
    } finally {
      this.work.end();
    }
  }

  close(): Promise<void> {
    return this.handler.close();
  }
}
