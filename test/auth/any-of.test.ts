import { type ConfigInput, definePlugin, holdsScopes, Route, scopesSchema } from 'flowforge-mcp';
import { afterAll, describe, expect, it } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { bearer, challengeOf, guardFor } from '../support/auth/guard.js';
import { AUDIENCE, type Claims, Issuer } from '../support/auth/issuer.js';
import { statusOf } from '../support/auth/wire.js';
import { type Message, modern, startHttp, textOf } from '../support/clients.js';
import { tool } from '../support/test-host.js';

const issuer = await Issuer.start();
afterAll(issuer.close);

const oauth = { type: 'oauth', issuer: issuer.url, audience: AUDIENCE } as const;
const either = { anyOf: ['red', 'blue'] };
const holding = async (scope: unknown, more: Claims = {}) => bearer(await issuer.token({ scope, ...more }));

@Route({ method: 'GET', path: '/report', scopes: either })
class Report {
  run() {
    return new Response('ok');
  }
}

const shop = definePlugin({
  name: 'shop',
  tools: [
    tool('open', { run: (_, ctx) => String(holdsScopes(ctx, scopesSchema.parse(either))) }),
    tool('own', { scopes: { anyOf: ['x', 'y'] } }),
  ],
  routes: [Report],
});

async function start(entry: object = {}, config: ConfigInput = {}) {
  const { url } = await startHttp({ plugins: [{ use: shop, ...entry }], auth: oauth, ...config });
  const call = (name: string, headers = {}) => modern(url).send('tools/call', { name }, headers);
  const names = async (scope: unknown) => {
    const { result } = await modern(url).ask('tools/list', {}, await holding(scope));
    return result.tools.map(({ name }: Message) => name).join(' ');
  };
  return { url, call, names };
}

describe('anyOf', () => {
  it.each<[string, object, Record<string, string>]>([
    ['in a tool', {}, { red: 'open', x: 'open own', y: 'open own' }],
    ['in an entry', { scopes: either }, { x: '', red: 'open', blue: 'open', 'blue y': 'open own' }],
    ['in a list', { scopes: ['staff', either] }, { staff: '', 'red blue': '', 'staff blue': 'open' }],
    ['under a name', { overrides: { own: { scopes: either } } }, { x: 'open', blue: 'open own' }],
    [
      'under a glob',
      { overrides: { 'o*': { scopes: either } } },
      { x: '', red: 'open', 'red y': 'open own' },
    ],
  ])('%s means either', async (_, entry, expected) => {
    const { names } = await start(entry);
    for (const [scope, listed] of Object.entries(expected)) expect(await names(scope), scope).toBe(listed);
  });

  it('counts as a scope under unscoped: deny', async () => {
    const { names } = await start({}, { unscoped: 'deny' });
    expect([await names('y'), await names('red')]).toEqual(['own', '']);
  });

  it('guards routes and metrics', async () => {
    const { url } = await start({}, { http: { metrics: { scopes: either } } });
    for (const path of ['/report', '/metrics']) {
      const get = async (scope: string) =>
        statusOf(fetch(new URL(path, url), { headers: await holding(scope) }));
      expect([await get('red'), await get('blue'), await get('x')]).toEqual([200, 200, 403]);
    }
  });

  it('is checked by a plugin with holdsScopes, implied scopes included', async () => {
    const { url } = await start({}, { auth: { ...oauth, impliedScopes: { admin: ['blue'] } } });
    const holds = async (scope: string) =>
      textOf((await modern(url).ask('tools/call', { name: 'open' }, await holding(scope))).result);
    expect([await holds('admin'), await holds('x')]).toEqual(['true', 'false']);
  });

  it('in requiredScopes is not met by a group that is named like it, whose streams stay open', async () => {
    const { guard, status, admit } = await guardFor({ ...oauth, requiredScopes: either });
    expect(await status(await holding(['(red or blue)', 'red or blue', 'red blue']))).toBe(403);
    expect(await guard.stillAccepts(await admit(await holding(['blue', 'Domain Users'])))).toBe(true);
  });

  it('is the same in mcpServers and apis, which are checked twice', () => {
    const { mcpServers, apis } = parseConfig({
      mcpServers: { a: { command: 'a', scopes: either } },
      apis: { b: { spec: 'b', scopes: [either, { anyOf: ['x', 'x'] }] } },
    });
    expect(scopesSchema.parse(mcpServers?.a?.scopes)).toEqual(['(red or blue)']);
    expect(scopesSchema.parse(apis?.b?.scopes)).toEqual(['(red or blue)', 'x']);
  });
});

describe('a client', () => {
  it('finds every alternative in the metadata, and is asked for one', async () => {
    const { url, call } = await start({ scopes: either });
    const metadata = await fetch(new URL('/.well-known/oauth-protected-resource', url));
    expect(await metadata.json()).toMatchObject({ scopes_supported: ['red', 'blue', 'x', 'y'] });
    expect(challengeOf(await call('own')).scope).toBe('red x');
    expect(challengeOf(await call('own', await holding('blue')))).toMatchObject({
      scope: 'blue x',
      error_description: 'Missing scope: (x or y)',
    });
  });

  it('is asked for the alternative that its issuer grants, and for none if all are groups', async () => {
    const auth = { ...oauth, scopeClaims: ['scope', 'groups'], scopesSupported: ['y'] };
    const { call } = await start({ scopes: either }, { auth });
    expect(challengeOf(await call('own', await holding('', { groups: ['red'] }))).scope).toBe('y');
    expect(challengeOf(await call('own', await holding('y')))).not.toHaveProperty('error');
  });
});

const key = { name: 'a', secret: 'a-long-enough-secret' };
const EMPTY = { anyOf: [] };

it.each<[object, RegExp]>([
  [{ plugins: [{ use: 'a', scopes: EMPTY }] }, /plugins\.0\.scopes\.anyOf: List at least one scope/],
  [{ apis: { a: { overrides: { b: { scopes: ['c', EMPTY] } } } } }, /b\.scopes\.1\.anyOf: List at least one/],
  [{ http: { metrics: { scopes: EMPTY } } }, /metrics\.scopes\.anyOf: List at least one/],
  [{ auth: { ...oauth, requiredScopes: EMPTY } }, /requiredScopes\.anyOf: List at least one/],
  [{ apis: { a: { scopes: { anyof: ['b'] } } } }, /scopes: Write a list of scopes.*or \{ anyOf: \[a, b\] \}/],
  [{ apis: { a: { scopes: { ...either, allOf: ['b'] } } } }, /scopes: Write a list of scopes/],
  [{ apis: { a: { scopes: { anyOf: ['b', either] } } } }, /scopes\.anyOf\.1: A scope is/],
  [{ apis: { a: { scopes: ['red or blue'] } } }, /scopes\.0: A scope is/],
  [{ auth: { type: 'api-key', keys: [{ ...key, scopes: either }] } }, /keys\.0\.scopes: `anyOf` is only for/],
  [{ auth: { ...oauth, impliedScopes: { a: [either] } } }, /impliedScopes\.a: `anyOf` is only for/],
  [{ auth: { ...oauth, scopesSupported: either } }, /scopesSupported: `anyOf` is only for/],
])('the config %j is refused', (config, message) => {
  expect(() => parseConfig(config)).toThrow(message);
});
