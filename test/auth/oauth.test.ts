import { afterEach, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { BAD_TOKENS } from '../support/auth/bad-tokens.js';
import { guardFor } from '../support/auth/guard.js';
import { AUDIENCE, Issuer, signingKey } from '../support/auth/issuer.js';

const MINUTE = 60_000;
let issuer: Issuer;
const oauthGuard = (more = {}) =>
  guardFor({ type: 'oauth', issuer: issuer.url, audience: AUDIENCE, ...more });
const strayToken = () => issuer.token({}, signingKey());

beforeEach(async () => {
  issuer = await Issuer.start();
  vi.useFakeTimers({ toFake: ['Date'] });
});

afterEach(async () => {
  vi.useRealTimers();
  await issuer.close();
});

describe("tokens signed with an issuer's keys", () => {
  it.each(['RS256', 'PS256', 'ES256', 'EdDSA'] as const)('takes %s', async (alg) => {
    issuer.keys = [signingKey(alg)];
    expect(await (await oauthGuard()).status(await issuer.token())).toBe(200);
  });

  it.each(BAD_TOKENS)('refuses %s, and says which check failed', async (_, reason, make) => {
    const token = await make(issuer, {});
    const refusal = await (await oauthGuard()).refuse(token);
    expect(refusal).toMatchObject({ status: 401, reason: expect.stringMatching(reason) });
    expect(refusal.reason).not.toContain(token);
  });

  it('tries each key for a token without a kid', async () => {
    const unnamed = () => ({ ...signingKey(), kid: undefined });
    issuer.keys = [unnamed(), unnamed()];
    const { status, refuse } = await oauthGuard();
    expect(await status(await issuer.token({}, issuer.keys[1]))).toBe(200);
    expect((await refuse(await issuer.token({ aud: 'x' }, issuer.keys[1]))).reason).toMatch(/audience/);
    expect((await refuse(await issuer.token({}, unnamed()))).reason).toMatch(/signature/);
  });
});

describe('finding the keys', () => {
  it.each([
    ['', '/.well-known/oauth-authorization-server'],
    ['/', '/.well-known/openid-configuration'],
    ['/realms/a', '/.well-known/oauth-authorization-server/realms/a'],
    ['/realms/a', '/.well-known/openid-configuration/realms/a'],
    ['/realms/a/', '/realms/a/.well-known/openid-configuration'],
  ])('discovers the issuer with the path "%s" at %s', async (path, metadataPath) => {
    Object.assign(issuer, { url: issuer.origin + path, metadataPath });
    expect(await (await oauthGuard()).status(await issuer.token())).toBe(200);
  });

  it('does not trust metadata whose issuer differs, even by a final slash', async () => {
    const { refuse } = await oauthGuard({ issuer: `${issuer.url}/` });
    const refusal = await refuse(await issuer.token({ iss: `${issuer.url}/` }));
    expect(refusal).toMatchObject({ status: 503, reason: expect.stringContaining('must match exactly') });
    expect(issuer.keyFetches).toBe(0);
  });

  it('asks only jwksUrl, only when a token comes, and once for many', async () => {
    const { status } = await oauthGuard({ jwksUrl: `${issuer.origin}/keys` });
    expect([await status({}), await status('garbage'), issuer.requests]).toEqual([401, 401, []]);
    const tokens = await Promise.all([issuer.token(), issuer.token(), issuer.token()]);
    expect(await Promise.all(tokens.map(status))).toEqual([200, 200, 200]);
    expect(issuer.requests).toEqual(['/keys']);
  });

  it('discovers keys that have moved', async () => {
    const { status } = await oauthGuard();
    await status(await issuer.token());
    Object.assign(issuer, { keysPath: '/moved', keys: [signingKey()] });
    expect(await status(await issuer.token())).toBe(503);
    vi.advanceTimersByTime(1000);
    expect(await status(await issuer.token())).toBe(200);
  });

  it('warns of keys that would cross a network without TLS', async () => {
    expect((await oauthGuard()).lines).toEqual([]);
    expect((await oauthGuard({ jwksUrl: 'http://keys.invalid/' })).lines).toMatchObject([
      { level: 40, msg: expect.stringContaining('without TLS') },
    ]);
  });
});

describe('rotation', () => {
  it('follows one after another at once, and forgets the tokens of each withdrawn key', async () => {
    const { status } = await oauthGuard();
    const old = await issuer.token();
    expect(await status(old)).toBe(200);
    for (let round = 0; round < 4; round++) {
      issuer.keys = [signingKey()];
      const tokens = [await issuer.token(), await issuer.token()];
      expect(await Promise.all(tokens.map(status))).toEqual([200, 200]);
    }
    expect(await status(old)).toBe(401);
  });

  it('notices a withdrawn key though only a remembered token is ever sent', async () => {
    const { status } = await oauthGuard();
    const token = await issuer.token();
    await status(token);
    issuer.keys = [signingKey()];
    const statuses = [];
    for (let step = 0; step < 12; step++) {
      vi.advanceTimersByTime(MINUTE / 2);
      statuses.push(await status(token));
    }
    expect([statuses[0], statuses.at(-1)]).toEqual([200, 401]);
  });

  it('limits the fetches that made-up kids cause, and then looks again', async () => {
    const { status } = await oauthGuard();
    await status(await issuer.token());
    for (let count = 0; count < 20; count++) expect(await status(await strayToken())).toBe(401);
    expect(issuer.keyFetches).toBe(3);
    issuer.keys = [signingKey()];
    vi.advanceTimersByTime(10_000);
    expect(await status(await issuer.token())).toBe(200);
  });

  it('is not held up by one stray token', async () => {
    const { status } = await oauthGuard();
    await status(await issuer.token());
    await status(await strayToken());
    issuer.keys = [signingKey()];
    expect(await status(await issuer.token())).toBe(200);
  });
});

describe('a key server that is down', () => {
  it.each(['failing', 'resetting', 'html', 'redirecting', 'hung'] as const)(
    'gives 503 while it is %s, and recovers',
    async (state) => {
      issuer.state = state;
      const { status, refuse } = await oauthGuard({ jwksUrl: `${issuer.origin}/keys` });
      const deadline = new AbortController();
      const timeout = vi.spyOn(AbortSignal, 'timeout').mockReturnValueOnce(deadline.signal);
      onTestFinished(() => timeout.mockRestore());
      const refusing = refuse(await issuer.token());
      await expect.poll(() => issuer.keyFetches, { timeout: 20_000 }).toBe(1);
      expect(timeout).toHaveBeenCalledWith(5000);
      if (state === 'hung') deadline.abort(new DOMException('Timed out.', 'TimeoutError'));
      const response = (await refusing).response();
      expect([response.status, response.headers.get('retry-after')]).toEqual([503, '5']);
      expect(response.headers.has('www-authenticate')).toBe(false);
      expect(await response.text()).not.toContain(issuer.origin);
      issuer.state = 'up';
      vi.advanceTimersByTime(1000);
      expect(await status(await issuer.token())).toBe(200);
    },
  );

  it('is stood in for by cached keys for an hour, and logged once', async () => {
    const { status, lines } = await oauthGuard();
    const token = await issuer.token();
    await status(token);
    issuer.state = 'failing';
    for (const minutes of [10, 49]) {
      vi.advanceTimersByTime(minutes * MINUTE);
      expect([await status(token), await status(await issuer.token())]).toEqual([200, 200]);
    }
    vi.advanceTimersByTime(MINUTE);
    expect([await status(token), await status(await issuer.token())]).toEqual([503, 503]);
    expect(lines).toMatchObject([{ level: 40, reason: expect.stringContaining('HTTP 500') }]);
  });

  it('makes an unknown kid a 503, and is not asked again for each', async () => {
    const { status } = await oauthGuard();
    await status(await issuer.token());
    issuer.state = 'failing';
    const before = issuer.requests.length;
    for (let count = 0; count < 5; count++) expect(await status(await strayToken())).toBe(503);
    expect(issuer.requests.length).toBe(before + 1);
  });
});
