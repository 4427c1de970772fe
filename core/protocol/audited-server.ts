import { type JSONRPCRequest, type Result, Server, type ServerContext } from '@modelcontextprotocol/server';
import { CALLS } from '../pipeline/screen.js';

export type Handler = (request: JSONRPCRequest, ctx: ServerContext) => Promise<Result>;

const reached = new WeakSet<AbortSignal>();

/** Notes that a call has passed the SDK's checks. From there on, the pipeline writes its audit line. */
export function noteReached({ mcpReq }: ServerContext): void {
  reached.add(mcpReq.signal);
}

/** The SDK refuses a malformed call without a word to the handler. */
export class AuditedServer extends Server {
  onMalformed: ((method: string, ctx: ServerContext) => void) | undefined;

  protected override _wrapHandler(method: string, handler: Handler): Handler {
    const wrapped = super._wrapHandler(method, handler);
    if (!CALLS.has(method)) return wrapped;
    return async (request, ctx) => {
      try {
        return await wrapped(request, ctx);
      } catch (error) {
        if (!reached.has(ctx.mcpReq.signal)) this.onMalformed?.(method, ctx);
        throw error;
      }
    };
  }
}
