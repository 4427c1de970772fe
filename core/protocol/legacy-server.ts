import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/server';
import { AuditedServer, type Handler } from './audited-server.js';

const RETIRED_CODE = -32_002;

/** The SDK sends error -32002 as -32602, which only 2026 asks for. This puts the code back for earlier clients. */
export class LegacyServer extends AuditedServer {
  /** The requests that have failed with that code, and are about to be answered. */
  private readonly recoded = new Set<unknown>();

  override connect(transport: Transport): Promise<void> {
    const send = transport.send.bind(transport);
    transport.send = (message, options) => send(this.restored(message), options);
    return super.connect(transport);
  }

  protected override _wrapHandler(method: string, handler: Handler): Handler {
    const wrapped = super._wrapHandler(method, handler);
    return (request, ctx) =>
      wrapped(request, ctx).catch((error) => {
        if (error?.code === RETIRED_CODE && !ctx.mcpReq.signal.aborted) this.recoded.add(request.id);
        throw error;
      });
  }

  private restored(message: JSONRPCMessage): JSONRPCMessage {
    if (!('error' in message) || !this.recoded.delete(message.id)) return message;
    return { ...message, error: { ...message.error, code: RETIRED_CODE } };
  }
}
