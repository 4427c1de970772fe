import { definePlugin, type Resolve, Store } from 'flowforge-mcp';
import { SignJWT } from 'jose';
import { describe, expect, test } from 'vitest';
import { optionsSchema } from '../../../plugins/sign-in/options.js';
import { Connection } from '../../../plugins/sign-in/provider/connection.js';
import { People } from '../../../plugins/sign-in/provider/people.js';
import { captureLog, recordingLog } from '../../support/auth/log.js';
import { Browser } from '../../support/sign-in/browser.js';
import type { Exchange, MockProvider } from '../../support/sign-in/identity-provider.js';
import { testHost, tool } from '../../support/test-host.js';
import { skipMinutes, startCompany, startProvider, startSite, storeFile } from './site.js';

const DISCOVERY = '/.well-known/openid-configuration';
const at = (provider: MockProvider, path: string) => provider.requests.filter((one) => one.path === path);
const asked = (provider: MockProvider) => at(provider, '/auth').map(({ params }) => params);

/** Changes the provider's answers on one path. */
function change(provider: MockProvider, path: string, edit: (exchange: Exchange) => unknown): void {
  const before = provider.onAnswer;
  provider.onAnswer = async (exchange) => {
    await before?.(exchange);
    if (exchange.path === path) await edit(exchange);
  };
}

const fail = (status: number, error?: string) => (exchange: Exchange) =>
  Object.assign(exchange, { status, body: { error } });

/** Answers 404 for the paths that start so. */
function hide(provider: MockProvider, path: string): void {
  provider.intercept = ({ url }, response) => url?.startsWith(path) && response.writeHead(404).end();
}

/** Logs in at the provider, and gives the URL that it redirects to. */
async function callbackUrl(browser: Browser, site: { base: string; notes: string }) {
  browser.options.stopAt = `${site.base}/oauth/callback`;
  const { url } = await browser.signIn(site.notes, 'clerk');
  browser.options.stopAt = undefined;
  return url;
}

