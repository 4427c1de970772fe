// Turns openid-client's errors into the host's. They hold the provider's whole answer, tokens included.
import { clip, Secrets } from 'flowforge-mcp';
import { ClientError } from 'openid-client';
import { errorCode, ProviderError, ProviderOutage } from './errors.js';

/** `sent` are the request's secrets, which the provider's description may quote. */
export function toProviderError(error: unknown, sent: readonly string[] = []): ProviderError {
  const { cause, message, error: named, error_description: description, status: given } = Object(error);
  const own = [error, cause].find((one) => one instanceof ProviderError);
  if (own) return own;
  const status = given ?? (error instanceof ClientError ? Object(cause).status : undefined);
  const code = errorCode(named);
  if (code || status >= 300) {
    const secrets = sent.reduce((all, one) => all.add(one), new Secrets());
    const said = typeof description === 'string' ? clip(secrets.mask(description), 300) : undefined;
    const Kind = status >= 500 || status === 408 || status === 429 ? ProviderOutage : ProviderError;
    return new Kind(`The identity provider answered ${code ?? status}.`, code, status, said);
  }
  // This kind of error names the claim or the field, and never quotes a value.
  const reason = Object(cause).name === 'OperationProcessingError' ? cause.message : message;
  return new ProviderError(
    `The identity provider's answer is not valid: ${clip(String(reason), 200)}.`,
    undefined,
    status,
  );
}
