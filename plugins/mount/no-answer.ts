// The error for a request that got no response from a mounted server. Its kind says whether the request may have run.
import type { TokenRefusal } from 'flowforge-mcp';

/**
 * - `refused`: the request did not run, and the connection is still good.
 * - `unreachable`: the request did not run, and the connection is gone.
 * - `stale`: the same, but the server is there and a new connection should work at once.
 * - `broken`: the request may have run.
 */
export type NoAnswerKind = 'refused' | 'unreachable' | 'stale' | 'broken';

/** Why no answer came from an upstream. The message continues a sentence about it: "it exited…". */
export class NoAnswer extends Error {
  override name = 'NoAnswer';

  constructor(
    readonly kind: NoAnswerKind,
    message: string,
    readonly details: {
      readonly status?: number;
      /** How long the server's Retry-After header asks to wait. */
      readonly retryAfterMs?: number;
      /** The end of a child's stderr. It is for the operator, never for a caller. */
      readonly stderr?: string;
      /** Whether a child has exited by itself. */
      readonly hasExited?: boolean;
      /** The caller's own token, if the server refused the request for it. */
      readonly refused?: TokenRefusal;
      /** Whether trying again cannot help. */
      readonly isFinal?: boolean;
    } = {},
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** A system error's code, such as ENOENT, else the message. */
export function causeOf(error: unknown): string {
  const { code } = Object(error);
  return typeof code === 'string' && error instanceof Error ? code : messageOf(error);
}
