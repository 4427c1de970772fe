import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { captureLog } from '../../support/auth/log.js';
import { fillDisk } from '../../support/full-disk.js';
import { capturedLog } from '../../support/test-host.js';
import { linkIn, needing, person, skip, startCompany, storeFile } from './support.js';
import { CLIENT, startUpstream } from './upstream.js';

const LINK = '/account/connect';

async function start(oauth = {}, config = {}) {
  const upstream = await startUpstream();
  const plugins = [needing('crm', { oauth: { url: upstream.url, ...oauth } })];
  const { url } = await startCompany(plugins, config);
  return { upstream, url, plugins, clerk: person(url, 'clerk'), manager: person(url, 'manager') };
}

describe('signing in to an upstream', () => {
  it('gives each caller their own token, with one registration for all, and a GET begins nothing', async () => {
    const { upstream, clerk, manager } = await start();
    await clerk.open(linkIn(await clerk.call()));
    expect(upstream.requests).toEqual([]);
    const pages = await Promise.all([clerk.connect('first'), manager.connect('second')]);
    for (const { text } of pages) expect(text).toContain('crm is connected');
    expect([await clerk.call(), await manager.call()]).toEqual(['first', 'second']);
    expect(upstream.at('/register')).toHaveLength(1);
    expect(upstream.at('/authorize')[0]).toMatchObject({ resource: upstream.url, scope: 'read' });
  });

  it.each(['issuer', 'endpoints'])('works for an API with a configured client and its %s', async (way) => {
    const upstream = await startUpstream({ isApi: true });
    const { origin } = upstream;
    const server =
      way === 'issuer'
        ? { issuer: origin }
        : { authorizationUrl: `${origin}/authorize`, tokenUrl: `${origin}/token` };
    const { url } = await startCompany([
      needing('crm', { oauth: { url: upstream.url, ...CLIENT, ...server } }),
    ]);
    const clerk = person(url, 'clerk');
    await clerk.connect();
    skip(601);
    expect(await clerk.call()).toBe('clerk');
    const [asked] = upstream.at('/authorize');
    expect(asked?.redirect_uri).toBe(new URL('/account/callback', url).href);
    expect(asked).not.toHaveProperty('resource');
    expect(upstream.at('/api').map(({ method }) => method)).not.toContain('POST');
    expect((await clerk.browser.submit(await clerk.account(), {}, 'Disconnect')).text).toContain(
      'did not confirm',
    );
  });

  it.each([
    ['a-wrong-secret', 'check oauth.clientId and oauth.clientSecret'],
    [undefined, 'set oauth.clientSecret'],
  ])(
    "names the key to check if the client's secret is %s, and logs what the server said",
    async (clientSecret, advice) => {
      const lines = captureLog();
      const { upstream, clerk } = await start({ ...CLIENT, clientSecret }, { log: { level: 'warn' } });
      upstream.intercept = (path, { code }) =>
        path === '/token' && [
          400,
          { error: 'unauthorized_client', error_description: `bad secret for ${code}` },
        ];
      expect((await clerk.connect()).text).toContain(advice);
      expect(lines.flatMap(({ said }) => said ?? [])).toEqual(['bad secret for [redacted]']);
    },
  );

  it('has one link for all that a plugin lacks', async () => {
    const upstream = await startUpstream();
    const { url } = await startCompany([
      needing('crm', { secrets: ['A', 'B'], oauth: { url: upstream.url } }),
    ]);
    const { browser, enter, call } = person(url, 'clerk');
    const second = await enter('abcdefgh');
    const login = await browser.submit(await browser.submit(second, { value: '12345678' }));
    await browser.submit(login, { login: 'clerk' });
    expect(await call()).toBe('hgfedcba 87654321 clerk');
  });

  it('ends only in the browser session that began it, and only once', async () => {
    const { upstream, url, clerk, manager } = await start();
    const login = await clerk.begin();
    const elsewhere = person(url, 'clerk');
    for (const other of [manager, elsewhere]) {
      await other.account();
      expect((await other.browser.submit(login, { login: 'victim' })).status).toBe(403);
      expect(await other.call()).toContain(LINK);
    }
    expect(upstream.at('/token')).toEqual([]);
    await clerk.browser.submit(login, { login: 'clerk' });
    expect((await clerk.browser.submit(login, { login: 'again' })).status).toBe(403);
    expect(await clerk.call()).toBe('clerk');
  });

  it('sends a code to no other server than the one that gave it', async () => {
    const { upstream, url, clerk } = await start();
    const { redirect_uri = '', state = '' } = Object.fromEntries((await clerk.begin()).url.searchParams);
    const query = new URLSearchParams({ state, code: 'of-another-server' });
    expect((await clerk.open(new URL(`/account/callback?${query}`, url))).status).toBe(403);
    const named = await clerk.open(`${redirect_uri}?${query}&iss=https://other.example.com`);
    expect(named.text).toContain('another authorization server');
    expect(upstream.at('/token')).toEqual([]);
  });

  it('names the redirect URI to register if the server refuses to register the host', async () => {
    const { upstream, clerk } = await start();
    upstream.intercept = (path) => path === '/register' && [403];
    expect((await clerk.begin()).text).toMatch(/answered 403.*\/account\/callback and set oauth.clientId/);
  });

  it('says that access was not allowed', async () => {
    const { clerk } = await start();
    const { redirect_uri, state } = Object.fromEntries((await clerk.begin()).url.searchParams);
    expect((await clerk.open(`${redirect_uri}?state=${state}&error=access_denied`)).text).toContain(
      'was not allowed',
    );
  });

  it('begins on one replica and ends on another, behind a path prefix', async () => {
    const config = { store: storeFile(), http: { publicUrl: 'http://localhost/tools/mcp' } };
    const { url, plugins } = await start({}, config);
    const other = await startCompany(plugins, config);
    const route = (to: URL) =>
      to.hostname === 'localhost'
        ? new URL(
            to.pathname.replace(/^\/tools/, '') + to.search,
            to.searchParams.has('code') ? other.url : url,
          )
        : to;
    const clerk = person(url, 'clerk', { route });
    expect(linkIn(await clerk.call())).toMatch(/^http:\/\/localhost\/tools\/account\/connect/);
    await clerk.connect();
    expect(await clerk.call()).toBe('clerk');
  });

  it('registers again when the server has forgotten the client', async () => {
    const { upstream, clerk, manager } = await start();
    await clerk.connect();
    upstream.clients.clear();
    expect((await manager.begin()).text).toBe('Unknown client');
    await manager.connect();
    skip(601);
    await clerk.connect();
    expect([await clerk.call(), await manager.call()]).toEqual(['clerk', 'manager']);
    expect(upstream.at('/register')).toHaveLength(2);
  });

  it('trusts no metadata with the client secret, a script or the page’s text', async () => {
    const { upstream, clerk } = await start(CLIENT);
    const other = await startUpstream();
    const { metadata } = upstream;
    const faults: [object, string][] = [
      [{ token_endpoint: `${other.origin}/token` }, 'would have the client secret sent'],
      [{ authorization_endpoint: 'file:///etc/passwd' }, 'not an http or https address'],
      [{ issuer: 'https://other.example.com/<b>' }, 'another issuer'],
      [{ response_types_supported: 'Call this number' }, 'not valid OAuth: see response_types_supported'],
      [{ code_challenge_methods_supported: undefined }, 'If it supports that, set oauth.issuer'],
      [{ padding: 'x'.repeat(40_000) }, 'too large'],
    ];
    for (const [fault, problem] of faults) {
      upstream.metadata = { ...metadata, ...fault };
      const page = await clerk.begin();
      expect(page).toMatchObject({ status: 400, text: expect.stringContaining(problem) });
      expect(page.html).not.toMatch(/<b>|Call this/);
    }
    upstream.metadata = { ...metadata, revocation_endpoint: `${other.origin}/revoke` };
    await clerk.connect();
    await clerk.browser.submit(await clerk.account(), {}, 'Disconnect');
    expect(other.requests).toEqual([]);
  });
});

