// Who may use the console's routes, and from where.
import { createHash } from 'node:crypto';
import { type ConfigInput, definePlugin, Service, z } from 'flowforge-mcp';
import webConsole from 'flowforge-mcp/console';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { ownMetadata, type RouteOptions } from '../../core/authoring/metadata.js';
import { parseConfig } from '../../core/config/parse.js';
import type { AuditLine } from '../../core/index.js';
import { Stores } from '../../core/store/index.js';
import { skipMinutes, startProvider, storeFile } from '../plugins/sign-in/site.js';
import { recordingLog } from '../support/auth/log.js';
import { initialize, post, startReloadable } from '../support/clients.js';
import { hook, route } from '../support/hooks.js';
import { Browser } from '../support/sign-in/browser.js';
import { tool } from '../support/test-host.js';
import { LINK, sessionFor, sessionWith, trade } from './links.js';

const SCOPES = {
  nobody: ['other'],
  reader: ['console:read'],
  blind: ['console:payloads', 'console:admin'],
  admin: ['console:read', 'console:payloads', 'console:admin'],
};
const keyOf = (name: string) => `the-secret-of-the-key-${name}`;
const as = (name: keyof typeof SCOPES) => ({ authorization: `Bearer ${keyOf(name)}` });
const keysWith = (scopes: Record<string, string[]>) => ({
  type: 'api-key' as const,
  keys: Object.entries(scopes).map(([name, held]) => ({ name, secret: keyOf(name), scopes: held })),
});
const KEYS = keysWith(SCOPES);
const JSON_TYPE = { 'content-type': 'application/json' };

const ROUTES = (webConsole.routes ?? []).map(
  (target) => Object(ownMetadata(target)?.role).options as RouteOptions,
);
const API = ROUTES.filter(({ path }) => path.startsWith('/console/api/'));
/** These need no scope of the console's: an approver needs only the policy's. */
const FOR_ANY_USER = /^\/console\/api\/(session|approvals)\b/;
/** A reader may call the tools that their own scopes allow. */
const FOR_READERS = /^\/console\/api\/try\b/;

async function start(config: ConfigInput = {}) {
  const lines: AuditLine[] = [];
  const links: string[] = [];
  const stderr = vi.spyOn(process.stderr, 'write').mockImplementation((text) => {
    links.push(...(LINK.exec(String(text)) ?? []));
    return true;
  });
  onTestFinished(() => stderr.mockRestore());
  const trail = definePlugin({ name: 'trail', hooks: [hook('audit', (line) => void lines.push(line))] });
  const plugins = [trail, ...(config.plugins ?? [])];
  const { url, reload } = await startReloadable({ console: true, store: ':memory:', ...config, plugins });
  const { origin } = new URL(url);
  const send = ({ method, path }: Pick<RouteOptions, 'path'> & { method: string }, headers: object = {}) =>
    fetch(origin + path.replace('*', 'app.js'), {
      method,
      headers: { ...(method === 'POST' && JSON_TYPE), ...headers },
      body: method === 'POST' ? '{}' : undefined,
      redirect: 'manual',
    });
  const get = (path: string, headers?: object) => send({ method: 'GET', path }, headers);
  const link = () => vi.waitUntil(() => links[0], { interval: 5, timeout: 20_000 });
  return { url, origin, reload, lines, links, link, send, get };
}

test('a visitor who offers no credential is not audited as refused, and one with a wrong key is', async () => {
  const { get, lines } = await start({ auth: KEYS });
  const path = '/console/api/session?optional';
  const visit = await get(path);
  expect([visit.status, await visit.json()]).toMatchObject([200, { signIn: { key: true } }]);
  for (const headers of [{ authorization: 'Bearer wrong' }, { 'x-api-key': 'wrong' }])
    expect((await get(path, headers)).status).toBe(401);
  await expect
    .poll(() => lines.map(({ outcome }) => outcome))
    .toEqual(['unauthenticated', 'unauthenticated']);
});

