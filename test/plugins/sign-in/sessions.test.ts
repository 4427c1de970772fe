import { createHash } from 'node:crypto';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ToolError } from 'flowforge-mcp';
import { SignJWT } from 'jose';
import { describe, expect, test } from 'vitest';
import { guard } from '../../support/hooks.js';
import { pages, snippetsOf } from '../../support/pages.js';
import { project, ROOT } from '../../support/process.js';
import { Browser } from '../../support/sign-in/browser.js';
import { KEY, KEYS, skipMinutes, startCompany, startProvider, startSite, storeFile } from './site.js';

async function paste(site: { notes: string }, key = KEY, browser = new Browser()) {
  return { browser, page: await browser.submit(await browser.open(site.notes), { key }) };
}

async function sessionCookie(browser: Browser, url: string) {
  const cookie = (await browser.cookies.getCookies(url)).find(({ key }) => key.endsWith('.session'));
  if (!cookie) throw new Error('The browser has no session.');
  return cookie;
}

const post = (browser: Browser, url: string, fields: Record<string, string>, headers = {}) =>
  browser.fetch(url, { method: 'POST', body: new URLSearchParams(fields), headers });

describe('pasting a key', () => {
  test('signs the browser in as its caller, and goes back to the page', async () => {
    const site = await startSite({ auth: KEYS });
    const { browser, page: refused } = await paste(site, 'a-wrong-key');
    expect([refused.status, refused.text]).toEqual([401, expect.stringContaining('not accepted')]);
    expect(refused.html).not.toContain('a-wrong-key');
    for (const key of ['', 'ключ', 'a\r\nb'])
      expect((await browser.submit(refused, { key })).status).toBe(401);
    const page = await browser.submit(refused, { key: ` Bearer ${KEY}\n` });
    expect([page.url.href, page.text]).toEqual([site.notes, expect.stringContaining('Signed in as report')]);
    expect(await site.whoIs(browser)).toMatchObject({ callerId: 'report', isSignedIn: false });
  });

  test("is refused without this browser's form token, so nobody is signed in as someone else", async () => {
    const site = await startSite({ auth: KEYS });
    const [other, browser] = [new Browser(), new Browser()];
    const theirs = { ...(await other.open(site.notes)).forms[0]?.fields, key: KEY };
    const url = `${site.base}/sign-in`;
    for (const fields of [theirs, { key: KEY, csrf: '' }])
      expect((await post(browser, url, fields)).status).toBe(403);
    const own = { ...(await browser.open(site.notes)).forms[0]?.fields, key: KEY };
    expect((await post(browser, url, theirs)).status).toBe(403);
    expect((await post(browser, url, own, { 'sec-fetch-site': 'same-site' })).status).toBe(403);
    expect(await site.whoIs(browser)).toBe(303);
  });

  test('is offered beside oidc only if auth has another method', async () => {
    const { provider, site, browser } = await startCompany();
    expect((await browser.open(`${site.notes}?paste`)).url.origin).toBe(provider.issuer);
    await site.reload({ auth: [provider.auth, KEYS] });
    expect((await browser.open(site.notes)).url.origin).toBe(provider.issuer);
    const choice = await browser.open(`${site.base}/sign-in`);
    expect([Object.keys(choice.links), choice.forms.length]).toEqual([
      [`Sign in at ${new URL(provider.issuer).host}`],
      1,
    ]);
    await browser.signIn(site.notes, 'clerk');
    await paste({ notes: `${site.notes}?paste` }, KEY, browser);
    expect((await site.whoIs(browser)).sub).toBe('report');
    expect(provider.requests.at(-1)?.path).toBe('/token/revocation');
  });

  test('never leads away from the host', async () => {
    const site = await startSite({ auth: KEYS });
    const { browser } = await paste(site);
    const wanted = [
      'https://elsewhere.invalid',
      '//elsewhere.invalid',
      '/\\elsewhere.invalid',
      '@elsewhere.invalid',
      '.invalid',
      '/\t/x',
      '/..//x',
      `/${'x'.repeat(1024)}`,
      '/sign-in?next=/sign-in',
    ];
    for (const next of wanted) {
      const response = await browser.fetch(`${site.base}/sign-in?${new URLSearchParams({ next })}`);
      expect(response.headers.get('location'), next).toBe(`${site.base}/account`);
    }
  });
});

