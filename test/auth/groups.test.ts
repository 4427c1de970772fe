import { afterAll, beforeEach, expect, it } from 'vitest';
import { bearer, challengeOf } from '../support/auth/guard.js';
import { AUDIENCE, type Claims, Issuer } from '../support/auth/issuer.js';
import { vault } from '../support/auth/vault.js';
import { modern, startHttp } from '../support/clients.js';

const issuer = await Issuer.start();
afterAll(issuer.close);
beforeEach(() => {
  issuer.scopes = undefined;
});

/** What the metadata and the 401 tell a client to ask for, and the 403 of a tool that needs both of the vault's scopes. */
async function advertised(settings: object, claims: Claims) {
  const auth = { type: 'oauth', issuer: issuer.url, audience: AUDIENCE, ...settings } as const;
  const { url } = await startHttp({ plugins: [vault], auth });
  const metadata = await (await fetch(new URL('/.well-known/oauth-protected-resource', url))).json();
  const seal = (headers = {}) => modern(url).send('tools/call', { name: 'vault_seal' }, headers);
  const { scope } = challengeOf(await seal());
  expect(Object(metadata).scopes_supported?.join(' ')).toBe(scope);
  const refusal = await seal(bearer(await issuer.token(claims)));
  expect([refusal.status, Object(await refusal.json()).error]).toEqual([403, 'insufficient_scope']);
  const { error, scope: stepUp } = challengeOf(refusal);
  expect(error).toBe(stepUp && 'insufficient_scope');
  return [scope, stepUp];
}

it('groups are never advertised as scopes, and a 403 for want of one starts no sign-in', async () => {
  const groups = { scopeClaims: ['groups'], requiredScopes: ['staff'] };
  expect(await advertised(groups, { groups: ['staff', 'vault:read'] })).toEqual([undefined, undefined]);
  expect(await advertised({ ...groups, scopesSupported: 'openid groups' }, {})).toEqual([
    'openid groups',
    undefined,
  ]);
});

const READ_WRITE = 'vault:read vault:write';

it.each<[string, string[] | undefined, object, Claims, (string | undefined)[]]>([
  [
    'the issuer lists one, and a group is missing',
    ['openid', 'vault:read'],
    {},
    { scope: 'vault:read' },
    ['vault:read', undefined],
  ],
  [
    'the issuer lists the one that is missing',
    ['vault:read'],
    {},
    { groups: ['vault:write'] },
    ['vault:read', 'vault:read'],
  ],
  ['the issuer lists none', undefined, {}, {}, [READ_WRITE, READ_WRITE]],
  [
    'only scopesSupported names one',
    undefined,
    { scopesSupported: 'vault:read' },
    {},
    ['vault:read', undefined],
  ],
  ['each names one', ['vault:write'], { scopesSupported: 'vault:read' }, {}, ['vault:read', READ_WRITE]],
])('with scopes and groups, where %s', async (_, scopes, settings, claims, expected) => {
  issuer.scopes = scopes;
  expect(await advertised({ scopeClaims: ['scope', 'groups'], ...settings }, claims)).toEqual(expected);
});