test('no key is made with a scope that the console does not have', async () => {
  const { origin } = await start({ auth: { ...KEYS, managed: true }, store: storeFile() });
  const response = await fetch(`${origin}/console/api/keys`, {
    method: 'POST',
    headers: { ...JSON_TYPE, ...as('admin') },
    body: JSON.stringify({ name: 'typo', scopes: ['shop console:raed'] }),
  });
  expect([response.status, await response.text()]).toEqual([
    400,
    expect.stringContaining('no scope console:raed'),
  ]);
});

describe('every route', () => {
  test('is the shell or below /console/api, and only a POST changes anything', () => {
    expect(ROUTES.filter((one) => !API.includes(one)).map(({ path }) => path)).toEqual([
      '/console',
      '/console/*',
    ]);
    expect(ROUTES.filter(({ method }) => method !== 'GET' && method !== 'POST')).toEqual([]);
  });

  test('refuses the anonymous and too few scopes, is audited as refusing, and takes only JSON', async () => {
    const { send, lines } = await start({ auth: KEYS, unscoped: 'deny' });
    for (const one of API) {
      const name = `${one.method} ${one.path}`;
      const anonymous = await send(one);
      expect(anonymous.status, name).toBe(401);
      expect(anonymous.headers.get('cache-control'), name).toBe('no-store');
      if (FOR_ANY_USER.test(one.path)) continue;
      const needsAdmin = one.method === 'POST' && !FOR_READERS.test(one.path);
      for (const who of needsAdmin ? (['blind', 'reader'] as const) : (['nobody', 'blind'] as const))
        expect((await send(one, as(who))).status, `${name} as ${who}`).toBe(403);
    }
    await expect.poll(() => lines.length).toBeGreaterThanOrEqual(API.length);
    for (const { caller, outcome, missingScopes } of lines as (AuditLine & { missingScopes?: string[] })[]) {
      expect(outcome).toBe(caller === 'anonymous' ? 'unauthenticated' : 'forbidden');
      if (caller !== 'anonymous')
        expect(missingScopes).toContain(caller === 'reader' ? 'console:admin' : 'console:read');
    }
    for (const one of API.filter(({ method }) => method === 'POST'))
      for (const type of ['text/plain', 'application/x-www-form-urlencoded', 'text/plain; application/json'])
        expect((await send(one, { ...as('admin'), 'content-type': type })).status, one.path).toBe(415);
  });

  test('refuses the anonymous without auth too, on a public address', async () => {
    const { send } = await start({
      auth: { type: 'none' },
      http: { port: 0, publicUrl: 'https://mcp.example.com' },
    });
    for (const one of API)
      for (const headers of [{}, as('admin')]) expect((await send(one, headers)).status, one.path).toBe(401);
  });

  test('refuses another origin, even a local port or one that http allows, and sends no CORS header', async () => {
    const { send, origin, url } = await start({
      auth: KEYS,
      http: { port: 0, allowedOrigins: ['https://app.example.com'] },
    });
    const otherPort = { origin: 'http://127.0.0.1:1' };
    for (const one of ROUTES) {
      const refused = [
        send(one, { ...as('admin'), ...otherPort }),
        send(one, { ...as('admin'), origin: 'https://app.example.com' }),
        send(one, { ...as('admin'), 'sec-fetch-site': 'same-site' }),
        send({ ...one, method: 'OPTIONS' }, { ...otherPort, 'access-control-request-method': one.method }),
      ];
      const responses = await Promise.all([...refused, send(one, { origin })]);
      expect(
        responses.map(({ status }) => status === 403),
        one.path,
      ).toEqual([true, true, true, true, false]);
      expect(responses.flatMap(({ headers }) => [...headers.keys()]).join()).not.toContain('access-control');
    }
    const mcp = await post(url, initialize(), { ...as('admin'), ...otherPort });
    expect(mcp.headers.get('access-control-allow-origin')).toBe(otherPort.origin);
  });

  test('that reads is open to a link, and gives no secret of the config', async () => {
    const secret = 'the-secret-of-an-upstream';
    @Service()
    class Upstream {
      health() {
        throw new Error(`The key ${secret} was refused.`);
      }
    }
    const crm = definePlugin({
      name: 'crm',
      providers: [Upstream],
      options: z.object({ apiKey: z.string() }),
      tools: [tool('find')],
    });
    const { send, link } = await start({ plugins: [{ use: crm, options: { apiKey: secret } }] });
    const authorization = `Bearer ${await sessionFor(await link())}`;
    const texts = [];
    for (const one of API.filter(({ method }) => method === 'GET')) {
      const response = await send(one, { authorization });
      // Some need a query.
      expect([200, 400, 404], one.path).toContain(response.status);
      texts.push(await response.text());
    }
    expect(texts.join()).toContain('The key [redacted] was refused.');
    expect(texts.join()).not.toContain(secret);
  });
});