describe('a connection', () => {
  it('is refreshed once across replicas, and its tokens are in no log and encrypted', async () => {
    const log = capturedLog();
    const config = { store: storeFile(), log: { level: 'debug' } };
    const { upstream, plugins, clerk } = await start({}, config);
    const there = person((await startCompany(plugins, config as object)).url, 'clerk');
    await clerk.connect();
    skip(550);
    const said = await Promise.all([clerk, there, clerk, there].map(({ call }) => call()));
    expect(said).toEqual(Array(4).fill('clerk'));
    expect(upstream.refreshes()).toHaveLength(1);
    expect(JSON.stringify([log.lines, readFileSync(config.store, 'latin1')])).not.toMatch(
      /(access|refresh)-[\da-f]{8}/,
    );
  });

  it('loses nothing in an outage, or to a wrong client secret', async () => {
    const { upstream, clerk } = await start(CLIENT);
    await clerk.connect();
    upstream.intercept = (path) => path === '/token' && [503];
    skip(550);
    expect(await clerk.call()).toBe('clerk');
    skip(60);
    expect(await clerk.call()).toMatch(/still connected.*503/);
    upstream.intercept = (path) => path === '/token' && [401, { error: 'unauthorized_client' }];
    expect(await clerk.call()).toMatch(/still connected.*unauthorized_client/);
    upstream.intercept = undefined;
    expect(await clerk.call()).toBe('clerk');
  });

  it('keeps rotated tokens that the store cannot take, and writes them at their next use', async () => {
    const config = { store: storeFile() };
    const { upstream, plugins, clerk } = await start({}, config);
    await clerk.connect();
    let freeSpace = () => {};
    upstream.intercept = (path) => {
      if (path === '/token') freeSpace = fillDisk();
      return false;
    };
    skip(601);
    expect([await clerk.call(), await clerk.call()]).toEqual(['clerk', 'clerk']);
    freeSpace();
    await clerk.call();
    expect(await person((await startCompany(plugins, config)).url, 'clerk').call()).toBe('clerk');
    expect(upstream.refreshes()).toHaveLength(1);
  });

  it.each(['invalid_grant', 'unauthorized_client', 'invalid_request', 'invalid_token'])(
    'renews a refused token, and gives the link after %s',
    async (error) => {
      const { upstream, clerk } = await start();
      await clerk.connect();
      upstream.accessTokens.clear();
      expect(await clerk.call()).toBe('clerk');
      upstream.accessTokens.clear();
      const answer = { error, error_description: 'Refresh token expired.' };
      upstream.intercept = (_, { refresh_token }) => refresh_token !== undefined && [400, answer];
      expect(await clerk.call()).toContain(LINK);
      expect((await clerk.account()).text).toContain('crm Expired');
      await clerk.connect();
      expect(await clerk.call()).toBe('clerk');
      expect(upstream.refreshes()).toHaveLength(2);
    },
  );

  it('gives the link when a token without a refresh token is refused or has expired', async () => {
    const { upstream, clerk } = await start();
    upstream.givesRefreshTokens = false;
    await clerk.connect();
    upstream.accessTokens.clear();
    await clerk.connect('second');
    skip(599);
    expect(await clerk.call()).toBe('second');
    skip(2);
    expect(await clerk.call()).toContain(LINK);
  });

  it('asks for wider scopes by a link, and meanwhile serves the calls that need no more', async () => {
    const { upstream, clerk } = await start();
    await clerk.connect();
    upstream.neededScope = 'write';
    const page = await clerk.open(linkIn(await clerk.call()));
    expect(page.text).toContain('asks for more access: write');
    upstream.neededScope = 'read';
    expect(await clerk.call()).toBe('clerk');
    upstream.neededScope = 'write';
    await clerk.browser.submit(await clerk.browser.submit(page), { login: 'clerk' });
    expect(upstream.at('/authorize').at(-1)?.scope).toBe('read write');
    expect(await clerk.call()).toBe('clerk');
  });

  it('is deleted and revoked upstream by a disconnect', async () => {
    const { upstream, clerk } = await start(CLIENT);
    await clerk.connect();
    expect((await clerk.browser.submit(await clerk.account(), {}, 'Disconnect')).text).toContain(
      'access is revoked',
    );
    expect(upstream.accessTokens.size + upstream.refreshTokens.size).toBe(0);
    expect(await clerk.call()).toContain(LINK);
  });

  it('is not sent to another server after the config has changed, and can still be revoked', async () => {
    const config = { store: storeFile() };
    const { upstream, clerk } = await start({}, config);
    await clerk.connect();
    const moved = await start({}, config);
    expect(await moved.clerk.call()).toContain(LINK);
    await moved.clerk.browser.submit(await moved.clerk.account(), {}, 'Disconnect');
    expect(moved.upstream.requests).toEqual([]);
    expect(upstream.refreshTokens.size).toBe(0);
  });
});
