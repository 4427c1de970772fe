// Brands, not `instanceof`: a CommonJS plugin may hold its own copy of these classes.
const TOOL_ERROR = Symbol.for('flowforge.ToolError');
const NOT_FOUND = Symbol.for('flowforge.NotFoundError');
const RPC_ERROR = Symbol.for('flowforge.RpcError');

/** A failure whose message reaches the model. Any other error reaches it only as a reference id. */
export class ToolError extends Error {
  override name = 'ToolError';
  /** Sent as the `_meta` of a tool's failed result. */
  declare readonly _meta?: Readonly<Record<string, unknown>>;

  constructor(message?: string, options?: ErrorOptions & Pick<ToolError, '_meta'>) {
    super(message, options);
    if (options?._meta) this._meta = options._meta;
  }
}

/** A {@link ToolError} that, from a resource, is answered like a URI that nothing matches. */
export class NotFoundError extends ToolError {
  override name = 'NotFoundError';
}

/** Sent as a JSON-RPC error with this code, message and data, even from a tool. */
export class RpcError extends Error {
  override name = 'RpcError';

  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

Object.defineProperty(RpcError.prototype, RPC_ERROR, { value: true });
Object.defineProperty(ToolError.prototype, TOOL_ERROR, { value: true });
Object.defineProperty(NotFoundError.prototype, NOT_FOUND, { value: true });

export function isToolError(error: unknown): error is ToolError {
  return typeof error === 'object' && error !== null && TOOL_ERROR in error;
}

export function isNotFoundError(error: unknown): error is NotFoundError {
  return isToolError(error) && NOT_FOUND in error;
}

export function isRpcError(error: unknown): error is RpcError {
  return typeof error === 'object' && error !== null && RPC_ERROR in error;
}
