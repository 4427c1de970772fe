// Each way of signing in to the console, in Chromium.
import { createServer } from 'node:http';
import { join } from 'node:path';
import { type AuditLine, type ConfigInput, definePlugin } from 'flowforge-mcp';
import type { Page } from 'playwright-core';
import { expect, onTestFinished, test } from 'vitest';
import { standalone } from '../cluster/deployment.js';
import { Server } from '../cluster/servers.js';
import { Front } from '../plugins/sign-in/server/support.js';
import { startProvider } from '../plugins/sign-in/site.js';
import { freePort, listen } from '../support/auth/sockets.js';
import { startReloadable } from '../support/clients.js';
import { hook } from '../support/hooks.js';
import { project } from '../support/process.js';
import { LINK, sessionWith } from './links.js';
import {
  ADMIN_KEY,
  ALL_RIGHTS,
  AUTH,
  expectAccessible,
  expectFitsPhone,
  newPage,
  screenshots,
  startConsole,
  tokenFor,
} from './support.js';

const KEYS = { type: 'api-key' as const, keys: [{ name: 'admin', secret: ADMIN_KEY, scopes: ALL_RIGHTS }] };
const SIGN_IN = 'Sign in to the console';

const shows = (page: Page, name: string) => page.getByRole('heading', { level: 1, name }).waitFor();
const alert = (page: Page) => page.getByRole('alert').innerText();
const signOut = (page: Page) => page.getByRole('button', { name: 'Sign out' }).click();

async function paste(page: Page, key: string): Promise<void> {
  await page.getByLabel('API key or token').fill(key);
  await page.keyboard.press('Enter');
}

async function logIn(page: Page, user: string): Promise<void> {
  await page.getByRole('link', { name: /^Sign in at / }).click();
  await page.getByLabel('User').fill(user);
  await page.getByRole('button', { name: 'Log in' }).click();
}

async function review(page: Page, name: string): Promise<void> {
  await expectAccessible(page);
  await expectFitsPhone(page);
  await screenshots(page, name);
}

async function start(config: ConfigInput) {
  const lines: AuditLine[] = [];
  const trail = definePlugin({ name: 'trail', hooks: [hook('audit', (line) => void lines.push(line))] });
  const host = await startReloadable({ console: true, store: ':memory:', plugins: [trail], ...config });
  return { ...host, origin: new URL(host.url).origin, lines };
}

/** The manager may use the console, and the clerk may not. */
async function company() {
  const provider = await startProvider();
  Object.assign(provider.users.manager ?? {}, { groups: ALL_RIGHTS });
  return provider;
}

/** Gives the address at which nginx serves the host under /team. */
async function nginx(front: number, host: number): Promise<string> {
  const site = `server { listen 127.0.0.1:${front}; location /team/ { proxy_pass http://127.0.0.1:${host}/; } }`;
  const folder = project({ 'nginx.conf': standalone(site) });
  const args = ['-p', folder, '-e', 'stderr', '-c', join(folder, 'nginx.conf')];
  const server = new Server('nginx', args, 'start worker process');
  onTestFinished(async () => void (await server.stop()));
  await server.start();
  return `http://127.0.0.1:${front}/team`;
}

test('a pasted key opens the page that was asked for, and is kept only in the tab', async () => {
  const { origin } = await start({ auth: KEYS });
  const page = await newPage([origin]);
  await page.goto(`${origin}/console/#/calls?tool=x`);
  await paste(page, 'a-wrong-key');
  expect(await alert(page)).toContain('not accepted');
  await review(page, 'sign-in-key');

  await paste(page, ` Bearer ${ADMIN_KEY} `);
  await shows(page, 'Calls');
  await page.reload();
  await shows(page, 'Calls');
  expect(page.url()).toBe(`${origin}/console/#/calls?tool=x`);
  expect(JSON.stringify(await page.context().storageState())).toBe('{"cookies":[],"origins":[]}');

  await signOut(page);
  await shows(page, SIGN_IN);
  expect(await page.evaluate('JSON.stringify(sessionStorage)')).not.toContain(ADMIN_KEY);
});

test('a tab whose key is revoked goes to the sign-in, and stops asking', async () => {
  const { origin, reload, lines } = await start({ auth: KEYS });
  const page = await newPage([origin]);
  await page.clock.install();
  await page.goto(`${origin}/console`);
  await paste(page, ADMIN_KEY);
  await shows(page, 'Overview');

  await reload({
    auth: { ...KEYS, keys: [{ name: 'next', secret: 'the-secret-of-the-next-key', scopes: ['*'] }] },
  });
  await expect.poll(() => page.clock.fastForward(60_000).then(() => page.title())).toBe(SIGN_IN);
  expect(await alert(page)).toContain('Your session has ended');
  const asked: string[] = [];
  page.on('request', (request) => asked.push(request.url()));
  await page.clock.runFor(600_000);
  expect(asked).toEqual([]);
  expect(lines.map(({ outcome }) => outcome)).toContain('unauthenticated');
});

test('someone without the scope, or who is blocked, is told why', async () => {
  const { origin } = await start({ auth: AUTH as ConfigInput['auth'] });
  const page = await newPage([origin]);
  await page.goto(origin);
  await paste(page, await tokenFor(['console:admin'], { sub: 'clerk', email: 'clerk@example.com' }));
  await shows(page, 'You have no access to the console');
  expect(await page.getByRole('main').innerText()).toMatch(/clerk@example\.com.*console:read/s);
  expect(await page.getByRole('link', { name: 'Go to your account' }).getAttribute('href')).toBe(
    `${origin}/account`,
  );
  await review(page, 'sign-in-no-rights');

  const blocked = await page.request.post(`${origin}/console/api/block`, {
    headers: { authorization: `Bearer ${ADMIN_KEY}` },
    data: { caller: 'clerk' },
  });
  expect(blocked.status()).toBe(200);
  await expect
    .poll(() => page.reload().then(() => page.getByRole('main').innerText()))
    .toContain('is blocked');
  await review(page, 'sign-in-blocked');
  await signOut(page);
  await shows(page, SIGN_IN);
});

