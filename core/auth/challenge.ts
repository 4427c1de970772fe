// Builds the 401, 403 and 503 responses of authentication, with their WWW-Authenticate header (RFC 6750).
import { Failure } from '../model/outcome.js';

/** The parameters of a `WWW-Authenticate: Bearer` challenge. Empty ones are left out. */
type Challenge = Readonly<Record<string, string | undefined>>;

const KINDS = { 401: 'unauthenticated', 403: 'forbidden', 503: 'unavailable' } as const;
const RETRY_AFTER_SECONDS = '5';

/** `reason` says which check failed, for the log; it holds no secret. */
export function oauthFailure(
  status: keyof typeof KINDS,
  reason: string,
  body: { readonly error: string; readonly error_description: string },
  challenge?: Challenge,
): Failure {
  const headers = {
    'Cache-Control': 'no-store',
    ...(challenge
      ? { 'WWW-Authenticate': formatChallenge(challenge) }
      : status === 503 && { 'Retry-After': RETRY_AFTER_SECONDS }),
  };
  return new Failure(KINDS[status], reason, { status, headers, body });
}

function formatChallenge(challenge: Challenge): string {
  const params = Object.entries(challenge).flatMap(([name, value]) =>
    // RFC 6750, section 3, allows no other character in a value, escaped or not.
    value ? [`${name}="${value.replace(/[^\x20\x21\x23-\x5b\x5d-\x7e]/g, '')}"`] : [],
  );
  return `Bearer ${params.join(', ')}`;
}
