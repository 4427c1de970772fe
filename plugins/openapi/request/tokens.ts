import { ToolError } from 'flowforge-mcp';
import { HEADER_VALUE, networkCause, readBody, withoutQuery } from '../http.js';
import { asObject, asText, type JsonObject } from '../json.js';
import type { Options } from '../options.js';

const TIMEOUT_MS = 30_000;
const MAX_ANSWER_BYTES = 256 * 1024;
/** A token is renewed when this share of its life is over. */
const RENEW_AT = 0.9;

/** Access tokens by OAuth's client credentials grant. Calls share one, and one request for it. */
export class Tokens {
  private current?: { readonly token: string; readonly renewAt: number };
  private pending?: Promise<string>;

  constructor(
    private readonly client: NonNullable<Options['oauth']>,
    private readonly url: URL,
  ) {}

  async get(): Promise<string> {
    if (this.current && Date.now() < this.current.renewAt) return this.current.token;
    this.pending ??= this.renew().finally(() => {
      this.pending = undefined;
    });
    return this.pending;
  }

  /** Forgets a token that the API has refused. */
  discard(token: string): void {
    if (this.current?.token === token) this.current = undefined;
  }

  private async renew(): Promise<string> {
    const { clientId, clientSecret } = this.client;
    const basic = btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`);
    let { status, answer } = await this.ask({ authorization: `Basic ${basic}` }, {});
    // RFC 6749 has every server take Basic, but some take the secret only in the form.
    if (status === 400 || status === 401) {
      ({ status, answer } = await this.ask({}, { client_id: clientId, client_secret: clientSecret }));
    }
    const token = asText(answer.access_token);
    if (!token || !HEADER_VALUE.test(token)) {
      const code = /^[a-z_]{1,40}$/.exec(asText(answer.error) ?? '') ?? 'without a token';
      throw this.failure(`it answered ${status} ${code}`);
    }
    const lifeMs = Number(answer.expires_in) * 1000 || Number.POSITIVE_INFINITY;
    this.current = { token, renewAt: Date.now() + lifeMs * RENEW_AT };
    return token;
  }

  private async ask(headers: Record<string, string>, fields: Record<string, string>) {
    const { scope } = this.client;
    try {
      const response = await fetch(this.url, {
        method: 'POST',
        headers: { accept: 'application/json', ...headers },
        body: new URLSearchParams({ grant_type: 'client_credentials', ...(scope && { scope }), ...fields }),
        redirect: 'manual',
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      return {
        status: response.status,
        answer: parseAnswer((await readBody(response, MAX_ANSWER_BYTES)).bytes),
      };
    } catch (error) {
      throw this.failure(networkCause(error));
    }
  }

  private failure(cause: string): ToolError {
    return new ToolError(
      `Got no access token from ${withoutQuery(this.url)}: ${cause}. The operator should check \`oauth\`.`,
    );
  }
}

function parseAnswer(bytes: Buffer): JsonObject {
  try {
    return asObject(JSON.parse(bytes.toString()));
  } catch {
    return {};
  }
}
