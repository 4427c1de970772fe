import { describe, expect, it } from 'vitest';
import { authSchema } from '../../core/config/auth.js';
import { SECRET } from '../support/auth/issuer.js';

const oauth = { type: 'oauth', issuer: 'https://login.example.com', audience: 'api' };
const key = { name: 'ci', secret: 'hunter2', scopes: [] };

describe('the auth settings', () => {
  it('trims secrets', () => {
    expect(authSchema.parse({ type: 'jwt', secret: `${SECRET}\n` })).toEqual({ type: 'jwt', secret: SECRET });
    expect(authSchema.parse({ type: 'api-key', secret: ' k\r\n' })).toMatchObject({ secret: 'k' });
    expect(authSchema.parse({ type: 'api-key', keys: [{ ...key, secret: 'k\n' }] })).toMatchObject({
      keys: [{ secret: 'k' }],
    });
  });

  it('counts a signing secret in bytes', () => {
    expect(authSchema.safeParse({ type: 'jwt', secret: 'é'.repeat(16) }).success).toBe(true);
    expect(authSchema.safeParse({ type: 'jwt', secret: `${'a'.repeat(31)}\n` }).success).toBe(false);
  });

  it('reads lists from comma- or space-separated text', () => {
    expect(
      authSchema.parse({
        ...oauth,
        requiredScopes: 'a, b c,,a',
        scopesSupported: '',
        authorizationServers: 'https://a.example.com,https://b.example.com/',
        impliedScopes: { admin: 'a b' },
      }),
    ).toMatchObject({
      requiredScopes: ['a', 'b', 'c'],
      scopesSupported: [],
      authorizationServers: ['https://a.example.com', 'https://b.example.com/'],
      impliedScopes: { admin: ['a', 'b'] },
    });
  });

  it.each(['https://Login.example.com:443', 'https://login.example.com/'])(
    'keeps the issuer %s',
    (issuer) => {
      expect(authSchema.parse({ ...oauth, issuer })).toMatchObject({ issuer });
    },
  );

  it.each<[string, unknown, string, RegExp]>([
    ['an unknown type', { type: 'basic' }, 'type', /"api-key"/],
    ['an unknown key', { type: 'jwt', secret: SECRET, audiance: 'x' }, '', /audiance/],
    ['no signing secret', { type: 'jwt' }, 'secret', /environment variable/],
    ['an unset signing secret', { type: 'jwt', secret: undefined }, 'secret', /environment variable/],
    ['a blank signing secret', { type: 'jwt', secret: ' \n' }, 'secret', /environment variable/],
    ['a short signing secret', { type: 'jwt', secret: 'hunter2' }, 'secret', /32 bytes.*openssl rand/],
    ['an empty audience', { type: 'jwt', secret: SECRET, audience: '' }, 'audience', /empty/],
    ['an unset API key', { type: 'api-key', secret: undefined }, 'secret', /environment variable/],
    ['an empty API key', { type: 'api-key', secret: '' }, 'secret', /environment variable/],
    ['a key that no header can carry', { type: 'api-key', secret: 'hunter2\nx' }, 'secret', /ASCII/],
    ['a secret beside keys', { type: 'api-key', secret: 'hunter2', keys: [key] }, 'secret', /not both/],
    ['no keys', { type: 'api-key', keys: [] }, 'keys', /at least one/],
    [
      'an unset named key',
      { type: 'api-key', keys: [{ ...key, secret: undefined }] },
      'keys.0.secret',
      /empty/,
    ],
    [
      'a key without scopes',
      { type: 'api-key', keys: [{ name: 'a', secret: 'b' }] },
      'keys.0.scopes',
      /list/,
    ],
    ['one name twice', { type: 'api-key', keys: [key, { ...key, secret: 'x' }] }, 'keys.1.name', /same name/],
    [
      'one secret twice',
      { type: 'api-key', keys: [key, { ...key, name: 'x', secret: 'hunter2\n' }] },
      'keys.1.secret',
      /keys\[0\] has the same secret/,
    ],
    ['a bad header name', { type: 'api-key', secret: 'hunter2', header: 'X Key' }, 'header', /HTTP header/],
    ['oauth without an audience', { ...oauth, audience: undefined }, 'audience', /`aud`/],
    ['an issuer without a scheme', { ...oauth, issuer: 'login.example.com' }, 'issuer', /http\(s\) URL/],
    ['a password in a URL', { ...oauth, jwksUrl: 'https://u:hunter2@example.com/k' }, 'jwksUrl', /password/],
    ['a fragment', { ...oauth, resourceUrl: 'https://example.com/mcp#x' }, 'resourceUrl', /fragment/],
    ['a quote in a scope', { ...oauth, requiredScopes: ['a"b'] }, 'requiredScopes.0', /quotes/],
    ['a line break in a scope', { ...oauth, scopesSupported: ['a\r\nb'] }, 'scopesSupported.0', /ASCII/],
    ['two scopes as one', { ...oauth, impliedScopes: { 'a b': ['c'] } }, 'impliedScopes.a b', /one scope/],
  ])('refuses %s, without repeating a secret', (_, auth, path, message) => {
    const issues = authSchema.safeParse(auth).error?.issues ?? [];
    expect(issues.map((issue) => [issue.path.join('.'), issue.message])).toEqual([
      [path, expect.stringMatching(message)],
    ]);
    expect(JSON.stringify(issues)).not.toContain('hunter2');
  });
});
