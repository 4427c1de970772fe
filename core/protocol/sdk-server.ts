// The one adapter to the SDK's `Server`. It adds hooks that the SDK has no public API for, so check it on each upgrade.
import {
  type JSONRPCMessage,
  type JSONRPCRequest,
  type Result,
  Server,
  type ServerContext,
  type Transport,
  type TransportSendOptions,
} from '@modelcontextprotocol/server';

const RESOURCE_NOT_FOUND = -32_002;

type Handler = (request: JSONRPCRequest, ctx: ServerContext) => Promise<Result>;

/** What every handler of an `SdkServer` gets. `state` is shared by all the rounds of a 2025 request. */
export interface HandlerContext extends ServerContext {
  readonly state: {
    /** The handler sets this, to show that the request has passed the SDK's checks. */
    isAccepted?: boolean;
    /** How many rounds of questions it has had. */
    rounds?: number;
    /** Called when the request ends, even if the SDK ends it by itself, as it does when a question fails. */
    onEnd?(): void;
  };
}

export class SdkServer extends Server {
  /** The SDK sends error -32002 as -32602, which only 2026 asks for. Set this to keep the earlier code. */
  keepsNotFoundCode = false;
  /** Told of a request that failed before a handler accepted it, as one with malformed params does. */
  onRefused?: (method: string, ctx: ServerContext) => void;
  /** Sees each outgoing message, and gives the one for the SDK's transport to send, if any. */
  intercept?: (message: JSONRPCMessage, options?: TransportSendOptions) => JSONRPCMessage | undefined;
  /** The ids of the requests that have just failed with -32002. */
  private readonly notFound = new Set<unknown>();

  override connect(transport: Transport): Promise<void> {
    const send = transport.send.bind(transport);
    transport.send = (message, options) => {
      if ('error' in message && this.notFound.delete(message.id))
        return send({ ...message, error: { ...message.error, code: RESOURCE_NOT_FOUND } }, options);
      const outgoing = this.intercept ? this.intercept(message, options) : message;
      return outgoing ? send(outgoing, options) : Promise.resolve();
    };
    return super.connect(transport);
  }

  protected override _wrapHandler(method: string, handler: Handler): Handler {
    const wrapped = super._wrapHandler(method, handler);
    return async (request, plain) => {
      const ctx: HandlerContext = Object.assign(plain, { state: {} });
      try {
        return await wrapped(request, ctx);
      } catch (error) {
        if (!ctx.state.isAccepted) this.onRefused?.(method, ctx);
        const isNotFound = (error as { code?: number } | undefined)?.code === RESOURCE_NOT_FOUND;
        if (isNotFound && this.keepsNotFoundCode && !ctx.mcpReq.signal.aborted) this.notFound.add(request.id);
        throw error;
      } finally {
        ctx.state.onEnd?.();
      }
    };
  }
}
