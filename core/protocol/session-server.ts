import { type JSONRPCRequest, type Result, Server, type ServerContext } from '@modelcontextprotocol/server';
import type { OpenCalls } from '../pipeline/open-calls.js';

type Handler = (request: JSONRPCRequest, ctx: ServerContext) => Promise<Result>;

/** The SDK puts a 2025 call's questions itself, and ends the call without a word to the handler if one fails. */
export class SessionServer extends Server {
  openCalls: OpenCalls | undefined;

  protected override _wrapHandler(method: string, handler: Handler): Handler {
    const wrapped = super._wrapHandler(method, handler);
    return (request, ctx) =>
      wrapped(request, ctx).finally(() => this.openCalls?.endRequest(ctx.mcpReq.signal));
  }
}