test("without auth, the printed link signs in once, also under nginx's prefix that the config does not know", async () => {
  const host = await startConsole({ auth: undefined });
  const [link = ''] = await host.logged(LINK);
  const { origin, port, hash } = new URL(link);
  const base = await nginx(await freePort(), Number(port));
  const [page, late] = [await newPage([new URL(base).origin]), await newPage([origin])];
  await page.goto(`${base}/`);
  await shows(page, SIGN_IN);
  await review(page, 'sign-in-link');

  await page.goto(`${base}/console${hash}`);
  await shows(page, 'Overview');
  expect(page.url()).not.toContain('token');
  await page.goto(`${base}/console/#/calls`);
  await shows(page, 'Calls');

  await late.goto(link);
  expect(await alert(late)).toContain('has been used');
  expect(late.url()).toBe(`${origin}/console`);

  const token = String(await page.evaluate('sessionStorage.getItem("flowforge:/team/console")'));
  expect((await sessionWith(origin, token)).status).toBe(200);
  await signOut(page);
  await shows(page, SIGN_IN);
  expect((await sessionWith(origin, token)).status).toBe(401);
});

test("through oidc a person returns to their page, and their client's token opens nothing", async () => {
  const provider = await company();
  const { origin, url } = await start({ auth: [provider.auth, KEYS] });
  const page = await newPage([origin, provider.issuer]);
  await page.goto(`${origin}/console#/calls?tool=a%26b`);
  await shows(page, SIGN_IN);
  await review(page, 'sign-in-oidc');
  const { access_token } = await new Front(url).signIn('manager');
  await paste(page, access_token);
  expect(await alert(page)).toContain('not accepted');

  await logIn(page, 'manager');
  await shows(page, 'Calls');
  expect(page.url()).toBe(`${origin}/console#/calls?tool=a%26b`);
  await signOut(page);
  await shows(page, SIGN_IN);
  expect(await page.context().cookies(origin)).not.toContainEqual(
    expect.objectContaining({ name: 'flowforge.session' }),
  );
});

test('a page on another local port can neither read, change nor frame the console', async () => {
  const provider = await company();
  const { origin, lines } = await start({ auth: provider.auth });
  const other = await listen(
    createServer((_, response) => response.setHeader('content-type', 'text/html').end()),
  );
  onTestFinished(other.close);
  const otherOrigin = `http://127.0.0.1:${other.port}`;
  const page = await newPage([origin, provider.issuer, otherOrigin]);
  await page.goto(`${origin}/console`);
  await logIn(page, 'manager');
  await shows(page, 'Overview');

  // The browser logs each refusal as an error.
  page.context().removeAllListeners('console');
  await page.goto(otherOrigin);
  const api = `${origin}/console/api`;
  const outcomes = await page.evaluate(`Promise.allSettled([
    fetch('${api}/session', { credentials: 'include' }),
    fetch('${api}/session/end', { method: 'POST', credentials: 'include', headers: { 'content-type': 'application/json' } }),
    fetch('${api}/session/end', { method: 'POST', credentials: 'include', mode: 'no-cors', body: '{}' }),
  ]).then((all) => all.slice(0, 2).map(({ status }) => status))`);
  expect(outcomes).toEqual(['rejected', 'rejected']);
  expect(lines.filter(({ route }) => route?.startsWith('POST /console'))).toEqual([]);

  await page.setContent(`<iframe src="${origin}/console"></iframe><a href="${api}/session">Data</a>`);
  expect(page.frames()[1]?.url()).not.toContain('/console');
  await page.getByRole('link').click();
  await page.getByText("Only the console's own pages").waitFor();
});

test('a cookie that cannot stick is explained, and nothing redirects', async () => {
  const provider = await company();
  const { origin } = await start({
    auth: provider.auth,
    http: { port: 0, publicUrl: 'https://mcp.example.com' },
  });
  const page = await newPage([origin]);
  await page.goto(`${origin}/console?to=/calls`);
  expect(await alert(page)).toContain('did not keep the session');
  await page.getByText('keeps it only over https').waitFor();
  expect(await page.getByRole('link').getAttribute('href')).toMatch(
    /^https:\/\/mcp\.example\.com\/sign-in\?/,
  );
  expect(await page.getByLabel('API key or token').count()).toBe(0);
  await screenshots(page, 'sign-in-http');
});

test("behind nginx, oidc works under the public address's prefix", async () => {
  const [provider, front, port] = [await company(), await freePort(), await freePort()];
  const base = await nginx(front, port);
  await start({ auth: provider.auth, http: { port, publicUrl: base } });
  const page = await newPage([new URL(base).origin, provider.issuer]);
  await page.goto(`${base}/#/calls`);
  await logIn(page, 'manager');
  await shows(page, 'Calls');
  expect(page.url()).toBe(`${base}/console#/calls`);
  expect(await page.getByRole('link', { name: 'Account' }).getAttribute('href')).toBe(`${base}/account`);
  await signOut(page);
  await shows(page, SIGN_IN);
});
