// Requests tokens from an OAuth token endpoint. The SDK's function is not used: it does not form-encode a Basic secret
// (RFC 6749, 2.3.1), and refuses answers that many APIs give, such as one without `token_type`.
import { z } from 'zod';
import { NetworkError } from '../network-error.js';
import { sendWithinOrigin } from '../redirects.js';

export const REQUEST_MS = 20_000;
export const MAX_ANSWER_BYTES = 1024 * 1024;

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

interface ErrorAnswer {
  readonly status?: number;
  readonly description?: string;
}

/** Why there is no token. The message holds no secret, and nothing that a server wrote but an error code. */
export class OAuthError extends Error {
  override name = 'OAuthError';
  readonly #answer: ErrorAnswer;

  constructor(
    message: string,
    /** The server's own, such as `invalid_grant`. */
    readonly code?: string,
    answer: ErrorAnswer = {},
  ) {
    super(message);
    this.#answer = answer;
  }

  /** A getter, so that it is not logged with the error: a server's `description` may quote a secret. */
  get answer(): ErrorAnswer {
    return this.#answer;
  }
}

const optional = <T extends z.ZodType>(type: T) => type.optional().catch(undefined);
const answerSchema = z.object({
  access_token: optional(z.string().regex(/^[ -~]+$/)),
  refresh_token: optional(z.string().min(1)),
  expires_in: optional(z.coerce.number()),
  scope: optional(z.string()),
  error: optional(z.string().regex(/^[a-z_]{1,40}$/)),
  error_description: optional(z.string()),
});

/** Asks the token endpoint for any grant, such as `{ grant_type: 'client_credentials', scope }`. */
export async function requestTokens(
  server: AuthorizationServer,
  client: OAuthClient,
  grant: Readonly<Record<string, string | undefined>>,
): Promise<Tokens> {
  return postAsClient(server, client, grant, ({ access_token, error, error_description, ...rest }) =>
    // A server names the scope only if it differs from the one asked for.
    access_token ? { ...rest, access_token, scope: rest.scope ?? grant.scope } : undefined,
  );
}

/** New tokens for the refresh token of `old`. What the answer leaves out stays as it was. */
export async function refreshTokens(
  server: AuthorizationServer,
  client: OAuthClient,
  { refresh_token, scope }: Tokens,
  resource?: string,
): Promise<Tokens> {
  const issued = await requestTokens(server, client, {
    grant_type: 'refresh_token',
    refresh_token,
    resource,
  });
  return { ...issued, refresh_token: issued.refresh_token ?? refresh_token, scope: issued.scope ?? scope };
}

/** Revokes both tokens at the server's `revocation_endpoint` (RFC 7009). */
export async function revokeTokens(
  server: AuthorizationServer & { readonly revocation_endpoint: string },
  client: OAuthClient,
  tokens: Tokens,
): Promise<void> {
  const at = { ...server, token_endpoint: server.revocation_endpoint };
  const revoke = (hint: 'access_token' | 'refresh_token') =>
    postAsClient(at, client, { token: tokens[hint], token_type_hint: hint }, () => true);
  if (!tokens.refresh_token) return void (await revoke('access_token'));
  await revoke('refresh_token');
  // A server need not be able to revoke access tokens, which soon expire.
  await revoke('access_token').catch(() => {});
}

/** Posts a form to the token endpoint, and gives what `read` makes of a successful answer. */
async function postAsClient<T>(
  server: AuthorizationServer,
  client: OAuthClient,
  form: Readonly<Record<string, string | undefined>>,
  read: (answer: z.output<typeof answerSchema>) => T | undefined,
): Promise<T> {
  let failure: OAuthError | undefined;
  for (const { headers, fields } of authenticationMethods(server, client)) {
    const { status, answer } = await post(server.token_endpoint, headers, { ...form, ...fields });
    const result = status < 300 ? read(answer) : undefined;
    if (result !== undefined) return result;
    const { error, error_description: description } = answer;
    failure = new OAuthError(`it answered ${status} ${error ?? 'without a token'}`, error, {
      status,
      description,
    });
    const mayBeWrongMethod =
      [400, 401, 403].includes(status) && error !== 'invalid_grant' && error !== 'invalid_scope';
    if (!mayBeWrongMethod) break;
  }
  throw failure;
}

/**
 * The client authentication methods to try, likeliest first.
 * Every server must take Basic with a form-encoded secret, but some do not decode it, and some take
 * the secret only in the form. Some issue a secret to a client that registers without one, and then want it.
 */
function authenticationMethods(server: AuthorizationServer, client: OAuthClient) {
  const { client_id, client_secret, token_endpoint_auth_method: registered } = client;
  const none = { headers: {}, fields: { client_id } };
  if (!client_secret) return [none];
  const raw = [client_id, client_secret];
  const encoded = raw.map((part) => new URLSearchParams({ '': part }).toString().slice(1));
  const basic = [...new Set([encoded.join(':'), raw.join(':')])].map((pair) => ({
    headers: { authorization: `Basic ${Buffer.from(pair).toString('base64')}` },
    fields: {},
  }));
  const form = { headers: {}, fields: { client_id, client_secret } };
  const supported = server.token_endpoint_auth_methods_supported ?? [];
  const methods = registered && registered !== 'none' ? [registered] : supported;
  const prefersForm = methods.includes('client_secret_post') && !methods.includes('client_secret_basic');
  const withSecret = prefersForm ? [form, ...basic] : [...basic, form];
  if (registered !== 'none') return withSecret;
  return supported.length === 0 || supported.includes('none') ? [none, ...withSecret] : [...withSecret, none];
}

async function post(url: string, headers: object, fields: Record<string, string | undefined>) {
  const given = Object.entries(fields).filter((field): field is [string, string] => Boolean(field[1]));
  const signal = AbortSignal.timeout(REQUEST_MS);
  try {
    const response = await sendWithinOrigin(new URL(url), {
      method: 'POST',
      headers: {
        accept: 'application/json',
        'content-type': 'application/x-www-form-urlencoded',
        ...headers,
      },
      body: new URLSearchParams(given).toString(),
      signal,
    });
    return { status: response.status, answer: parseAnswer(await response.read(MAX_ANSWER_BYTES)) };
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
