import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { later, PUBLIC_URL, REDIRECT, start, storeFile } from './support.js';

describe('metadata', () => {
  it('is where each standard puts it for an issuer with a path, and ignores what a request says of the host', async () => {
    const { host } = await start({}, { http: { publicUrl: PUBLIC_URL } });
    const headers = { 'x-forwarded-host': 'other.example.com' };
    for (const name of ['oauth-authorization-server', 'openid-configuration']) {
      for (const suffix of ['', '/team']) {
        const response = await fetch(`${host.origin}/.well-known/${name}${suffix}`, { headers });
        expect(await response.json()).toMatchObject({
          issuer: PUBLIC_URL,
          token_endpoint: `${PUBLIC_URL}/oauth/token`,
          code_challenge_methods_supported: ['S256'],
          client_id_metadata_document_supported: true,
          authorization_response_iss_parameter_supported: true,
          token_endpoint_auth_methods_supported: expect.arrayContaining(['none', 'private_key_jwt']),
        });
      }
      expect((await fetch(`${host.origin}/.well-known/${name}/other`)).status).toBe(404);
    }
  });

  it('and the endpoints answer a web page only if http.allowedOrigins has it', async () => {
    const [allowed, other] = [{ origin: 'https://app.example.com' }, { origin: 'https://other.example.com' }];
    const { host } = await start({}, { http: { allowedOrigins: [allowed.origin] } });
    const client = await host.register({}, allowed);
    const tokens = await host.token(await host.code(client.client_id), allowed);
    const metadata = await fetch(`${host.origin}/.well-known/openid-configuration`, { headers: allowed });
    for (const { headers, status } of [client, tokens, metadata])
      expect([status < 300, headers.get('access-control-allow-origin')]).toEqual([true, allowed.origin]);
    expect([(await host.register({}, other)).status, (await host.token({}, other)).status]).toEqual([
      403, 403,
    ]);
  });
});

describe('an authorization request', () => {
  it('that is faulty goes back to the client with iss and state, before any consent', async () => {
    const { host, idp } = await start();
    const { client_id } = await host.register({ token_endpoint_auth_method: 'client_secret_post' });
    for (const [fields, error] of [
      [{ code_challenge: undefined, code_challenge_method: undefined }, 'invalid_request'],
      [{ code_challenge_method: 'plain' }, 'invalid_request'],
      [{ code_challenge_method: undefined }, 'invalid_request'],
      [{ response_type: 'token' }, 'unsupported_response_type'],
      [{ resource: 'https://other.example.com/mcp' }, 'invalid_target'],
      [{ prompt: 'none' }, 'login_required'],
      [{ request_uri: `${idp.issuer}/request` }, 'request_uri_not_supported'],
      [{ state: randomBytes(3000).toString('base64url') }, 'invalid_request'],
    ] as const) {
      const { url } = await host.browser().open(host.authorizeUrl(client_id, fields));
      const answer = new URLSearchParams(url.search || url.hash.slice(1));
      const state = 'state' in fields ? fields.state : 'the state';
      expect(Object.fromEntries(answer), JSON.stringify(fields)).toMatchObject({
        error,
        iss: host.issuer,
        state,
      });
    }
    expect(idp.requests).toEqual([]);
  });

  it('is never redirected to a URI that its client has not registered', async () => {
    const { host } = await start();
    const { client_id } = await host.register({ redirect_uris: [REDIRECT, 'https://app.example.com/done'] });
    const others = [
      `${REDIRECT}/x`,
      `${REDIRECT}?x`,
      'http://localhost/callback',
      'https://app.example.com:444/done',
    ];
    const urls = others.flatMap((redirect_uri) => [
      host.authorizeUrl(client_id, { redirect_uri }),
      host.authorizeUrl(client_id, { redirect_uri, response_type: 'token' }),
    ]);
    for (const url of [...urls, host.authorizeUrl('unknown'), host.authorizeUrl('\0')]) {
      const response = await host.browser().fetch(url);
      expect([response.status, response.headers.get('location')], url).toEqual([400, null]);
      expect(await response.text()).toMatch(/invalid_redirect_uri|invalid_client/);
    }
  });

  it("may ask for any scopes, which never become the caller's, and reach the provider no more than resource does", async () => {
    const { host, idp } = await start({ scopeClaims: ['groups', 'scope'] });
    const asked = { scope: 'openid admins * made:up', nonce: 'n', resource: host.url };
    const tokens = await host.signIn('clerk', undefined, asked);
    const renewed = await host.refresh(tokens, { scope: 'admins more' });

    expect(tokens.id_token).toBeUndefined();
    expect(await host.whoami(renewed)).toMatchObject({ scopes: expect.arrayContaining(['support']) });
    expect(JSON.stringify(await host.whoami(renewed))).not.toMatch(/admins|made:up|\*/);
    expect(JSON.stringify(idp.requests.map(({ params }) => params))).not.toMatch(/admins|made:up|resource/);
  });

  it("may have a state of 2 KiB beside long URLs, within a cookie's and a proxy's 4 KiB", async () => {
    const { host } = await start({}, { http: { publicUrl: PUBLIC_URL } });
    const [state, path] = [1536, 300].map((bytes) => randomBytes(bytes).toString('base64url'));
    const redirect_uri = `https://app.example.com/${path}`;
    const { client_id } = await host.register({ redirect_uris: [redirect_uri] });
    const url = host.authorizeUrl(client_id, { state, redirect_uri });
    const browser = host.browser(redirect_uri);
    expect((await browser.signIn(url, 'clerk')).url.searchParams.get('error')).toBeNull();

    const [{ action, fields }] = (await browser.open(url)).forms;
    const { headers } = await browser.fetch(action, { method: 'POST', body: new URLSearchParams(fields) });
    expect([...headers].join('\r\n').length).toBeLessThan(4000);
    const done = await browser.open(headers.get('location') ?? '');
    expect(Object.fromEntries(done.url.searchParams)).toMatchObject({ state, code: expect.any(String) });
  });

  it('stores nothing before the provider has vouched for someone', async () => {
    const store = storeFile();
    const { host } = await start({}, { store });
    const { client_id } = await host.register();
    const before = statSync(store).mtimeMs;
    for (let count = 0; count < 3; count++) {
      const browser = host.browser();
      const login = await browser.submit(await browser.open(host.authorizeUrl(client_id)));
      expect(login.forms[0]?.fields).toHaveProperty('login');
    }
    expect(statSync(store).mtimeMs).toBe(before);
  });
});

