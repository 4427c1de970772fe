import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { callerWithKey, callerWithScopes } from '../../core/auth/simulated-caller.js';
import { type AuthInput, authSchema } from '../../core/config/auth.js';
import { parseConfig } from '../../core/config/parse.js';
import { guardFor, SITE } from '../support/auth/guard.js';
import { AUDIENCE, Issuer, now, SECRET, secretToken, sign } from '../support/auth/issuer.js';

const [staff, partners] = [await Issuer.start(), await Issuer.start()];
afterAll(async () => void (await Promise.all([staff.close(), partners.close()])));

const oauth = (issuer: Issuer) => ({ type: 'oauth', issuer: issuer.url, audience: AUDIENCE }) as const;
const jwt = { type: 'jwt', secret: SECRET } as const;
const key = (name: string, scopes = ['read'], secret = `secret-of-${name}`) => ({ name, secret, scopes });
const keys = (...list: ReturnType<typeof key>[]) => ({ type: 'api-key' as const, keys: list });

describe('auth as a list', () => {
  it('lets in by any method, each under its own rules, and names every issuer', async () => {
    const { status, guard } = await guardFor([
      { ...oauth(staff), requiredScopes: ['staff'] },
      oauth(partners),
      keys(key('ci')),
    ]);
    expect(await status(await partners.token())).toBe(200);
    expect(staff.requests).toEqual([]);
    expect([await status(await staff.token()), await status(await staff.token({ scope: 'staff' }))]).toEqual([
      403, 200,
    ]);
    expect([await status('secret-of-ci'), await status({ 'X-API-Key': 'secret-of-ci' })]).toEqual([200, 200]);
    expect([await status({}), await status('wrong')]).toEqual([401, 401]);
    expect(guard.metadata(SITE)).toMatchObject({ authorization_servers: [staff.url, partners.url] });
    expect(guard.credentialHeaders).toEqual(['authorization', 'x-api-key']);
  });

  it('explains a refusal by the method that was meant', async () => {
    const { refuse } = await guardFor([oauth(staff), oauth(partners), keys(key('ci'))]);
    expect((await refuse(await staff.token({ exp: now() - 3600 }))).reason).toContain('expired');
    expect((await refuse({ 'X-API-Key': 'wrong' })).reason).toContain('API key');
  });

  it('serves the others while an issuer is down', async () => {
    const down = Object.assign(await Issuer.start(), { state: 'failing' });
    onTestFinished(down.close);
    const { status } = await guardFor([oauth(down), oauth(staff), keys(key('ci'))]);
    const credentials = [await down.token(), await staff.token(), 'secret-of-ci', 'wrong'];
    expect(await Promise.all(credentials.map(status))).toEqual([503, 200, 200, 401]);
  });

  it('never gives two callers one id', async () => {
    const otherSecret = `${SECRET}-2`;
    const tokens = [
      await staff.token(),
      await partners.token(),
      await secretToken({ iss: staff.url }),
      await sign({ iss: staff.url }, { alg: 'HS256' }, otherSecret),
      await staff.token({ sub: undefined }),
    ];
    const byToken = [oauth(staff), oauth(partners), jwt, { ...jwt, secret: otherSecret }];
    const tokenIds = (await Promise.all(tokens.map((await guardFor(byToken)).admit))).map(({ id }) => id);
    const lookalikes = ['user-1', ...tokenIds].map((name) => key(name));
    const { admit } = await guardFor([...byToken, keys(...lookalikes)]);
    const callers = await Promise.all([...tokens, ...lookalikes.map(({ secret }) => secret)].map(admit));
    expect(new Set(callers.map(({ id }) => id)).size).toBe(11);
  });

  it.each<[unknown, string]>([
    [[], 'auth: List at least one'],
    [[jwt, { type: 'none' }], 'auth.1.type: In a list'],
    [[jwt, { type: 'oauth', audience: 'a' }], 'auth.1.issuer: Give a full'],
    [[{ ...jwt, audiance: 'a' }], 'Unknown key "auth.0.audiance". Did you mean "audience"?'],
    [[keys(key('a')), keys(key('a', [], 'b'))], 'auth.1.keys.0.name: auth[0].keys[0] has the same name'],
    [
      [keys(key('a')), { type: 'api-key', secret: 'secret-of-a' }],
      'auth.1.secret: auth[0].keys[0] has the same secret',
    ],
    [{ ...jwt, audienceClaim: 'client_id' }, 'auth.audience: Give the value'],
    [
      { ...oauth(staff), introspection: { clientId: 'a' } },
      'auth.introspection.clientSecret: The secret is missing',
    ],
    ['jwt', 'auth: Write an object'],
  ])('says what is wrong with %j', (auth, message) => {
    expect(() => parseConfig({ auth })).toThrow(message);
  });
});

