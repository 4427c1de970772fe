import { randomUUID } from 'node:crypto';
import { createServer } from 'node:https';
import { exportJWK, generateKeyPair, SignJWT } from 'jose';
import { afterAll, afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { Certificates } from '../../../support/auth/certificates.js';
import { listen } from '../../../support/auth/sockets.js';
import { type Front, later, PUBLIC_URL, REDIRECT, start, storeFile } from './support.js';

const certificates = new Certificates();
const [own, stranger] = [await generateKeyPair('ES256'), await generateKeyPair('ES256')];
const keys = [await exportJWK(own.publicKey)];
const ALLOWED = { privateClientHosts: ['127.0.0.1'] };
afterAll(() => certificates.remove());
afterEach(() => void vi.unstubAllEnvs());

/** A client's own site on loopback, with its document at any path but /keys. */
async function startSite(document: object = {}) {
  vi.stubEnv('SSL_CERT_FILE', certificates.path('root.crt'));
  const pair = { key: certificates.text('ec.key'), cert: certificates.text('ec-chain.crt') };
  const server = createServer(pair, ({ url = '', headers }, response) => {
    site.paths.push(url);
    const usual = {
      client_id: `https://${headers.host}${url}`,
      client_name: 'Notes',
      redirect_uris: [REDIRECT],
    };
    const body = url === '/keys' ? { keys } : { ...usual, ...site.document };
    response.writeHead(site.status, site.headers).end(site.text ?? JSON.stringify(body));
  }).on('connection', () => site.connections++);
  const { port, close } = await listen(server);
  onTestFinished(close);
  const site = {
    port,
    id: `https://127.0.0.1:${port}/client.json`,
    keysUrl: `https://127.0.0.1:${port}/keys`,
    document,
    status: 200,
    headers: {},
    text: undefined as string | undefined,
    paths: [] as string[],
    connections: 0,
  };
  return site;
}

async function assertion(host: Front, clientId: string, { privateKey } = own, lifetime = '5m') {
  const claims = { iss: clientId, sub: clientId, aud: `${host.issuer}/oauth/token`, jti: randomUUID() };
  return {
    client_assertion_type: 'urn:ietf:params:oauth:client-assertion-type:jwt-bearer',
    client_assertion: await new SignJWT(claims)
      .setProtectedHeader({ alg: 'ES256' })
      .setExpirationTime(lifetime)
      .sign(privateKey),
  };
}

describe('a client whose id is a metadata document', () => {
  it.each([
    ['Claude', ['https://claude.ai/api/mcp/auth_callback'], 'https://claude.ai/api/mcp/auth_callback'],
    ['Claude Code, on any port', ['http://localhost/callback', REDIRECT], 'http://localhost:51234/callback'],
  ])('signs in as %s', async (_, redirect_uris, redirect_uri) => {
    const site = await startSite({ redirect_uris, token_endpoint_auth_method: 'none' });
    const { host } = await start(ALLOWED);
    const page = await host.browser().open(host.authorizeUrl(site.id, { redirect_uri }));

    expect(page.text).toContain(`Notes , as 127.0.0.1:${site.port} names it`);
    expect(await host.status(await host.refresh(await host.signIn('clerk', site.id, { redirect_uri })))).toBe(
      200,
    );
  });

  it('is resolved at the token endpoint too, by a replica that has never seen it', async () => {
    const site = await startSite();
    const { host, another } = await start(ALLOWED, { store: storeFile(), http: { publicUrl: PUBLIC_URL } });
    expect(await (await another()).token(await host.code(site.id))).toMatchObject({ status: 200 });
    expect(site.paths).toEqual(['/client.json', '/client.json']);
  });

  it('may, as ChatGPT, send no assertion if its document offers none, but any that it sends is verified once', async () => {
    const site = await startSite();
    site.document = {
      token_endpoint_auth_method: 'private_key_jwt',
      token_endpoint_auth_methods_supported: ['none', 'private_key_jwt'],
      token_endpoint_auth_signing_alg: 'ES256',
      jwks_uri: site.keysUrl,
    };
    const { host } = await start(ALLOWED, { http: { publicUrl: PUBLIC_URL } });
    const tokens = await host.signIn('clerk', site.id);
    const good = await assertion(host, site.id);

    expect(await host.refresh(tokens, good)).toMatchObject({ status: 200 });
    for (const bad of [
      good,
      await assertion(host, site.id, stranger),
      await assertion(host, site.id, own, '2d'),
    ])
      expect(await host.refresh(tokens, bad)).toMatchObject({ status: 401, error: 'invalid_client' });
  });

  it('must send an assertion if its document offers nothing else', async () => {
    const site = await startSite({ token_endpoint_auth_method: 'private_key_jwt', jwks: { keys } });
    const { host } = await start(ALLOWED);
    const fields = await host.code(site.id);
    expect(await host.token(fields)).toMatchObject({ status: 401, error: 'invalid_client' });
    expect(await host.token({ ...fields, ...(await assertion(host, site.id)) })).toMatchObject({
      status: 200,
    });
  });

  it('is refused if the document is for another, redirects, is too large or is not one', async () => {
    const { host } = await start(ALLOWED);
    for (const [change, why] of [
      [{ document: { client_id: 'https://app.example.com/client.json' } }, 'does not match'],
      [{ document: { redirect_uris: ['javascript:1'] } }, 'redirect_uris must have'],
      [{ document: { token_endpoint_auth_method: 'client_secret_post' } }, 'shared-secret'],
      [{ document: { padding: 'x'.repeat(17_000) } }, 'fetch failed'],
      [{ status: 302, headers: { location: '/other' } }, 'HTTP 302'],
      [{ text: 'private words' }, 'not JSON'],
    ] as const) {
      const site = Object.assign(await startSite(), change);
      const page = await host.browser().open(host.authorizeUrl(site.id));
      expect(page).toMatchObject({ status: 400, text: expect.stringContaining(why) });
      expect(page.text).not.toContain('private');
      expect(new Set(site.paths)).toEqual(new Set(['/client.json']));
    }
  });

  it.each([
    [{ 'cache-control': 'max-age=3600' }, 3600],
    [{ 'cache-control': 'max-age=3600', age: '3000' }, 600],
    [{ 'cache-control': 'max-age=31536000' }, 86_400],
    [{ 'cache-control': 'no-store, max-age=3600' }, 1],
    [{}, 300],
  ])('is kept as %j says, for %i s', async (headers, seconds) => {
    const site = Object.assign(await startSite(), { headers });
    const { host } = await start(ALLOWED);
    const fetchesAfter = async (ms: number) => {
      later(ms);
      await host.revoke(site.id, 'anything');
      return site.paths.length;
    };
    expect([await fetchesAfter(0), await fetchesAfter(seconds * 1000 - 1), await fetchesAfter(2)]).toEqual([
      1, 1, 2,
    ]);
  });

  it('is not signed out while its site is down', async () => {
    const site = await startSite();
    const { host } = await start(ALLOWED);
    const tokens = await host.signIn('clerk', site.id);
    later(301_000);
    site.status = 502;
    expect(await host.refresh(tokens)).toMatchObject({ status: 503, error: 'temporarily_unavailable' });
    site.status = 200;
    expect(await host.refresh(tokens)).toMatchObject({ status: 200 });
  });
});

it('no URL that a client supplies reaches a private address, by number or by name', async () => {
  const site = await startSite();
  const { host } = await start();
  for (const origin of [`https://127.0.0.1:${site.port}`, `https://localhost:${site.port}`]) {
    const page = await host.browser().open(host.authorizeUrl(`${origin}/client.json`));
    expect(page).toMatchObject({ status: 400, text: expect.stringContaining('private address') });
    const atToken = await host.refresh({ client_id: `${origin}/client.json`, refresh_token: 'x' });
    expect(atToken).toMatchObject({ error: 'invalid_client' });

    const urls = {
      jwks_uri: `${origin}/keys`,
      sector_identifier_uri: `${origin}/sector`,
      logo_uri: `${origin}/logo`,
    };
    const { client_id } = await host.register({ ...urls, token_endpoint_auth_method: 'private_key_jwt' });
    const fields = { ...(await host.code(client_id)), ...(await assertion(host, client_id)) };
    expect(await host.token(fields)).toMatchObject({ status: 401, error: 'invalid_client' });
  }
  expect(site.connections).toBe(0);
});

it('privateClientHosts allows only the hosts that it names', async () => {
  const site = await startSite();
  const { host } = await start(ALLOWED);
  const page = await host.browser().open(host.authorizeUrl(site.id.replace('127.0.0.1', 'localhost')));
  expect([page.status, site.connections]).toEqual([400, 0]);
  await expect(start({ privateClientHosts: ['https://apps.example.com'] })).rejects.toThrow(
    'without a scheme',
  );
});
