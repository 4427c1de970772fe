// A company's identity provider for tests: oidc-provider with users, groups and one fixed client.
import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import Provider, { type Configuration, errors, type KoaContextWithOIDC } from 'oidc-provider';
import { createMemoryAdapter } from 'oidc-provider/lib/adapters/memory_adapter.js';
import { signingKey } from '../auth/issuer.js';
import { listen } from '../auth/sockets.js';

const EXCHANGE = 'urn:ietf:params:oauth:grant-type:token-exchange';
const YEAR = 365 * 86_400;
const LOGIN_FORM =
  '<form method="post"><label>User <input name="login"></label><button>Log in</button><button name="cancel" value="1">Cancel</button></form>';

/** One request that the provider has answered. A test may change `status` and `body` in `onAnswer`. */
export interface Exchange {
  readonly path: string;
  readonly params: Record<string, unknown>;
  readonly authorization: string;
  status: number;
  // biome-ignore lint/suspicious/noExplicitAny: any JSON of the provider's
  body: any;
}

export type MockProvider = Awaited<ReturnType<typeof startIdentityProvider>>;

/** `settings` replace those of oidc-provider. The client may have any redirect URI that ends in /oauth/callback. */
export async function startIdentityProvider(settings: Configuration = {}) {
  let serve: RequestListener;
  const server = createServer((request, response) =>
    mock.isDown
      ? response.writeHead(502).end()
      : mock.intercept?.(request, response) || serve(request, response),
  );
  const { port, close } = await listen(server);
  const issuer = `http://127.0.0.1:${port}`;
  const client = { clientId: 'mcp-host', clientSecret: 'a-secret_of.the+host' };
  const mock = {
    issuer,
    /** The entry for the config's `auth`. */
    auth: { type: 'oidc' as const, issuer, ...client, scopeClaims: ['groups'] },
    /** Each user's claims, by `sub`. Change them at will. A deleted user's refresh gets invalid_grant. */
    users: {
      clerk: { email: 'clerk@example.com', email_verified: true, name: 'Clerk', groups: ['support'] },
      manager: {
        email: 'manager@example.com',
        email_verified: true,
        name: 'Manager',
        groups: ['support', 'admins'],
      },
    } as Record<string, Record<string, unknown>>,
    /** While set, every request gets 502. */
    isDown: false,
    accessTokenSeconds: 600,
    requests: [] as Exchange[],
    /** Sees each request first, and gives a true value if it has answered it. */
    intercept: undefined as ((request: IncomingMessage, response: ServerResponse) => unknown) | undefined,
    onAnswer: undefined as ((exchange: Exchange) => unknown) | undefined,
    /** The requests for tokens with this `grant_type`. */
    grants: (type: string): Exchange[] => mock.requests.filter(({ params }) => params.grant_type === type),
    close,
  };
  const provider = new Provider(issuer, {
    adapter: createMemoryAdapter(0),
    jwks: { keys: [signingKey().privateKey.export({ format: 'jwk' })] },
    enabledJWA: { idTokenSigningAlgValues: ['ES256'] },
    cookies: {
      keys: ['a cookie key for tests'],
      names: { session: `idp${port}`, interaction: `idp${port}.login`, resume: `idp${port}.resume` },
    },
    clients: [
      {
        client_id: client.clientId,
        client_secret: client.clientSecret,
        grant_types: ['authorization_code', 'refresh_token', EXCHANGE],
        redirect_uris: ['http://127.0.0.1/oauth/callback'],
        id_token_signed_response_alg: 'ES256',
      },
    ],
    claims: { openid: ['sub'], profile: ['name'], email: ['email', 'email_verified'], groups: ['groups'] },
    findAccount: (_, sub) =>
      mock.users[sub] && { accountId: sub, claims: () => ({ ...mock.users[sub], sub }) },
    // A refresh token that is used twice ends its grant.
    rotateRefreshToken: true,
    ttl: {
      AccessToken: () => mock.accessTokenSeconds,
      ...{ IdToken: 600, RefreshToken: YEAR, Grant: YEAR, Session: YEAR, Interaction: 3600 },
    },
    features: {
      devInteractions: { enabled: false },
      revocation: { enabled: true, allowedPolicy: () => true },
    },
    ...settings,
  });
  provider.Client.prototype.redirectUriAllowed = (uri) => uri.endsWith('/oauth/callback');
  provider.registerGrantType(EXCHANGE, exchangeToken, [
    'subject_token',
    'subject_token_type',
    'audience',
    'scope',
  ]);
  provider.use(async (ctx, next) => {
    await next();
    const params = { ...ctx.query, ...ctx.oidc?.body };
    const { path, status, body } = ctx;
    const exchange: Exchange = { path, params, authorization: ctx.get('authorization'), status, body };
    mock.requests.push(exchange);
    await mock.onAnswer?.(exchange);
    Object.assign(ctx, { body: exchange.body, status: exchange.status });
  });
  const protocol = provider.callback();
  serve = (request, response) =>
    request.url?.startsWith('/interaction/')
      ? interact(provider, request, response)
      : protocol(request, response);
  return mock;
}

/** Shows the login form, and consents to anything. */
async function interact(
  provider: Provider,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { params, session } = await provider.interactionDetails(request, response);
  const form = new URLSearchParams(await text(request));
  if (form.has('cancel')) return provider.interactionFinished(request, response, { error: 'access_denied' });
  const accountId = form.get('login') ?? session?.accountId;
  if (!accountId) return void response.writeHead(200, { 'content-type': 'text/html' }).end(LOGIN_FORM);
  const grant = new provider.Grant({ accountId, clientId: String(params.client_id) });
  grant.addOIDCScope(String(params.scope));
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  await provider.interactionFinished(request, response, result);
}

/** Gives the token `exchanged:SUB:AUDIENCE` for one of the provider's own access tokens (RFC 8693). */
async function exchangeToken(ctx: KoaContextWithOIDC): Promise<void> {
  const { subject_token, audience } = ctx.oidc.params ?? {};
  const token = await ctx.oidc.provider.AccessToken.find(String(subject_token));
  if (!token) throw new errors.InvalidGrant();
  ctx.body = {
    access_token: `exchanged:${token.accountId}:${audience}`,
    issued_token_type: 'urn:ietf:params:oauth:token-type:access_token',
    token_type: 'Bearer',
    expires_in: 600,
  };
}
