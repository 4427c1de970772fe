import { afterAll, afterEach, beforeAll, describe, expect, it } from 'vitest';
import { BAD_TOKENS } from '../support/auth/bad-tokens.js';
import { bearer, challengeOf } from '../support/auth/guard.js';
import { AUDIENCE, Issuer, now, SECRET, secretToken, signingKey } from '../support/auth/issuer.js';
import { runs } from '../support/auth/vault.js';
import {
  callText,
  connect,
  ERAS,
  INITIALIZE,
  message,
  openLine,
  post,
  serveVault,
  sharedVault,
  statusOf,
} from '../support/auth/wire.js';

const WELL_KNOWN = '/.well-known/oauth-protected-resource';
const WHOAMI = { name: 'vault_whoami' };
let issuer: Issuer;
const oauth = () => ({ type: 'oauth', issuer: issuer.url, audience: AUDIENCE }) as const;

beforeAll(async () => {
  issuer = await Issuer.start();
});
afterEach(() => void Object.assign(issuer, { state: 'up', url: issuer.origin }));
afterAll(() => issuer.close());

type Route = (headers: Record<string, string>) => Promise<Response>;

/** Every guarded route and method, with live sessions where one is needed. */
async function routesOf(url: string, owner: Record<string, string>): Promise<[string, Route][]> {
  const modern = await openLine('2026', url, owner);
  const legacy = await openLine('2025', url, owner);
  const sse = await openLine('sse', url, owner);
  const stream = { Accept: 'text/event-stream' };
  const batch = () => [message('tools/call', WHOAMI)];
  return Object.entries<Route>({
    '2026 discover': (headers) => modern.ask('server/discover', {}, headers),
    '2026 call': (headers) => modern.ask('tools/call', WHOAMI, headers),
    '2026 listen': (headers) =>
      modern.ask('subscriptions/listen', { notifications: { toolsListChanged: true } }, headers),
    '2025 initialize': (headers) => post(url, message('initialize', INITIALIZE), headers),
    '2025 initialize, final slash': (headers) =>
      post(`${url}/?a=b`, message('initialize', INITIALIZE), headers),
    '2025 call': (headers) => legacy.ask('tools/call', WHOAMI, headers),
    '2025 batch': (headers) => post(url, batch(), { ...legacy.session, ...headers }),
    '2025 stream': (headers) => fetch(url, { headers: { ...stream, ...legacy.session, ...headers } }),
    '2025 end': (headers) => fetch(url, { method: 'DELETE', headers: { ...legacy.session, ...headers } }),
    'SSE stream': (headers) => fetch(new URL('/sse', url), { headers: { ...stream, ...headers } }),
    'SSE call': (headers) => sse.ask('tools/call', WHOAMI, headers),
    metrics: (headers) => fetch(new URL('/metrics', url), { headers }),
  });
}

describe('every route', () => {
  const config = () => ({ auth: oauth(), http: { metrics: true } });
  const vault = sharedVault(config);

  async function guardedRoutes(url = vault.url) {
    const owner = bearer(await issuer.token());
    return { url, owner, routes: await routesOf(url, owner) };
  }

  it('serves a good token', async () => {
    const { routes, owner } = await guardedRoutes();
    for (const [name, send] of routes) {
      const response = await send(owner);
      expect(response.ok, `${name}: ${response.status}`).toBe(true);
      await response.body?.cancel();
    }
  });

  it('challenges a request without a token, and takes none from the query', async () => {
    const { url, routes } = await guardedRoutes();
    const inQuery: Route = async () =>
      post(`${url}?access_token=${await issuer.token()}`, message('initialize', INITIALIZE), {});
    for (const [name, send] of [...routes, ['query', inQuery] as const]) {
      const response = await send({});
      expect(response.status, name).toBe(401);
      expect(challengeOf(response), name).toMatchObject({
        scope: 'vault:read vault:write',
        resource_metadata: new URL(`${WELL_KNOWN}/${name.startsWith('SSE') ? 'sse' : 'mcp'}`, url).href,
      });
    }
    expect(runs).toEqual([]);
  });

  it.each(BAD_TOKENS)('refuses %s', async (_, reason, make) => {
    const { routes } = await guardedRoutes();
    const headers = bearer(await make(issuer, { scope: 'vault:read vault:write' }));
    for (const [name, send] of routes) {
      const response = await send(headers);
      expect([response.status, challengeOf(response).error], name).toEqual([401, 'invalid_token']);
      expect(await response.json(), name).toMatchObject({ error_description: expect.stringMatching(reason) });
    }
    expect(runs).toEqual([]);
  });

  it('asks for the required scopes', async () => {
    const url = await serveVault({ auth: { ...oauth(), requiredScopes: 'mcp' }, http: { metrics: true } });
    const lacking = bearer(await issuer.token({ scope: 'vault:read calendar' }));
    for (const [name, send] of await routesOf(url, bearer(await issuer.token({ scope: 'mcp' })))) {
      const response = await send(lacking);
      expect([response.status, challengeOf(response).scope], name).toEqual([403, 'mcp vault:read']);
    }
    expect(runs).toEqual([]);
  });

  it('answers 503 to a key that cannot be fetched, and serves the cached ones', async () => {
    // A host of its own, since the shared one has used up its fetches for unknown keys.
    const { routes, url } = await guardedRoutes(await serveVault(config()));
    issuer.state = 'failing';
    const unknown = bearer(await issuer.token({}, signingKey()));
    for (const [name, send] of routes) {
      const { status, headers } = await send(unknown);
      expect([status, headers.has('retry-after')], name).toEqual([503, true]);
    }
    expect(runs).toEqual([]);
    const line = await openLine('2026', url, bearer(await issuer.token()));
    expect(await statusOf(line.ask('tools/call', WHOAMI))).toBe(200);
  });
});

