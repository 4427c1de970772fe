// Turns the library's refusals into ones that name their cause, and tells an outage from a client's fault.
import { type Logger, StoreError } from 'flowforge-mcp';
import type { KoaContextWithOIDC } from 'oidc-provider';
import { ProviderError } from '../provider/errors.js';

/** A failure that a client should wait out, keeping its tokens. Its message is sent to the client. */
export class Unavailable extends Error {
  constructor(
    message: string,
    readonly status: 429 | 503 = 503,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export interface Refusal {
  readonly status: number;
  readonly error: string;
  readonly description: string;
}

/** As RFC 6749 allows it in `error_description`. */
export function plainAscii(text: string): string {
  return text.replace(/[^ !#-[\]-~]/g, "'").slice(0, 300);
}

/** `error` and its causes. The library wraps what our own functions throw. */
function chainOf(error: unknown): Error[] {
  return error instanceof Error ? [error, ...chainOf(error.cause)] : [];
}

const isOutage = (error: Error) =>
  [Unavailable, ProviderError, StoreError].some((kind) => error instanceof kind);

/** What to answer for an outage. Any other error is thrown again. */
export function outageIn(error: unknown, log: Logger): Refusal {
  const cause = chainOf(error).find(isOutage);
  if (!cause) throw error;
  const status = cause instanceof Unavailable ? cause.status : 503;
  // The provider's side logs its own failures.
  if (status === 503 && !(cause instanceof ProviderError)) log.warn({ err: cause }, 'a sign-in has to wait');
  const description =
    cause instanceof StoreError ? "The host's store failed. Try again later." : cause.message;
  return { status, error: 'temporarily_unavailable', description: plainAscii(description) };
}

/** Why the library refused the request, if it did. An outage, or a fault of the host's, is thrown. */
export function refusalIn({ state, status }: KoaContextWithOIDC): Refusal | undefined {
  if (!state.error && status < 400) return undefined;
  const { expose, error, error_description, error_detail, statusCode } = state.error ?? {};
  if (!expose || chainOf(state.error).some(isOutage))
    throw state.error ?? new Error(`oidc-provider answered ${status}.`);
  // A parser's own message would quote what was fetched or sent.
  const detail = chainOf(state.error).some((one) => one instanceof SyntaxError)
    ? 'it is not JSON'
    : error_detail;
  const description = [error_description, detail].filter(Boolean).join(': ');
  return { status: statusCode, error, description: plainAscii(description) };
}

/** An error as RFC 6749 has it, for a program. */
export function toJson(
  { status, error, description }: Refusal,
  headers: Record<string, string> = {},
): Response {
  const wait = error === 'temporarily_unavailable' && { 'retry-after': status === 429 ? '1' : '5' };
  return Response.json(
    { error, error_description: description },
    { status, headers: { 'cache-control': 'no-store', ...wait, ...headers } },
  );
}
