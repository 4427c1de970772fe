import { createServer, request } from 'node:http';
import {
  Client,
  type OAuthClientProvider,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from '@modelcontextprotocol/client';
import { decodeProtectedHeader } from 'jose';
import { describe, expect, it, onTestFinished } from 'vitest';
import { appMemory } from '../support/auth/app-memory.js';
import { bearer } from '../support/auth/guard.js';
import { signIn, startOidc } from '../support/auth/oidc.js';
import { freePort, listen } from '../support/auth/sockets.js';
import { callText, message, post, serveVault } from '../support/auth/wire.js';

// Nothing listens here: `signIn` stops at the redirect.
const REDIRECT = 'http://127.0.0.1/callback';

/** A client app that knows nothing yet, and keeps what it learns in memory. */
function newApp() {
  // biome-ignore lint/suspicious/noExplicitAny: each getter gives back what its setter was given
  const saved: Record<string, any> = {};
  const authProvider: OAuthClientProvider = {
    redirectUrl: REDIRECT,
    clientMetadata: {
      redirect_uris: [REDIRECT],
      grant_types: ['authorization_code', 'refresh_token'],
      token_endpoint_auth_method: 'none',
    },
    ...appMemory(saved),
    redirectToAuthorization: async (url) => void Object.assign(saved, { callback: await signIn(url) }),
  };
  return { saved, authProvider };
}

describe.each([
  ['2026', { pin: '2026-07-28' }],
  ['2025', 'legacy'],
] as const)('the official client and a real authorization server (%s)', (_, mode) => {
  async function signedIn(settings: { scopesSupported?: string } = {}) {
    const port = await freePort();
    const url = new URL(`http://127.0.0.1:${port}/mcp`);
    const oidc = await startOidc(url.href, ['vault:read', 'vault:write'], 'user-1');
    onTestFinished(oidc.close);
    await serveVault({
      auth: { type: 'oauth', issuer: oidc.issuer, audience: url.href, ...settings },
      http: { port },
    });

    const { saved, authProvider } = newApp();
    const newClient = () => new Client({ name: 'test', version: '1.0.0' }, { versionNegotiation: { mode } });
    const refused = new StreamableHTTPClientTransport(url, { authProvider });
    await expect(newClient().connect(refused)).rejects.toThrow(UnauthorizedError);
    await refused.finishAuth(saved.callback);

    const client = newClient();
    const transport = new StreamableHTTPClientTransport(url, { authProvider });
    onTestFinished(() => client.close());
    await client.connect(transport);
    return { url, oidc, saved, client, transport };
  }

  it('get from the 401 to a scoped tool, and on through a key rotation', async () => {
    const { url, oidc, saved, client } = await signedIn();
    expect(await callText(client, 'vault_seal')).toBe('sealed');
    expect(JSON.parse(await callText(client, 'vault_whoami')).tokenInfo).toMatchObject({
      iss: oidc.issuer,
      sub: 'user-1',
      scopes: ['vault:read', 'vault:write'],
    });

    const before = saved.tokens.access_token;
    oidc.rotate();
    // As when the access token runs out: the client is refused, refreshes, and tries again.
    saved.tokens.access_token = 'spent';
    expect(await callText(client, 'vault_seal')).toBe('sealed');
    expect(decodeProtectedHeader(saved.tokens.access_token).kid).not.toBe(decodeProtectedHeader(before).kid);
    expect((await post(url, message('ping'), bearer(before))).status).toBe(401);
  });

  it('step up from a 403 to the scope that a tool needs', async () => {
    const { saved, client, transport } = await signedIn({ scopesSupported: 'vault:read' });
    expect(await callText(client, 'vault_peek')).toBe('gold');
    await expect(callText(client, 'vault_seal')).rejects.toThrow(UnauthorizedError);
    await transport.finishAuth(saved.callback);
    expect(await callText(client, 'vault_seal')).toBe('sealed');
  });
});

describe('the official client at another address than /mcp', () => {
  async function signInAt(
    url: URL,
    Transport: typeof SSEClientTransport | typeof StreamableHTTPClientTransport,
  ) {
    const { saved, authProvider } = newApp();
    const newClient = () =>
      new Client({ name: 'test', version: '1.0.0' }, { versionNegotiation: { mode: 'legacy' } });
    const refused = new Transport(url, { authProvider });
    onTestFinished(() => refused.close());
    await expect(newClient().connect(refused)).rejects.toThrow(UnauthorizedError);
    await refused.finishAuth(saved.callback);
    const client = newClient();
    onTestFinished(() => client.close());
    await client.connect(new Transport(url, { authProvider }));
    return callText(client, 'vault_seal');
  }

  async function authFor(resource: URL, audience: URL) {
    const oidc = await startOidc(resource.href, ['vault:read', 'vault:write'], 'user-1');
    onTestFinished(oidc.close);
    return { type: 'oauth', issuer: oidc.issuer, audience: audience.href } as const;
  }

  it('signs in on /sse', async () => {
    const port = await freePort();
    const url = new URL(`http://127.0.0.1:${port}/sse`);
    await serveVault({ auth: await authFor(url, new URL('/mcp', url)), http: { port } });
    expect(await signInAt(url, SSEClientTransport)).toBe('sealed');
  });

  it('signs in through a proxy that maps /agents/orders to /mcp', async () => {
    const port = await freePort();
    const proxy = await listen(
      createServer((incoming, outgoing) => {
        const { method, headers } = incoming;
        const path = incoming.url?.replace(/^\/agents\/orders/, '/mcp');
        const onward = request({ host: '127.0.0.1', port, method, headers, path }, (answer) =>
          answer.pipe(outgoing.writeHead(answer.statusCode ?? 502, answer.headers)),
        );
        incoming.pipe(onward.on('error', () => outgoing.destroy()));
      }),
    );
    onTestFinished(proxy.close);
    const url = new URL(`http://127.0.0.1:${proxy.port}/agents/orders`);
    await serveVault({ auth: await authFor(url, url), http: { port, endpointUrl: url.href } });
    expect(await signInAt(url, StreamableHTTPClientTransport)).toBe('sealed');
  });
});
