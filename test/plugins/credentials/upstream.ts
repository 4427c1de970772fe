// An API with its own authorization server, whose faults a test can switch on.
import { createHash, randomUUID } from 'node:crypto';
import { createServer, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { listen } from '../../support/auth/sockets.js';

type Fields = Record<string, string>;
type Answer = [status: number, body?: unknown, headers?: Fields];
export type Upstream = Awaited<ReturnType<typeof startUpstream>>;

export const CLIENT = { clientId: 'the-host', clientSecret: 'the-secret-of-the-host' };

/** `isApi`: as Gitea, it has only OpenID metadata, and its issuer ends in a slash. */
export async function startUpstream({ isApi = false } = {}) {
  const server = createServer(async (request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', origin);
    const body = await text(request);
    const sent = body.startsWith('{') ? JSON.parse(body) : Object.fromEntries(new URLSearchParams(body));
    const fields = { ...Object.fromEntries(searchParams), ...sent, ...basicIn(request) };
    upstream.requests.push({ path: pathname, method: String(request.method), ...fields });
    const [status, answer = {}, headers] =
      (await upstream.intercept?.(pathname, fields)) || (routes[pathname]?.(fields, request) ?? [404]);
    response.writeHead(status, {
      'content-type': typeof answer === 'string' ? 'text/html' : 'application/json',
      ...headers,
    });
    response.end(typeof answer === 'string' ? answer : JSON.stringify(answer));
  });
  const { port, close } = await listen(server);
  onTestFinished(close);
  const origin = `http://127.0.0.1:${port}`;
  const codes = new Map<string, Fields>();
  const upstream = {
    origin,
    url: `${origin}/api`,
    requests: [] as Fields[],
    at: (path: string) => upstream.requests.filter((request) => request.path === path),
    refreshes: () => upstream.at('/token').filter(({ grant_type }) => grant_type === 'refresh_token'),
    /** Each client's secret, by its id. */
    clients: new Map<string, string | undefined>([[CLIENT.clientId, CLIENT.clientSecret]]),
    accessTokens: new Map<string, Fields>(),
    refreshTokens: new Map<string, Fields>(),
    givesRefreshTokens: true,
    neededScope: 'read',
    intercept: undefined as
      | undefined
      | ((path: string, fields: Fields) => Answer | false | Promise<Answer | false>),
    metadata: {
      issuer: isApi ? `${origin}/` : origin,
      authorization_endpoint: `${origin}/authorize`,
      token_endpoint: `${origin}/token`,
      response_types_supported: ['code'],
      ...(isApi
        ? {
            jwks_uri: `${origin}/keys`,
            subject_types_supported: ['public'],
            id_token_signing_alg_values_supported: ['RS256'],
          }
        : {
            registration_endpoint: `${origin}/register`,
            revocation_endpoint: `${origin}/revoke`,
            code_challenge_methods_supported: ['S256'],
          }),
    } as Record<string, unknown>,
  };
  const issue = ({ login = '', scope = 'read' }: Fields): Answer => {
    const [access_token, refresh] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
    upstream.accessTokens.set(access_token, { login, scope });
    upstream.refreshTokens.set(refresh, { login, scope });
    return [
      200,
      { access_token, expires_in: 600, ...(upstream.givesRefreshTokens && { refresh_token: refresh }) },
    ];
  };
  const isClient = ({ client_id = '', client_secret }: Fields) =>
    upstream.clients.has(client_id) && upstream.clients.get(client_id) === client_secret;
  const routes: Record<string, (fields: Fields, request: IncomingMessage) => Answer> = {
    '/about': () => [
      200,
      { resource: upstream.url, authorization_servers: [origin], scopes_supported: ['read'] },
    ],
    [`/.well-known/${isApi ? 'openid-configuration' : 'oauth-authorization-server'}`]: () => [
      200,
      upstream.metadata,
    ],
    '/register': (fields) => {
      const client_id = randomUUID();
      upstream.clients.set(client_id, undefined);
      return [201, { client_id, redirect_uris: fields.redirect_uris }];
    },
    '/authorize': (fields) => {
      if (!upstream.clients.has(fields.client_id ?? '')) return [400, 'Unknown client'];
      if (!fields.login)
        return [200, '<form method="post"><input name="login"><button>Log in</button></form>'];
      const code = randomUUID();
      codes.set(code, fields);
      return [
        303,
        '',
        { location: `${fields.redirect_uri}?${new URLSearchParams({ code, state: fields.state ?? '' })}` },
      ];
    },
    '/token': (fields) => {
      if (!isClient(fields)) return [401, { error: 'invalid_client' }];
      const { code = '', code_verifier = '', refresh_token = '', subject_token = fields.assertion } = fields;
      if (subject_token) return issue({ login: JSON.parse(atob(subject_token.split('.')[1] ?? '')).sub });
      const challenge = createHash('sha256').update(code_verifier).digest('base64url');
      const granted =
        codes.get(code)?.code_challenge === challenge
          ? codes.get(code)
          : upstream.refreshTokens.get(refresh_token);
      codes.delete(code);
      upstream.refreshTokens.delete(refresh_token);
      return granted ? issue(granted) : [400, { error: 'invalid_grant' }];
    },
    '/revoke': (fields) => {
      if (!isClient(fields)) return [401, { error: 'invalid_client' }];
      for (const tokens of [upstream.accessTokens, upstream.refreshTokens]) tokens.delete(fields.token ?? '');
      return [200, ''];
    },
    '/api': (_, { headers }) => {
      const { login, scope = '' } = upstream.accessTokens.get(headers.authorization?.slice(7) ?? '') ?? {};
      if (!login)
        return [401, '', isApi ? {} : { 'www-authenticate': `Bearer resource_metadata="${origin}/about"` }];
      const challenge = `Bearer error="insufficient_scope", scope="${upstream.neededScope}"`;
      return scope.split(' ').includes(upstream.neededScope)
        ? [200, login]
        : [403, '', { 'www-authenticate': challenge }];
    },
  };
  return upstream;
}

function basicIn({ headers: { authorization = '' } }: IncomingMessage): Fields {
  if (!authorization.startsWith('Basic ')) return {};
  const [client_id = '', client_secret = ''] = atob(authorization.slice(6)).split(':');
  return { client_id, client_secret };
}