describe('claims', () => {
  it.each([
    ['realm_access.roles', { realm_access: { roles: ['Shop Clerks', 7] } }],
    [
      'resource_access.shop.example.roles',
      { resource_access: { 'shop.example': { roles: ['Shop Clerks'] } } },
    ],
    ['https://example.com/roles', { 'https://example.com/roles': ['Shop Clerks'] }],
  ])('in %s count as scopes, which no challenge asks for', async (claim, claims) => {
    const { admit, guard } = await guardFor({
      ...jwt,
      scopeClaims: ['scope', claim, 'constructor.name'],
      impliedScopes: { 'Shop Clerks': ['orders'] },
    });
    const caller = await admit(await secretToken({ ...claims, scope: 'read', scp: 'ignored' }));
    expect(caller.scopes).toEqual(new Set(['read', 'Shop Clerks', 'orders']));
    expect(guard.forbid(caller, ['write'], SITE).details.headers?.['WWW-Authenticate']).toContain(
      'scope="write read"',
    );
  });

  it('may name the audience elsewhere than in `aud`, by choice', async () => {
    const tokens = await Promise.all(
      [{ aud: undefined, client_id: 'app' }, { aud: undefined, client_id: 'other' }, { aud: 'app' }].map(
        (claims) => staff.token(claims),
      ),
    );
    const statuses = async (audienceClaim?: string) =>
      Promise.all(tokens.map((await guardFor({ ...oauth(staff), audience: 'app', audienceClaim })).status));
    expect(await statuses()).toEqual([401, 401, 200]);
    expect(await statuses('client_id')).toEqual([200, 401, 401]);
  });
});

describe("a stream's caller", () => {
  it.each<[string, AuthInput, boolean]>([
    ['is kept', [jwt, keys(key('ci'), key('new'))], true],
    ['gains a scope', keys(key('ci', ['read', 'write'])), true],
    ['loses a scope', keys(key('ci', [])), false],
    ['is removed', keys(key('other')), false],
    ['gets another secret', keys(key('ci', ['read'], 'rotated')), false],
    ["becomes another's", keys(key('other', ['read'], 'secret-of-ci')), false],
    ['lacks what is now required', { ...keys(key('ci')), requiredScopes: ['more'] }, false],
  ])('is judged again after a reload in which its key %s', async (_, auth, expected) => {
    const caller = await (await guardFor(keys(key('ci')))).admit('secret-of-ci');
    expect(await (await guardFor(auth)).guard.stillAccepts(caller)).toBe(expected);
  });

  it('is accepted until its token expires', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    onTestFinished(() => void vi.useRealTimers());
    const { admit, guard } = await guardFor(jwt);
    const caller = await admit(await secretToken({ exp: now() + 5 }));
    expect(await guard.stillAccepts(caller)).toBe(true);
    vi.advanceTimersByTime(5000);
    expect(await guard.stillAccepts(caller)).toBe(false);
  });
});

describe('a supposed caller', () => {
  const auth = authSchema.parse([
    {
      ...keys(key('ci', ['admin']), key('idle', [])),
      impliedScopes: { admin: ['read'] },
      requiredScopes: ['read'],
    },
    { ...jwt, impliedScopes: { admin: ['write'] } },
  ]);

  it('has what its key or its scopes imply', () => {
    expect(callerWithKey(auth, 'ci').scopes).toEqual(new Set(['admin', 'read']));
    expect(callerWithScopes(auth, ['admin']).scopes).toEqual(new Set(['admin', 'write']));
    expect(callerWithScopes(undefined, ['admin']).scopes).toEqual(new Set(['admin']));
  });

  it('cannot hold a key that is unknown, or would be turned away', () => {
    expect(() => callerWithKey(auth, 'cj')).toThrow('Did you mean "ci"?');
    expect(() => callerWithKey(auth, 'idle')).toThrow('requiredScopes');
  });
});
