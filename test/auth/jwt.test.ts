import { afterEach, describe, expect, it, vi } from 'vitest';
import { hasScopes } from '../../core/model/caller.js';
import { guardFor } from '../support/auth/guard.js';
import { AUDIENCE, type Claims, now, SECRET, secretToken, sign, signingKey } from '../support/auth/issuer.js';

const jwt = { type: 'jwt', secret: SECRET, audience: AUDIENCE } as const;
const callerWith = async (claims: Claims) => (await guardFor(jwt)).admit(await secretToken(claims));

afterEach(() => vi.useRealTimers());

describe('tokens signed with a secret', () => {
  it.each(['HS256', 'HS384', 'HS512'])('takes %s', async (alg) => {
    expect(await (await guardFor(jwt)).status(await secretToken({}, alg))).toBe(200);
  });

  it.each<[RegExp, () => Promise<string>]>([
    [/signature/, () => sign({ iss: 'us' }, { alg: 'HS256' }, `${SECRET}!`)],
    [/algorithm/, () => sign({ iss: 'us' }, { alg: 'ES256' }, signingKey().privateKey)],
    [/no valid exp/, () => secretToken({ iss: 'us', exp: undefined })],
    [/issuer/, () => secretToken({ iss: 'them' })],
    [/audience/, () => secretToken({ iss: 'us', aud: ['a', 'b'] })],
  ])('refuses on %s', async (reason, make) => {
    const { refuse } = await guardFor({ ...jwt, issuer: 'us' });
    expect(await refuse(await make())).toMatchObject({ status: 401, reason: expect.stringMatching(reason) });
  });

  it('warns only when there is no audience', async () => {
    expect((await guardFor(jwt)).lines).toEqual([]);
    expect((await guardFor({ type: 'jwt', secret: SECRET })).lines).toMatchObject([
      { level: 40, msg: expect.stringContaining('auth.audience') },
    ]);
  });

  it('takes any match between two lists of audiences', async () => {
    const { status } = await guardFor({ ...jwt, audience: ['a', 'b'] });
    expect(await status(await secretToken({ aud: ['c', 'b'] }))).toBe(200);
  });

  it('allows a clock to be 30 seconds off, and no more', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { status } = await guardFor(jwt);
    const tokens = [{ exp: now() - 29 }, { nbf: now() + 30 }, { exp: now() - 30 }, { nbf: now() + 31 }];
    const statuses = tokens.map(async (claims) => status(await secretToken(claims)));
    expect(await Promise.all(statuses)).toEqual([200, 200, 401, 401]);
  });

  it('remembers a token, yet lets it expire on time', async () => {
    vi.useFakeTimers({ toFake: ['Date'] });
    const { admit, status } = await guardFor(jwt);
    const token = await secretToken({ exp: now() + 5 });
    const first = await admit(token);
    vi.advanceTimersByTime(34_000);
    expect(await admit(token)).toBe(first);
    expect(await status(`${token.slice(0, token.lastIndexOf('.'))}.AAAA`)).toBe(401);
    vi.advanceTimersByTime(1000);
    expect(await status(token)).toBe(401);
  });
});

describe('the caller behind a token', () => {
  it.each<[Claims, string[]]>([
    [{ scope: 'read  write' }, ['read', 'write']],
    [{ scp: ['read', 'write'] }, ['read', 'write']],
    [{ scp: 'read write' }, ['read', 'write']],
    [{ scope: 'read', scp: ['read', 'write', 7] }, ['read', 'write']],
    [{ scopes: ['read'] }, []],
    [{ scope: { read: true }, scp: null }, []],
  ])('has the scopes of %j', async (claims, scopes) => {
    const caller = await callerWith(claims);
    expect([caller.tokenInfo.scopes, caller.scopes]).toEqual([scopes, new Set(scopes)]);
  });

  it.each(['*', 'READ', 'reader', 'rea', 'read,write'])('does not get "read" from "%s"', async (scope) => {
    expect(hasScopes(await callerWith({ scope }), ['read'])).toBe(false);
  });

  it('shows the claims to plugins, frozen all the way down', async () => {
    const profile = {
      name: 'N',
      email: 'n@example.com',
      given_name: 'G',
      preferred_username: 'n',
      iss: 'us',
    };
    const exp = now() + 60;
    const { tokenInfo } = await callerWith({ ...profile, exp, family_name: 7, org: { roles: ['a'] } });
    expect(tokenInfo).toEqual({
      ...profile,
      sub: 'user-1',
      aud: AUDIENCE,
      expiration: exp,
      scopes: [],
      claims: expect.objectContaining({ family_name: 7, org: { roles: ['a'] } }),
    });
    const { roles } = tokenInfo.claims.org as { roles: string[] };
    expect([tokenInfo, tokenInfo.scopes, tokenInfo.claims, roles].every(Object.isFrozen)).toBe(true);
  });

  it('is the same across the tokens of one subject', async () => {
    expect((await callerWith({ scope: 'read' })).id).toBe((await callerWith({ scope: 'write' })).id);
  });

  it.each<[Claims, Claims]>([
    [{ sub: 'a' }, { sub: 'b' }],
    [{ iss: 'a' }, { iss: 'b' }],
    [
      { iss: 'a#b', sub: 'c' },
      { iss: 'a', sub: 'b#c' },
    ],
    [{ sub: '' }, { sub: '' }],
    [{ sub: { id: 1 } }, { sub: { id: 2 } }],
    [
      { sub: undefined, client_id: 'app' },
      { sub: undefined, client_id: 'app' },
    ],
  ])('differs between %j and %j', async (one, other) => {
    expect((await callerWith(one)).id).not.toBe((await callerWith(other)).id);
  });

  it('is the same on every replica for one token without a subject', async () => {
    const token = await secretToken({ sub: undefined });
    const [one, other] = [await guardFor(jwt), await guardFor(jwt)];
    expect((await one.admit(token)).id).toBe((await other.admit(token)).id);
  });
});