describe('the open routes', () => {
  it.each([WELL_KNOWN, `${WELL_KNOWN}/mcp`])('serves %s from the public URL', async (path) => {
    issuer.url += '/';
    const url = await serveVault({ auth: oauth(), http: { publicUrl: AUDIENCE } });
    expect(await (await fetch(new URL(path, url))).json()).toMatchObject({
      resource: AUDIENCE,
      authorization_servers: [`${issuer.origin}/`],
      scopes_supported: ['vault:read', 'vault:write'],
    });
  });

  it("serves the metadata where the challenge says, when resourceUrl's path is not the host's", async () => {
    const url = await serveVault({ auth: { ...oauth(), resourceUrl: 'https://example.com/team/tools' } });
    const { pathname } = new URL(challengeOf(await post(url, message('ping'), {})).resource_metadata ?? '');
    expect(await (await fetch(new URL(pathname, url))).json()).toMatchObject({
      resource: 'https://example.com/team/tools',
    });
  });

  it('has health checks without credentials, and metadata only for oauth', async () => {
    const url = await serveVault({ auth: { type: 'api-key', secret: 'k' } });
    const statuses = ['/health', '/ready', WELL_KNOWN].map((path) => statusOf(fetch(new URL(path, url))));
    expect(await Promise.all(statuses)).toEqual([200, 200, 404]);
  });

  it('lets a browser send the key header and read the challenge', async () => {
    const url = await serveVault({ auth: { type: 'api-key', secret: 'k', header: 'X-Token' } });
    const Origin = 'http://localhost:5173';
    const preflight = await fetch(url, {
      method: 'OPTIONS',
      headers: {
        Origin,
        'Access-Control-Request-Method': 'POST',
        'Access-Control-Request-Headers': 'x-token',
      },
    });
    expect(preflight.headers.get('access-control-allow-headers')).toMatch(/x-token/i);
    const { status, headers } = await post(url, message('ping'), { Origin });
    expect([status, headers.get('access-control-allow-origin')]).toEqual([401, Origin]);
    expect(headers.get('access-control-expose-headers')).toMatch(/www-authenticate/i);
  });
});

describe.each(ERAS)('what a plugin learns of its caller (%s)', (era) => {
  it('is the claims, never the token', async () => {
    const url = await serveVault({ auth: { type: 'jwt', secret: `${SECRET}\n`, audience: AUDIENCE } });
    const claims = { aud: ['other', AUDIENCE], exp: now() - 5, email: 'u@example.com', scp: 'vault:read' };
    const token = await secretToken(claims);
    const seen = await callText(await connect(era, url, { ...bearer(token), 'X-Team': 'a' }), 'vault_whoami');
    expect(JSON.parse(seen)).toMatchObject({
      tokenInfo: { sub: 'user-1', email: 'u@example.com', scopes: ['vault:read'], claims },
      headers: { 'x-team': 'a' },
    });
    expect(seen).not.toContain(token);
  });

  it("is a key's name, never the key", async () => {
    const keys = [{ name: 'ci', secret: 'hunter2', scopes: [] }];
    const url = await serveVault({ auth: { type: 'api-key', keys, header: 'X-Token' } });
    const client = await connect(era, url, { 'X-Token': 'hunter2', ...bearer('hunter2') });
    const seen = await callText(client, 'vault_whoami');
    expect(JSON.parse(seen)).toMatchObject({ tokenInfo: { sub: 'ci' } });
    expect(seen).not.toContain('hunter2');
  });

  it('is nothing without authentication, and then scopes do not apply', async () => {
    const client = await connect(era, await serveVault({ auth: { type: 'none' } }), {});
    expect(JSON.parse(await callText(client, 'vault_whoami'))).not.toHaveProperty('tokenInfo');
    expect(await callText(client, 'vault_seal')).toBe('sealed');
  });
});
