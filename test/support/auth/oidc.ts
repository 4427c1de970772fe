import { createServer, type IncomingMessage, type RequestListener, type ServerResponse } from 'node:http';
import Provider, { errors } from 'oidc-provider';
import { createMemoryAdapter } from 'oidc-provider/lib/adapters/memory_adapter.js';
import { signingKey } from './issuer.js';
import { listen } from './sockets.js';

export interface Oidc {
  issuer: string;
  /** Replaces the signing key. Clients and grants are kept. */
  rotate(): void;
  close(): Promise<void>;
}

/** A real authorization server for one resource, at which `account` signs in and consents to anything. */
export async function startOidc(resource: string, scopes: string[], account: string): Promise<Oidc> {
  let serve: RequestListener;
  const { port, close } = await listen(createServer((request, response) => serve(request, response)));
  const issuer = `http://127.0.0.1:${port}`;
  const adapter = createMemoryAdapter(0);

  function rotate(): void {
    const { kid, privateKey } = signingKey('RS256');
    const provider = new Provider(issuer, {
      adapter,
      jwks: { keys: [{ kid, ...privateKey.export({ format: 'jwk' }) }] },
      cookies: { keys: ['a cookie key for tests'] },
      scopes: ['openid', 'offline_access', ...scopes],
      // Left to itself it holds a client to the scopes that it registered with, which rules out stepping up.
      extraClientMetadata: {
        properties: ['scope'],
        validator: (_: unknown, _key: string, _value: unknown, client: { scope?: string }) => {
          client.scope = undefined;
        },
      },
      ttl: { AccessToken: 600, RefreshToken: 600, Grant: 600, Session: 600, Interaction: 600 },
      findAccount: (_: unknown, accountId: string) => ({ accountId, claims: () => ({ sub: accountId }) }),
      issueRefreshToken: () => true,
      features: {
        devInteractions: { enabled: false },
        registration: { enabled: true },
        resourceIndicators: {
          enabled: true,
          getResourceServerInfo(_: unknown, asked: string) {
            if (asked !== resource) throw new errors.InvalidTarget();
            return { scope: scopes.join(' '), accessTokenFormat: 'jwt' };
          },
        },
      },
    });

    async function consent(request: IncomingMessage, response: ServerResponse): Promise<void> {
      const { params } = await provider.interactionDetails(request, response);
      const grant = new provider.Grant({ accountId: account, clientId: params.client_id });
      grant.addOIDCScope(params.scope);
      grant.addResourceScope(resource, params.scope);
      const result = { login: { accountId: account }, consent: { grantId: await grant.save() } };
      await provider.interactionFinished(request, response, result);
    }

    const protocol = provider.callback();
    serve = (request, response) =>
      (request.url?.startsWith('/interaction/') ? consent : protocol)(request, response);
  }

  rotate();
  return { issuer, rotate, close };
}

/** Plays the browser: follows redirects, with cookies, until one leaves the authorization server. */
export async function signIn(authorizationUrl: URL): Promise<URLSearchParams> {
  const cookies = new Map<string, string>();
  let url = authorizationUrl;
  while (url.origin === authorizationUrl.origin) {
    const response = await fetch(url, {
      redirect: 'manual',
      headers: { Cookie: [...cookies.values()].join('; ') },
    });
    const location = response.headers.get('location');
    if (!location) throw new Error(`Signing in stopped at ${url}: ${await response.text()}`);
    for (const [cookie = ''] of response.headers.getSetCookie().map((line) => line.split(';'))) {
      cookies.set(cookie.slice(0, cookie.indexOf('=')), cookie);
    }
    url = new URL(location, url);
  }
  return url.searchParams;
}

/** A real authorization server that gives opaque tokens to the client `app`, and tells the client `host` about them. */
export async function startOpaqueOidc() {
  let serve: RequestListener;
  const state = { isDown: false, introspections: 0 };
  const { port, close } = await listen(
    createServer((request, response) => {
      if (request.url?.endsWith('/introspection')) state.introspections++;
      return state.isDown ? response.writeHead(502).end() : serve(request, response);
    }),
  );
  const issuer = `http://127.0.0.1:${port}`;
  const login = { clientId: 'host', clientSecret: 'hunter2 +:%&' };
  const client = (client_id: string, client_secret: string) => ({
    client_id,
    client_secret,
    grant_types: ['client_credentials'],
    response_types: [],
    id_token_signed_response_alg: 'ES256',
  });
  const allowed = { enabled: true, allowedPolicy: () => true };
  serve = new Provider(issuer, {
    adapter: createMemoryAdapter(0),
    jwks: { keys: [signingKey().privateKey.export({ format: 'jwk' })] },
    cookies: { keys: ['a cookie key for tests'] },
    clients: [client('app', 'app'), client(login.clientId, login.clientSecret)],
    ttl: { ClientCredentials: 600 },
    extraTokenClaims: () => ({ realm_access: { roles: ['clerk'] } }),
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      introspection: allowed,
      revocation: allowed,
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: () => ({ scope: 'vault:read', accessTokenFormat: 'opaque' }),
      },
    },
  }).callback();

  const send = (path: string, form: Record<string, string>) =>
    fetch(issuer + path, {
      method: 'POST',
      headers: { Authorization: `Basic ${btoa('app:app')}` },
      body: new URLSearchParams(form),
    });
  async function token(form: { resource?: string; scope?: string }): Promise<string> {
    const response = await send('/token', { grant_type: 'client_credentials', ...form });
    return ((await response.json()) as { access_token: string }).access_token;
  }
  const revoke = (token: string) => send('/token/revocation', { token });
  return Object.assign(state, { issuer, login, token, revoke, close });
}
