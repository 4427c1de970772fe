/** The parameters of a `WWW-Authenticate: Bearer` challenge. Empty ones are left out. */
export type Challenge = Readonly<Record<string, string | undefined>>;

const RETRY_AFTER_SECONDS = '5';

/** A request that may not go on, and how to tell its client. */
export class Refusal {
  constructor(
    readonly status: 401 | 403 | 503,
    /** Which check failed, for the log. It holds no secret. */
    readonly reason: string,
    private readonly body: { readonly error: string; readonly error_description: string },
    private readonly challenge?: Challenge,
  ) {}

  response(): Response {
    const headers: Record<string, string> = { 'Cache-Control': 'no-store' };
    if (this.challenge) headers['WWW-Authenticate'] = formatChallenge(this.challenge);
    else headers['Retry-After'] = RETRY_AFTER_SECONDS;
    return Response.json(this.body, { status: this.status, headers });
  }
}

function formatChallenge(challenge: Challenge): string {
  const params = Object.entries(challenge).flatMap(([name, value]) =>
    // RFC 6750, section 3, allows no other character in a value, escaped or not.
    value ? [`${name}="${value.replace(/[^\x20\x21\x23-\x5b\x5d-\x7e]/g, '')}"`] : [],
  );
  return `Bearer ${params.join(', ')}`;
}
