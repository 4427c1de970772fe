// The SDK's token request is not used: it leaves out the form encoding of a Basic secret (RFC 6749, 2.3.1), and
// refuses answers that many APIs give, such as one without `token_type`.
import { z } from 'zod';
import { NetworkError } from '../network-error.js';
import { sendRequest } from '../request.js';

export const REQUEST_MS = 20_000;
export const MOST_ANSWER_BYTES = 1024 * 1024;

/** An authorization server's metadata, as RFC 8414 names it. */
export interface AuthorizationServer {
  readonly token_endpoint: string;
  readonly token_endpoint_auth_methods_supported?: readonly string[];
  readonly [field: string]: unknown;
}

/** A client's registration, as RFC 7591 names it. */
export interface OAuthClient {
  readonly client_id: string;
  readonly client_secret?: string;
  readonly token_endpoint_auth_method?: string;
}

export interface Tokens {
  readonly access_token: string;
  readonly refresh_token?: string;
  /** In seconds. */
  readonly expires_in?: number;
  readonly scope?: string;
}

/** Why there is no token. The message holds no secret, and nothing that a server wrote but an error code. */
export class OAuthError extends Error {
  override name = 'OAuthError';

  constructor(
    message: string,
    /** The server's own, such as `invalid_grant`. */
    readonly code?: string,
  ) {
    super(message);
  }
}

const optional = <T extends z.ZodType>(type: T) => type.optional().catch(undefined);
const answerSchema = z.object({
  access_token: optional(z.string().regex(/^[ -~]+$/)),
  refresh_token: optional(z.string().min(1)),
  expires_in: optional(z.coerce.number()),
  scope: optional(z.string()),
  error: optional(z.string().regex(/^[a-z_]{1,40}$/)),
});

/** Asks the token endpoint for any grant, such as `{ grant_type: 'client_credentials', scope }`. */
export async function requestTokens(
  server: AuthorizationServer,
  client: OAuthClient,
  grant: Readonly<Record<string, string | undefined>>,
): Promise<Tokens> {
  let failure: OAuthError | undefined;
  for (const { headers, fields } of waysToAuthenticate(server, client)) {
    const { status, answer } = await post(server.token_endpoint, headers, { ...grant, ...fields });
    const { access_token, error, ...rest } = answer;
    // A server names the scope only if it differs from the one asked for.
    if (status < 300 && access_token) return { ...rest, access_token, scope: rest.scope ?? grant.scope };
    failure = new OAuthError(`it answered ${status} ${error ?? 'without a token'}`, error);
    const mayBeTheWay =
      [400, 401, 403].includes(status) && error !== 'invalid_grant' && error !== 'invalid_scope';
    if (!mayBeTheWay) break;
  }
  throw failure;
}

/** Every server must take Basic, but some take the secret only in the form, and do not say so. */
function waysToAuthenticate(server: AuthorizationServer, client: OAuthClient) {
  const { client_id, client_secret, token_endpoint_auth_method: registered } = client;
  if (!client_secret || registered === 'none') return [{ headers: {}, fields: { client_id } }];
  const pair = [client_id, client_secret].map((part) =>
    new URLSearchParams({ '': part }).toString().slice(1),
  );
  const basic = { headers: { authorization: `Basic ${btoa(pair.join(':'))}` }, fields: {} };
  const form = { headers: {}, fields: { client_id, client_secret } };
  const methods = registered ? [registered] : (server.token_endpoint_auth_methods_supported ?? []);
  const prefersForm = methods.includes('client_secret_post') && !methods.includes('client_secret_basic');
  return prefersForm ? [form, basic] : [basic, form];
}

async function post(url: string, headers: object, fields: Record<string, string | undefined>) {
  const given = Object.entries(fields).filter((field): field is [string, string] => Boolean(field[1]));
  const signal = AbortSignal.timeout(REQUEST_MS);
  try {
    const response = await sendRequest(url, {
      method: 'POST',
      headers: {
        accept: 'application/json',
        'content-type': 'application/x-www-form-urlencoded',
        ...headers,
      },
      body: new URLSearchParams(given).toString(),
      signal,
    });
    return { status: response.status, answer: parseAnswer(await response.read(MOST_ANSWER_BYTES)) };
  } catch (error) {
    if (signal.aborted) throw new OAuthError(`it did not answer within ${REQUEST_MS / 1000} s`);
    throw error instanceof NetworkError ? new OAuthError(error.message) : error;
  }
}

function parseAnswer(bytes: Buffer): z.output<typeof answerSchema> {
  try {
    return answerSchema.parse(JSON.parse(new TextDecoder().decode(bytes)));
  } catch {
    return {};
  }
}