describe('a sign-in at the provider', () => {
  test('needs only the issuer and the client, and gives the caller the claims', async () => {
    const { provider, site, browser } = await startCompany();
    expect(provider.requests).toEqual([]);
    const page = await browser.signIn(`${site.notes}?a=1&resource=x`, 'manager');
    expect([page.status, page.url.href]).toEqual([200, `${site.notes}?a=1&resource=x`]);
    const scope = 'openid profile email groups offline_access';
    const random = expect.stringMatching(/^[\w-]{22,}$/);
    expect(asked(provider)).toEqual([
      {
        client_id: 'mcp-host',
        redirect_uri: `${site.base}/oauth/callback`,
        response_type: 'code',
        code_challenge_method: 'S256',
        prompt: 'consent',
        ...{ scope, code_challenge: random, nonce: random, state: random },
      },
    ]);
    const who = await site.whoIs(browser);
    expect(who).toMatchObject({
      callerId: `${provider.issuer}#manager`,
      scopes: ['support', 'admins'],
      isSignedIn: true,
    });
    expect(who.claims).toEqual({
      ...provider.users.manager,
      iss: provider.issuer,
      sub: 'manager',
      scope,
      sign_in_id: random,
    });
  });

  test("sends the config's scope and parameters, and takes an issuer with a final slash", async () => {
    const provider = await startProvider();
    const authorizationParams = { hd: 'example.com', max_age: 600, prompt: '' };
    const auth = {
      ...provider.auth,
      issuer: `${provider.issuer}/`,
      scope: 'email, offline_access',
      authorizationParams,
    };
    const site = await startSite({ auth });
    const browser = new Browser();
    await browser.signIn(site.notes, 'clerk');
    expect(asked(provider)).toMatchObject([
      { scope: 'openid email offline_access', hd: 'example.com', max_age: '600' },
    ]);
    expect(asked(provider)[0]).not.toHaveProperty('prompt');
    expect(await site.whoIs(browser)).toMatchObject({
      iss: provider.issuer,
      isSignedIn: true,
      claims: { scope: 'openid email' },
    });
  });

  test('asks only for the scopes that the provider lists, and for fewer if it refuses them', async () => {
    const { provider, site, browser } = await startCompany();
    change(provider, DISCOVERY, ({ body }) => {
      body.scopes_supported = ['openid', 'email', 'groups', 'offline_access', 'admin'];
    });
    browser.options.route = (url) =>
      url.searchParams.get('scope')?.includes('groups')
        ? `${site.base}/oauth/callback?error=invalid_scope&state=${url.searchParams.get('state')}`
        : url;
    change(
      provider,
      '/token',
      (exchange) => exchange.body.refresh_token && fail(400, 'not_allowed')(exchange),
    );
    expect((await browser.signIn(site.notes, 'clerk')).status).toBe(200);
    expect(browser.history.flatMap(({ searchParams }) => searchParams.get('scope') ?? [])).toEqual([
      'openid email groups offline_access',
      'openid email offline_access',
      'openid email groups',
      'openid email',
    ]);
  });

  test('sends the secret in the form once the provider has refused it in the header', async () => {
    const { provider, site } = await startCompany();
    const refused: string[] = [];
    provider.intercept = ({ headers: { authorization = '' } }, response) =>
      authorization.startsWith('Basic ') &&
      refused.push(atob(authorization.slice(6))) &&
      response.writeHead(401).end();
    for (const user of ['clerk', 'manager'])
      expect((await new Browser().signIn(site.notes, user)).status).toBe(200);
    expect(refused).toEqual(['mcp-host:a-secret_of.the%2Bhost']);
  });

  test.each(['invalid_request', 'unauthorized_client'])(
    'sends the secret in the form if the header gets %s, also for the first refresh after a reload',
    async (error) => {
      const { provider, site, browser } = await startCompany();
      provider.intercept = ({ headers: { authorization = '' } }, response) =>
        authorization.startsWith('Basic ') &&
        response.writeHead(400, { 'content-type': 'application/json' }).end(JSON.stringify({ error }));
      expect((await browser.signIn(site.notes, 'clerk')).status).toBe(200);
      await site.reload({});
      skipMinutes(6);
      expect(await site.whoIs(browser)).toMatchObject({ sub: 'clerk' });
      expect(provider.grants('refresh_token')).toHaveLength(1);
    },
  );

  test('takes an ES256 ID token from a provider that lists no algorithms', async () => {
    const { provider, site, browser } = await startCompany();
    change(provider, DISCOVERY, ({ body }) => delete body.id_token_signing_alg_values_supported);
    expect((await browser.signIn(site.notes, 'clerk')).status).toBe(200);
  });

  test('works with a provider that has only the metadata of RFC 8414', async () => {
    const { provider, site, browser } = await startCompany();
    hide(provider, DISCOVERY);
    expect((await browser.signIn(site.notes, 'clerk')).status).toBe(200);
  });

  test('admits only those who meet requiredClaims, also after a reload', async () => {
    const requiredClaims = { groups: ['admins', 'auditors'], email: 'manager@example.com' };
    const { provider, site, browser } = await startCompany({ requiredClaims });
    provider.users.unverified = { ...provider.users.manager, email_verified: false };
    provider.users.nameless = { groups: ['admins'] };
    for (const user of ['clerk', 'unverified', 'nameless'])
      expect(await new Browser().signIn(site.notes, user)).toMatchObject({
        status: 403,
        text: expect.stringContaining('not allowed'),
      });
    expect(at(provider, '/token/revocation')).toHaveLength(3);
    expect((await browser.signIn(site.notes, 'manager')).status).toBe(200);
    await site.reload({ auth: { ...provider.auth, requiredClaims: { hd: 'example.com' } } });
    expect(await site.whoIs(browser)).toBe(303);
  });

  test('ends only in the browser that began it, once, and within ten minutes', async () => {
    const { provider, site, browser } = await startCompany();
    const [used, late] = [await callbackUrl(browser, site), await callbackUrl(browser, site)];
    const other = new Browser();
    await callbackUrl(other, site);
    expect((await other.open(used)).status).toBe(400);
    const cookie = await browser.cookies.getCookieString(site.base);
    expect((await fetch(used, { headers: { cookie: cookie.replaceAll('..', '..A') } })).status).toBe(400);
    expect((await browser.open(used)).status).toBe(200);
    expect((await fetch(used, { headers: { cookie } })).status).toBe(400);
    skipMinutes(10.1);
    expect((await fetch(late, { headers: { cookie } })).status).toBe(400);
    expect(at(provider, '/token')).toHaveLength(1);
  });

  test('works in several tabs, and outlasts any number that others begin', async () => {
    const { site, browser } = await startCompany();
    const tabs = [await callbackUrl(browser, site), await callbackUrl(browser, site)];
    const flooder = new Browser();
    for (let count = 0; count < 30; count++) await flooder.fetch(`${site.base}/sign-in?next=/notes`);
    expect((await flooder.cookies.getCookieString(site.base)).length).toBeLessThan(6000);
    for (const url of tabs) expect((await browser.open(url)).url.href).toBe(site.notes);
    expect(await browser.cookies.getCookieString(site.base)).not.toContain('pending');
  });

  test.each<[string, (provider: MockProvider) => unknown, RegExp]>([
    [
      'is down',
      (provider) => Object.assign(provider, { isDown: true }),
      /answered 502\. The host asked for http/,
    ],
    ['is gone', (provider) => provider.close(), /cannot be reached/],
    [
      'has another issuer',
      (provider) => change(provider, DISCOVERY, ({ body }) => Object.assign(body, { issuer: 'https://<b>' })),
      /calls itself "https:\/\/<b>"/,
    ],
    [
      'names an endpoint without TLS',
      (provider) =>
        change(provider, DISCOVERY, ({ body }) =>
          Object.assign(body, { authorization_endpoint: 'http://login.invalid' }),
        ),
      /without https/,
    ],
    [
      'refuses the client',
      (provider) => change(provider, '/token', fail(401, 'invalid_client')),
      /clientSecret in auth/,
    ],
    [
      'refuses the secret as Gitea does',
      (provider) => change(provider, '/token', fail(400, 'unauthorized_client')),
      /unauthorized_client\. Most likely the secret is wrong: check clientId and clientSecret in auth/,
    ],
    [
      'has no metadata at the issuer',
      (provider) => hide(provider, '/.well-known/'),
      /answered 404\. .*openid-configuration\. Check issuer in auth/,
    ],
    [
      'gives no ID token',
      (provider) => change(provider, '/token', ({ body }) => delete body.id_token),
      /not valid.*id_token/,
    ],
    [
      'gives an ID token that it has not signed',
      (provider) =>
        change(provider, '/token', ({ body }) => {
          body.id_token = body.id_token.replace(/[^.]+$/, 'A'.repeat(86));
        }),
      /not valid.*signature/,
    ],
    [
      "gives another person's claims",
      (provider) => change(provider, '/me', ({ body }) => Object.assign(body, { sub: 'manager' })),
      /not valid.*sub/,
    ],
    ['fails to give the claims', (provider) => change(provider, '/me', fail(500)), /answered 500/],
  ])('fails with the reason if the provider %s', async (_, spoil, reason) => {
    const { provider, site, browser } = await startCompany();
    await spoil(provider);
    expect(await browser.signIn(site.notes, 'clerk')).toMatchObject({
      status: 503,
      text: expect.stringMatching(reason),
    });
    expect(await site.whoIs(browser)).toBe(303);
  });

  test('can be cancelled, and tried again', async () => {
    const { site, browser } = await startCompany();
    const page = await browser.submit(await browser.open(site.notes), {}, 'Cancel');
    expect([page.status, page.text]).toEqual([403, expect.stringContaining('cancelled')]);
    expect((await browser.signIn(String(page.links['Try again']), 'clerk')).url.href).toBe(site.notes);
  });

  test('takes roles from an access token that userinfo refuses', async () => {
    const { provider, site, browser } = await startCompany({ scopeClaims: ['realm_access.roles'] });
    const access_token = await new SignJWT({
      sub: 'manager',
      email: 'x',
      realm_access: { roles: ['billing'] },
    })
      .setProtectedHeader({ alg: 'HS256' })
      .sign(new Uint8Array(32));
    change(provider, '/token', ({ body }) => Object.assign(body, { access_token }));
    await browser.signIn(site.notes, 'clerk');
    const who = await site.whoIs(browser);
    expect([who.sub, who.email, who.scopes]).toEqual(['clerk', undefined, ['billing']]);
  });
});