describe('a session', () => {
  test('has a cookie that opens nothing else, and neither it nor the key is readable in the store', async () => {
    const provider = await startProvider();
    const store = storeFile();
    const site = await startSite({ auth: [provider.auth, KEYS], store });
    const person = new Browser();
    await person.signIn(site.notes, 'clerk');
    const secrets = [KEY, provider.grants('authorization_code')[0]?.body.refresh_token];
    for (const browser of [person, (await paste({ notes: `${site.notes}?paste` })).browser]) {
      const { key, value } = await sessionCookie(browser, site.base);
      const { sessionId } = await site.whoIs(browser);
      secrets.push(value);
      for (const token of [
        value,
        `ffs_${value}`,
        sessionId,
        `ffs_${sessionId}`,
        `ffs_${sessionId}.${value}`,
      ]) {
        const headers = { authorization: `Bearer ${token}` };
        expect((await browser.fetch(`${site.base}/mcp`, { method: 'POST', headers })).status).toBe(401);
      }
      expect(await site.whoIs(new Browser(), { cookie: `${key}=${sessionId}` })).toBe(303);
    }
    expect(secrets.filter((secret) => readFileSync(store).includes(secret))).toEqual([]);
  });

  test('follows blocks, required scopes and revoked keys at each request', async () => {
    let isBlocked = false;
    const admit = () => {
      if (isBlocked) throw new ToolError('You are <blocked>.');
    };
    const site = await startSite({ auth: KEYS, plugins: [guard('admit', admit)] });
    const { browser } = await paste(site);
    isBlocked = true;
    expect(await browser.open(site.notes)).toMatchObject({
      status: 403,
      text: expect.stringContaining('You are <blocked>.'),
    });
    expect((await paste(site)).page.status).toBe(403);
    isBlocked = false;
    await site.reload({ auth: { ...KEYS, requiredScopes: ['staff'] } });
    expect(await site.whoIs(browser)).toBe(403);
    await site.reload({ auth: { type: 'api-key', secret: 'another-key-altogether' } });
    expect(await site.whoIs(browser)).toBe(303);
    await site.reload({ auth: KEYS });
    expect(await site.whoIs(browser)).toBe(303);
  });

  test('ends with its token, or after eight hours', async () => {
    const secret = 'a signing secret of thirty-two bytes';
    const site = await startSite({ auth: [KEYS, { type: 'jwt', secret }] });
    const token = await new SignJWT({ sub: 'clerk' })
      .setProtectedHeader({ alg: 'HS256' })
      .setExpirationTime('1h')
      .sign(Buffer.from(secret));
    const cookies: string[] = [];
    for (const key of [token, KEY])
      cookies.push(await (await paste(site, key)).browser.cookies.getCookieString(site.base));
    const visitors = () =>
      Promise.all(cookies.map(async (cookie) => (await site.whoIs(new Browser(), { cookie })).sub));
    expect(await visitors()).toEqual(['clerk', 'report']);
    skipMinutes(8 * 60 - 1);
    expect(await visitors()).toEqual([undefined, 'report']);
    skipMinutes(2);
    expect(await visitors()).toEqual([undefined, undefined]);
  });

  test("is one of a caller's last twenty", async () => {
    const other = { name: 'other', secret: 'the-key-of-another-caller', scopes: [] };
    const site = await startSite({ auth: { ...KEYS, keys: [...KEYS.keys, other] } });
    const browsers = [];
    for (const key of [other.secret, ...Array(21).fill(KEY)]) browsers.push((await paste(site, key)).browser);
    const visitors = await Promise.all(browsers.slice(0, 3).map((browser) => site.whoIs(browser)));
    expect(visitors).toMatchObject([{ sub: 'other' }, 303, { sub: 'report' }]);
  });

  test('takes a form only with its own token', async () => {
    const site = await startSite({ auth: KEYS });
    const [{ browser, page }, other] = [await paste(site), await paste(site)];
    expect((await browser.submit(page, { note: 'this' })).html).toBe('Saved this');
    for (const url of [site.notes, `${site.base}/sign-out`]) {
      for (const csrf of ['', String(other.page.forms[0]?.fields.csrf)])
        expect((await post(browser, url, { csrf })).status).toBe(403);
      expect((await browser.fetch(url, { method: 'POST', body: '{}' })).status).toBe(403);
    }
    expect((await new Browser().submit(page)).status).toBe(401);
  });

  test('ends at sign-out, for a copy of its cookie too', async () => {
    const site = await startSite({ auth: KEYS });
    const { browser, page } = await paste(site);
    const cookie = await browser.cookies.getCookieString(site.base);
    const question = await browser.open(String(page.links['Sign out']));
    expect((await site.whoIs(browser)).sub).toBe('report');
    expect((await browser.submit(question)).text).toContain('You are signed out');
    expect(await site.whoIs(new Browser(), { cookie })).toBe(303);
  });

  test('is not needed by a request with its own key, whose forms still need a token', async () => {
    const site = await startSite({ auth: { ...KEYS, header: 'X-Company-Key' } });
    const browser = new Browser();
    expect((await site.whoIs(browser, { authorization: `Bearer ${KEY}` })).sub).toBe('report');
    expect(await site.whoIs(browser, { authorization: 'Bearer wrong' })).toBe(303);
    const headers = { 'x-company-key': KEY, authorization: "Bearer a-gateway's" };
    const page = await browser.open(site.notes, { headers });
    expect(page.links).toEqual({});
    expect((await post(browser, site.notes, {}, headers)).status).toBe(403);
    expect((await post(browser, site.notes, { ...page.forms[0]?.fields }, headers)).status).toBe(200);
  });

  test("works under a proxy's prefix, with a __Host- cookie", async () => {
    const provider = await startProvider();
    const site = await startSite({
      auth: provider.auth,
      http: { port: 0, publicUrl: 'https://example.com/tools' },
    });
    const browser = new Browser({ route: ({ href }) => href.replace(site.base, site.origin) });
    const page = await browser.signIn(site.notes, 'clerk');
    expect([page.url.href, page.links]).toEqual([site.notes, { 'Sign out': `${site.base}/sign-out` }]);
    expect(await sessionCookie(browser, site.base)).toMatchObject({
      key: expect.stringMatching(/^__Host-/),
      ...{ secure: true, httpOnly: true, sameSite: 'lax', hostOnly: true },
    });
    const climbing = await browser.fetch(`${site.base}/sign-in?next=/%252e%252e/../other`);
    expect(climbing.headers.get('location')).toBe(`${site.base}/other`);
  });

  test('begins for someone who types localhost', async () => {
    const { site } = await startCompany();
    const browser = new Browser({ route: ({ href }) => href.replace('localhost', '127.0.0.1') });
    const typed = site.notes.replace('127.0.0.1', 'localhost');
    expect((await browser.signIn(typed, 'clerk')).url.href).toBe(site.notes);
    expect((await browser.open(typed)).url.href).toBe(site.notes);
    expect(browser.history.filter(({ pathname }) => pathname === '/auth')).toHaveLength(1);
  });
});