describe('consent', () => {
  async function shown(metadata = {}, fields = {}) {
    const { host, idp } = await start();
    const browser = host.browser();
    const url = host.authorizeUrl((await host.register(metadata)).client_id, fields);
    return { host, idp, browser, url, page: await browser.open(url) };
  }

  it('comes before the provider, names the client and its redirect as text, and cannot be framed', async () => {
    const { page, idp } = await shown({ client_name: '<script>Notes\u202e</script>' }, { scope: '<b>all' });

    expect(page.text).toContain('<script>Notes </script>');
    expect(page.text).toContain(`this computer ${REDIRECT} Asks for <b>all`);
    expect(page.html).not.toMatch(/<script|<b>/);
    expect(page.forms.map(({ buttons }) => buttons.map(({ label }) => label))).toEqual([['Allow', 'Deny']]);
    expect(page.headers.get('content-security-policy')).toContain("frame-ancestors 'none'");
    // Chrome would apply it to the redirects that follow the form.
    expect(page.headers.get('content-security-policy')).not.toContain('form-action');
    expect(idp.requests).toEqual([]);
  });

  it('cannot be given from another browser, from another site, with a changed form or late', async () => {
    const { host, browser, url, page, idp } = await shown();
    const [{ action, fields }] = page.forms;
    const other = host.browser();
    await other.open(url);
    const send = async (from = browser, request = fields.request, headers = {}) =>
      (await from.fetch(action, { method: 'POST', body: new URLSearchParams({ request }), headers })).status;

    expect(await send(host.browser())).toBe(403);
    expect(await send(other)).toBe(403);
    expect(await send(browser, fields.request, { 'sec-fetch-site': 'same-site' })).toBe(403);
    expect(await send(browser, fields.request.replace('.ey', '.ez'))).toBe(403);
    expect(idp.requests).toEqual([]);
    expect(await send()).toBe(303);
    const cookie = await browser.cookies.getCookieString(action);
    later(601_000);
    expect(await send(host.browser(), fields.request, { cookie })).toBe(403);
  });

  it('is asked again of a browser that the provider already knows, and an earlier form stays good', async () => {
    const { browser, url, page } = await shown();
    expect((await browser.signIn(url, 'clerk')).url.searchParams.has('code')).toBe(true);

    expect((await browser.open(url)).forms[0]?.buttons[0]?.label).toBe('Allow');
    expect((await browser.submit(page)).url.searchParams.has('code')).toBe(true);
  });

  it('that is denied, here or at the provider, tells the client', async () => {
    const { host, browser, page } = await shown();
    const denied = await browser.submit(page, {}, 'Deny');
    const cancelled = await browser.submit(await browser.submit(page), {}, 'Cancel');
    for (const { url } of [denied, cancelled])
      expect(Object.fromEntries(url.searchParams)).toEqual({
        error: 'access_denied',
        error_description: expect.any(String),
        state: 'the state',
        iss: host.issuer,
      });
  });

  it('says so when the provider is down, and works once it is back', async () => {
    const { browser, page, idp } = await shown();
    idp.isDown = true;
    expect(await browser.submit(page)).toMatchObject({
      status: 503,
      text: expect.stringContaining('provider'),
    });
    idp.isDown = false;
    later(60_000);
    expect((await browser.submit(page)).forms[0]?.fields).toHaveProperty('login');
  });
});
