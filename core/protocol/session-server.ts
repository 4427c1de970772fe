import type { ServerContext } from '@modelcontextprotocol/server';
import type { Handler } from './audited-server.js';
import { LegacyServer } from './legacy-server.js';

/** The SDK puts a 2025 call's questions itself, and ends the call without a word to the handler if one fails. */
export class SessionServer extends LegacyServer {
  private readonly endings = new WeakMap<AbortSignal, () => void>();

  /** Calls `listener` once the request is answered, in whatever way. A later listener replaces this one. */
  onAnswered({ mcpReq }: ServerContext, listener: () => void): void {
    this.endings.set(mcpReq.signal, listener);
  }

  protected override _wrapHandler(method: string, handler: Handler): Handler {
    const wrapped = super._wrapHandler(method, handler);
    return (request, ctx) => wrapped(request, ctx).finally(() => this.endings.get(ctx.mcpReq.signal)?.());
  }
}