test('a page keeps text as text, runs no script, and is neither framed nor cached', async () => {
  const { provider, site, browser } = await startCompany();
  provider.users.clerk = { name: '<img src=x>' };
  const { html, text, headers } = await browser.signIn(site.notes, 'clerk');
  expect(text).toContain('Signed in as <img src=x> Sign out Your <notes>');
  const style = createHash('sha256')
    .update(String(/<style>(.*)<\/style>/s.exec(html)?.[1]))
    .digest('base64');
  expect(Object.fromEntries(headers)).toMatchObject({
    'content-security-policy': `default-src 'none'; style-src 'sha256-${style}'; img-src data:; base-uri 'none'; frame-ancestors 'none'`,
    'x-frame-options': 'DENY',
    'cache-control': 'no-store',
    'referrer-policy': 'same-origin',
  });
});

test('the plugin in pages.md saves a status', async () => {
  const folder = project(
    Object.fromEntries(pages.filter(({ name }) => name === 'docs/pages.md').flatMap(snippetsOf)),
  );
  symlinkSync(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  const { default: plugin } = await import(join(folder, 'docs/pages.md/plugins/status.ts'));
  const site = await startSite({ auth: KEYS, plugins: [plugin] });
  const { browser, page } = await paste({ notes: `${site.base}/status` });
  await browser.submit(page, { status: '"away"' });
  expect((await browser.open(page.url)).forms[0]?.fields.status).toBe('"away"');
});