test('/ leads to the shell, which is public, holds no data, has a strict policy, and its files have ETags', async () => {
  const { get, origin } = await start({ auth: KEYS, name: 'secret-name' });
  expect((await get('/')).headers.get('location')).toBe('./console');
  for (const path of ['/console', '/console/']) {
    const page = await get(path);
    const html = await page.text();
    expect(html).not.toContain('secret-name');
    expect(Object.fromEntries(page.headers)).toMatchObject({
      'x-frame-options': 'DENY',
      'x-content-type-options': 'nosniff',
      'referrer-policy': 'no-referrer',
      'content-security-policy': expect.stringMatching(
        /^default-src 'none'; script-src 'self'; style-src 'self';.*frame-ancestors 'none'; require-trusted-types-for/,
      ),
    });
    const files = [...html.matchAll(/(?:src|href)="(?!data:)(.*?)"/g)].map(
      ([, file = '']) => new URL(file, origin + path).href,
    );
    expect(files).toEqual([`${origin}/console/app.css`, `${origin}/console/app.js`]);
  }
  const [packed, plain] = [
    await get('/console/app.js'),
    await get('/console/app.js', { 'accept-encoding': 'gzip;q=0' }),
  ];
  expect([packed, plain].map(({ headers }) => headers.get('content-encoding'))).toEqual(['gzip', null]);
  expect(await packed.text()).toBe(await plain.text());
  expect((await get('/console/app.js', { 'if-none-match': packed.headers.get('etag') })).status).toBe(304);
  for (const path of ['/console/..%2findex.js', '/console/api/none'])
    expect((await get(path)).status).toBe(404);
});

test('a lost scope and a revoked key apply to the next request', async () => {
  const { get, reload } = await start({ auth: KEYS });
  const can = async () => Object(await (await get('/console/api/session', as('admin'))).json()).can;
  expect(await can()).toEqual({ read: true, payloads: true, admin: true });
  await reload({ auth: keysWith({ admin: SCOPES.blind }) });
  expect(await can()).toEqual({ read: false, payloads: false, admin: false });
  await reload({ auth: keysWith({ reader: SCOPES.reader }) });
  expect((await get('/console/api/session', as('admin'))).status).toBe(401);
});

