import { createServer } from 'node:http';
import { afterAll, afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import type { AuthInput } from '../../core/config/auth.js';
import { bearer, guardFor } from '../support/auth/guard.js';
import { AUDIENCE, Issuer, now } from '../support/auth/issuer.js';
import { startOpaqueOidc } from '../support/auth/oidc.js';
import { listen } from '../support/auth/sockets.js';
import { message, post, serveVault } from '../support/auth/wire.js';

const oidc = await startOpaqueOidc();
const oauth = { type: 'oauth', issuer: oidc.issuer, audience: AUDIENCE, introspection: oidc.login } as const;
const goodToken = () => oidc.token({ resource: AUDIENCE, scope: 'vault:read' });

function later(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms });
}

afterEach(() => {
  vi.useRealTimers();
  Object.assign(oidc, { isDown: false, introspections: 0 });
});
afterAll(oidc.close);

describe('opaque tokens from a real authorization server', () => {
  it('reach the tools that their scopes and roles allow, beside keys that it is never shown', async () => {
    const auth: AuthInput = [
      { ...oauth, scopeClaims: ['scope', 'realm_access.roles'], impliedScopes: { clerk: ['vault:write'] } },
      { type: 'api-key', keys: [{ name: 'ci', secret: 'the-key-of-a-program', scopes: ['vault:read'] }] },
    ];
    const url = await serveVault({ auth, http: { stateless: true, sse: false } });
    const status = async (name: string, token: string) =>
      (await post(url, message('tools/call', { name }), bearer(token))).status;
    expect(await status('vault_peek', 'the-key-of-a-program')).toBe(200);
    expect(await status('vault_seal', 'the-key-of-a-program')).toBe(403);
    expect(oidc.introspections).toBe(0);
    expect(await status('vault_seal', await goodToken())).toBe(200);
    expect(await status('vault_peek', 'made-up')).toBe(401);
  });

  it('are asked about once for a while, and then found to be revoked', async () => {
    const { status, admit, guard } = await guardFor(oauth);
    const token = await goodToken();
    const [caller] = await Promise.all([admit(token), admit(token), status('made-up')]);
    await oidc.revoke(token);
    expect([await status(token), await status('made-up'), oidc.introspections]).toEqual([200, 401, 2]);
    later(15_000);
    expect([await status(token), await guard.stillAccepts(caller)]).toEqual([401, false]);
  });

  it('stand for different callers when they have no subject', async () => {
    const { admit } = await guardFor(oauth);
    expect((await admit(await goodToken())).id).not.toBe((await admit(await goodToken())).id);
  });

  it('need our audience, in `aud` or in the chosen claim', async () => {
    const [without, foreign] = [await oidc.token({}), await oidc.token({ resource: 'https://other.test/' })];
    const { status } = await guardFor(oauth);
    expect([await status(without), await status(foreign)]).toEqual([401, 401]);
    const byClient = (audience: string) => guardFor({ ...oauth, audience, audienceClaim: 'client_id' });
    expect(await (await byClient('app')).status(without)).toBe(200);
    expect(await (await byClient('other')).status(without)).toBe(401);
  });

  it('get 503 while it is down, even those that were good', async () => {
    const { status, lines } = await guardFor(oauth);
    const token = await goodToken();
    expect(await status(token)).toBe(200);
    oidc.isDown = true;
    later(15_000);
    expect([await status(token), await status(token)]).toEqual([503, 503]);
    oidc.isDown = false;
    expect(await status(token)).toBe(200);
    expect(lines.map(({ level }) => level)).toEqual([40, 30]);
  });

  it("get 503 if the host's own secret is wrong, and neither secret is logged", async () => {
    const { refuse, lines } = await guardFor({
      ...oauth,
      introspection: { ...oidc.login, clientSecret: 'hunter3' },
    });
    const token = await goodToken();
    const refusal = await refuse(token);
    expect(refusal).toMatchObject({ status: 503, reason: expect.stringContaining('HTTP 401') });
    expect(JSON.stringify([refusal, lines])).not.toMatch(new RegExp(`hunter|${token}`));
  });
});

describe('an endpoint named by `url`', () => {
  async function answering(answer: object, issuer = 'https://login.example.com') {
    const body = JSON.stringify({ active: true, aud: AUDIENCE, ...answer });
    const { port, close } = await listen(createServer((_, response) => response.end(body)));
    onTestFinished(close);
    return guardFor({ ...oauth, issuer, introspection: { ...oidc.login, url: `http://127.0.0.1:${port}/` } });
  }

  it.each([
    [{}, 200],
    [{ token_type: 'Bearer', token_use: 'access_token' }, 200],
    [{ active: false }, 401],
    [{ active: 'false' }, 503],
    [{ exp: now() - 1 }, 401],
    [{ nbf: now() + 3600 }, 401],
    [{ iss: 'https://other.example.com' }, 401],
    [{ token_use: 'refresh_token' }, 401],
    [{ cnf: { jkt: 'a' } }, 401],
  ])('that answers %j gives %i', async (answer, expected) => {
    expect(await (await answering(answer)).status('opaque')).toBe(expected);
  });

  it('is not believed past the expiry that it gave', async () => {
    later(0);
    const { status } = await answering({ exp: now() + 2 });
    expect(await status('opaque')).toBe(200);
    vi.advanceTimersByTime(2000);
    expect(await status('opaque')).toBe(401);
  });

  it('is not asked about a JWT', async () => {
    const issuer = await Issuer.start();
    onTestFinished(issuer.close);
    expect(await (await answering({ active: false }, issuer.url)).status(await issuer.token())).toBe(200);
  });

  it('is not sent a flood of made-up tokens', async () => {
    const { status } = await answering({ active: false });
    const statuses = await Promise.all(Array.from({ length: 260 }, (_, index) => status(`made-up-${index}`)));
    expect(statuses.filter((code) => code === 503)).toHaveLength(4);
  });
});