describe("a person's access", () => {
  async function signedIn(oidc?: object) {
    const company = await startCompany(oidc);
    await company.browser.signIn(company.site.notes, 'manager');
    return company;
  }

  test('loses a group that the provider has taken away', async () => {
    const { provider, site, browser } = await signedIn();
    provider.users.manager = { groups: ['support'] };
    expect((await site.whoIs(browser)).scopes).toEqual(['support', 'admins']);
    skipMinutes(5);
    expect((await site.whoIs(browser)).scopes).toEqual(['support']);
    change(provider, '/token', ({ body }) => delete body.id_token);
    provider.users.manager = {};
    skipMinutes(5);
    expect((await site.whoIs(browser)).scopes).toEqual([]);
  });

  test('ends when the provider refuses to refresh, and a later sign-in does not revive it', async () => {
    const { provider, site, browser } = await signedIn();
    const idle = new Browser();
    await idle.signIn(site.notes, 'manager');
    const { manager = {} } = provider.users;
    delete provider.users.manager;
    skipMinutes(5);
    expect(await site.whoIs(browser)).toBe(303);
    provider.users.manager = manager;
    expect((await browser.signIn(site.notes, 'manager')).status).toBe(200);
    expect(await site.whoIs(idle)).toBe(303);
  });

  test.each([
    ["ends at Gitea's answer to an expired refresh token", 400, 'unauthorized_client', '', 303],
    ['ends when the provider calls the refresh token invalid', 400, 'invalid_token', '', 303],
    ["is only suspended by Keycloak's answer to a wrong client secret", 401, 'unauthorized_client', '', 503],
    [
      "ends at Dex's answer to an expired refresh token",
      400,
      'invalid_request',
      'Refresh token expired.',
      303,
    ],
    [
      'is only suspended by another invalid request',
      400,
      'invalid_request',
      'client_secret is missing.',
      503,
    ],
  ])('%s', async (_, answer, error, error_description, status) => {
    const { provider, site, browser } = await signedIn();
    provider.intercept = (_request, response) =>
      response
        .writeHead(answer, { 'content-type': 'application/json' })
        .end(JSON.stringify({ error, error_description }));
    skipMinutes(5);
    expect((await browser.fetch(site.notes)).status).toBe(status);
  });

  test("is not open to another method's token that claims a sign-in", async () => {
    const { provider, site } = await signedIn();
    const secret = 'a signing secret of thirty-two bytes';
    await site.reload({ auth: [provider.auth, { type: 'jwt', secret }] });
    const token = await new SignJWT({ iss: provider.issuer, sub: 'manager', sign_in_id: 'guessed' })
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime('1h')
      .sign(Buffer.from(secret));
    const response = await fetch(`${site.notes}?token`, { headers: { authorization: `Bearer ${token}` } });
    expect([response.status, await response.json()]).toEqual([200, null]);
  });

  test('has at most 100 sign-ins, of which the one that was kept longest ago ends', async () => {
    const stores: Store[] = [];
    const provider = { token: 'store', useFactory: (resolve: Resolve) => stores.push(resolve(Store)) };
    await testHost({
      plugins: [definePlugin({ name: 'people', providers: [provider], tools: [tool('ping')] })],
    });
    const options = optionsSchema.parse({ oidc: { issuer: 'https://login.invalid', clientId: 'mcp' } });
    const people = new People(stores[0] as Store, new Connection(options), recordingLog().log);
    const claims = { iss: 'https://login.invalid', sub: 'clerk', scope: 'openid' };
    const account = {
      claims,
      idTokenOnly: [],
      accessToken: 'a',
      expiresAt: 2 * Date.now(),
      checkedAt: Date.now(),
    };
    const [kept, idle] = [(await people.add(account)).person, (await people.add(account)).person];
    for (let count = 2; count < 100; count++) await people.add(account);
    expect([await people.keep(kept, 60_000), (await people.current(idle))?.sub]).toEqual([true, 'clerk']);
    await people.add(account);
    expect([await people.keep(kept, 60_000), await people.keep(idle, 60_000)]).toEqual([true, false]);
  });

  test('outlasts an outage, but is not served on old claims for over an hour', async () => {
    const { provider, site, browser } = await signedIn();
    provider.isDown = true;
    skipMinutes(59);
    expect((await site.whoIs(browser)).sub).toBe('manager');
    skipMinutes(2);
    expect(await site.whoIs(browser)).toBe(503);
    provider.isDown = false;
    expect(await site.whoIs(browser)).toBe(503);
    skipMinutes(0.5);
    expect((await site.whoIs(browser)).sub).toBe('manager');
  });

  test.each([
    ['/me', 200, 503],
    ['/me', 303, 503],
    ['/me', 403, 503],
    ['/token', 200, 503],
    ['/token', 404, 503],
    ['/token', 429, 200],
    ['/me', 503, 200],
  ])(
    'is suspended at once, and not ended, unless the answer is an outage: a page at %s with %i',
    async (path, answer, status) => {
      const { provider, site, browser } = await signedIn();
      const statusAt = async (query = '') => (await browser.fetch(site.notes + query)).status;
      provider.intercept = ({ url }, response) =>
        url === path && response.writeHead(answer, { 'content-type': 'text/html' }).end('<h1>No</h1>');
      skipMinutes(5);
      expect([await statusAt(), await statusAt()]).toEqual([status, status]);
      // Neither a process that has not seen the answer nor a later outage lifts it.
      await site.reload({});
      provider.isDown = true;
      expect(await statusAt()).toBe(status);
      Object.assign(provider, { isDown: false, intercept: undefined });
      skipMinutes(0.6);
      expect((await site.whoIs(browser)).sub).toBe('manager');
    },
  );

  test('keeps a rotated refresh token although userinfo then fails', async () => {
    const { provider, site, browser } = await signedIn();
    change(provider, '/me', fail(500));
    skipMinutes(5);
    await site.whoIs(browser);
    provider.onAnswer = undefined;
    skipMinutes(1);
    expect((await site.whoIs(browser)).sub).toBe('manager');
    expect(provider.grants('refresh_token').map(({ status }) => status)).toEqual([200, 200]);
  });

  test("lasts as long as the provider's access token if there is no refresh token", async () => {
    const { provider, site, browser } = await signedIn({ scope: 'groups' });
    provider.users.manager = { groups: ['support'] };
    skipMinutes(9);
    expect((await site.whoIs(browser)).scopes).toEqual(['support']);
    skipMinutes(1);
    expect(await site.whoIs(browser)).toBe(303);
  });

  test.each([
    [404, 'openid offline_access'],
    [200, 'openid offline_access'],
    [401, 'openid'],
  ])(
    'does without a userinfo endpoint that only ever gives a page with %i, under "%s"',
    async (status, scope) => {
      const { provider, site, browser } = await startCompany({ scope });
      provider.intercept = ({ url }, response) =>
        url === '/me' && response.writeHead(status, { 'content-type': 'text/html' }).end('<h1>No</h1>');
      expect((await browser.signIn(site.notes, 'clerk')).status).toBe(200);
      skipMinutes(6);
      expect((await site.whoIs(browser)).sub).toBe('clerk');
    },
  );

  test('depends on userinfo once that has worked, although it failed at the sign-in', async () => {
    const { provider, site, browser } = await startCompany();
    hide(provider, '/me');
    await browser.signIn(site.notes, 'clerk');
    provider.intercept = undefined;
    skipMinutes(5);
    expect((await site.whoIs(browser)).scopes).toEqual(['support']);
    hide(provider, '/me');
    skipMinutes(5);
    expect(await site.whoIs(browser)).toBe(503);
  });

  test("gives another plugin the provider's token, refreshed if it is about to expire", async () => {
    const provider = Object.assign(await startProvider(), { accessTokenSeconds: 60 });
    const site = await startSite({ auth: provider.auth });
    const browser = new Browser();
    await browser.signIn(site.notes, 'clerk');
    const given = async () => JSON.parse((await browser.open(`${site.notes}?token`)).html);
    expect(await given()).toMatchObject({
      token: provider.grants('authorization_code')[0]?.body.access_token,
      server: { token_endpoint: `${provider.issuer}/token` },
      client: { client_id: 'mcp-host', client_secret: provider.auth.clientSecret },
    });
    skipMinutes(0.9);
    expect((await given()).token).toBe(provider.grants('refresh_token')[0]?.body.access_token);
  });

  test("has the provider's token revoked with the last sign-in, and no token is logged", async () => {
    const lines = captureLog();
    const provider = await startProvider();
    const site = await startSite({ auth: provider.auth, log: { level: 'debug' } });
    const browsers = [new Browser(), new Browser()];
    for (const browser of browsers) await browser.signIn(site.notes, 'clerk');
    const issued = provider.grants('authorization_code').map(({ body }) => body);
    change(provider, '/token/revocation', (exchange) =>
      Object.assign(exchange, { status: 500, body: issued }),
    );
    const revoked = [];
    for (const browser of browsers) {
      await browser.submit(await browser.open(`${site.base}/sign-out`));
      revoked.push(at(provider, '/token/revocation').map(({ params }) => params.token));
    }
    expect(revoked).toEqual([[], [issued[1].refresh_token]]);
    const logged = JSON.stringify(lines);
    expect(logged).toContain('was not revoked');
    for (const secret of issued.flatMap((one) => [one.access_token, one.refresh_token, one.id_token]))
      expect(logged).not.toContain(secret);
  });

  test('begins on one replica, ends on another, and is refreshed once between them', async () => {
    const provider = await startProvider();
    const config = {
      auth: provider.auth,
      store: storeFile(),
      http: { port: 0, publicUrl: 'https://mcp.example.com' },
    };
    const [one, other] = [await startSite(config), await startSite(config)];
    let turn = 0;
    const route = (url: URL) => url.href.replace(one.base, () => (turn++ % 2 ? one : other).origin);
    const browser = new Browser({ route });
    expect((await browser.signIn(one.notes, 'clerk')).status).toBe(200);
    skipMinutes(5);
    const answers = await Promise.all(Array.from({ length: 6 }, () => one.whoIs(browser)));
    expect(answers.map(({ sub }) => sub)).toEqual(Array(6).fill('clerk'));
    expect(provider.grants('refresh_token')).toHaveLength(1);
  });
});