describe('a one-time link', () => {
  test('works once, outlives a reload, is audited, and is nothing once auth is on', async () => {
    const { origin, reload, lines, links, link, send } = await start();
    const printed = await link();
    expect((await sessionWith(origin, printed.split('=')[1] ?? '')).status).toBe(401);
    await reload({});
    const answers = await Promise.all([1, 2, 3].map(() => trade(printed)));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 401, 401]);
    const { token } = Object(await answers.find(({ ok }) => ok)?.json());
    const session = Object(await (await sessionWith(origin, token)).json());
    expect(session).toMatchObject({ signedInWith: 'link', can: { read: true, payloads: true, admin: true } });
    expect(links).toHaveLength(1);

    await reload({ auth: KEYS });
    expect((await sessionWith(origin, token)).status).toBe(401);
    await reload({});
    const end = { method: 'POST', path: '/console/api/session/end' };
    expect((await send(end, { authorization: `Bearer ${token}` })).status).toBe(200);
    expect((await sessionWith(origin, token)).status).toBe(401);
    expect(lines.filter(({ outcome }) => outcome === 'ok')).toMatchObject(
      ['sign-in', 'sign-out'].map((action) => ({ action, signedInWith: 'link', user: session.name })),
    );

    await vi.waitUntil(() => links[1]);
    await reload({ auth: KEYS });
    expect((await trade(links[1] ?? '')).status).toBe(401);
  });

  test('that is stored in version 1 still works', async () => {
    const store = storeFile();
    const stores = new Stores(parseConfig({ plugins: [], store }), recordingLog().log);
    const hash = createHash('sha256').update('abc').digest('base64url');
    await stores.of('flowforge-mcp/console').set(`link:${hash}`, { version: 1, user: 'operator' });
    await stores.close();
    const { origin } = await start({ store });
    const session = await sessionFor(`${origin}/console#token=abc`);
    expect(await (await sessionWith(origin, session)).json()).toMatchObject({ name: 'operator' });
  });

  test('expires after an hour, and its session after eight', async () => {
    const used = await start();
    const session = await sessionFor(await used.link());
    const unused = await (await start()).link();
    skipMinutes(61);
    expect((await trade(unused)).status).toBe(401);
    expect((await sessionWith(used.origin, session)).status).toBe(200);
    skipMinutes(7 * 60);
    expect((await sessionWith(used.origin, session)).status).toBe(401);
  });
});

test("a cookie counts only from the identity provider, and a change needs the session's token", async () => {
  const provider = await startProvider();
  const { origin } = await start({ auth: [provider.auth, KEYS] });
  const api = `${origin}/console/api/session`;
  const [person, pasted] = [new Browser(), new Browser()];
  await person.signIn(`${origin}/sign-in?next=/console`, 'clerk');
  const { name, csrf } = Object(await (await person.fetch(api)).json());
  expect(name).toBe('clerk@example.com');
  const change = async (headers: object) =>
    (await person.fetch(`${api}/end`, { method: 'POST', body: '{}', headers: { ...JSON_TYPE, ...headers } }))
      .status;
  expect([
    await change({}),
    await change({ 'x-csrf-token': 'wrong' }),
    await change({ 'x-csrf-token': csrf }),
  ]).toEqual([403, 403, 200]);

  const account = await pasted.submit(await pasted.open(`${origin}/sign-in`), { key: keyOf('admin') });
  expect(account.text).toContain('Signed in as admin');
  expect((await pasted.fetch(api)).status).toBe(401);
});

describe('/', () => {
  const mine = (path: string) =>
    definePlugin({
      name: 'mine',
      routes: [route({ method: 'GET', path, public: true }, () => new Response('mine'))],
    });
  const withPage = definePlugin({
    name: 'page',
    dependsOn: ['flowforge-mcp/sign-in'],
    routes: mine('/page').routes,
  });

  test.each<[string, ConfigInput, string | null]>([
    [
      'the console at its public address',
      { http: { port: 0, publicUrl: 'https://example.com/a' } },
      'https://example.com/a/console',
    ],
    ['/account without a console', { console: false, auth: KEYS, plugins: [withPage] }, './account'],
    ['nothing without either', { console: false }, null],
  ])('leads to %s', async (_, config, location) => {
    const { get } = await start(config);
    expect((await get('/')).headers.get('location')).toBe(location);
    expect((await get('/', { accept: 'text/event-stream' })).status).toBe(404);
  });

  test.each(['/', '/*'])("is left to a plugin's route at %s", async (path) => {
    const { get } = await start({ auth: KEYS, plugins: [mine(path)] });
    expect(await (await get('/')).text()).toBe('mine');
    expect(await (await get('/console')).text()).toContain('<title>Console');
  });

  test('is left to the MCP endpoint', async () => {
    const { url, get } = await start({ http: { port: 0, path: '/' } });
    expect((await post(url, initialize())).status).toBe(200);
    expect((await get('/')).headers.get('location')).toBeNull();
    expect((await get('/console')).status).toBe(200);
  });
});
