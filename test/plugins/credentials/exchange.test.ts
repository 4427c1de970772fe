import { describe, expect, it } from 'vitest';
import { AUDIENCE, SECRET, secretToken } from '../../support/auth/issuer.js';
import { capturedLog } from '../../support/test-host.js';
import { KEYS, needing, person, skip, startCompany } from './support.js';
import { CLIENT, startUpstream } from './upstream.js';

const auth = [{ type: 'jwt' as const, secret: SECRET, audience: AUDIENCE }, KEYS];

/** The upstream takes the issuer's tokens, and names its own authorization server. */
async function start(oauth: (origin: string) => object = () => CLIENT, config = {}) {
  const [issuer, upstream] = await Promise.all([startUpstream(), startUpstream()]);
  upstream.accessTokens = issuer.accessTokens;
  const target = { mode: 'exchange' as const, url: upstream.url, audience: 'wiki', ...oauth(issuer.origin) };
  const { url } = await startCompany([needing('crm', { oauth: target })], { auth, ...config });
  const as = async (sub: string, iss = issuer.origin, claims = {}) => {
    const token = await secretToken({ sub, iss, exp: Math.floor(Date.now() / 1000) + 3600, ...claims });
    return { token, ...person(url, sub, undefined, token) };
  };
  return { issuer, upstream, url, as };
}

describe('a token exchange', () => {
  it('sends the caller’s token only to its issuer, once for each caller until near expiry', async () => {
    const { issuer, upstream, as } = await start();
    const [clerk, manager] = await Promise.all([as('clerk'), as('manager')]);
    const said = await Promise.all([clerk, manager, clerk, manager].map(({ call }) => call()));
    expect([...said, await clerk.call()]).toEqual(['clerk', 'manager', 'clerk', 'manager', 'clerk']);
    expect(issuer.at('/token')).toHaveLength(2);
    skip(550);
    await clerk.call();
    expect(issuer.at('/token')[2]).toMatchObject({
      grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
      subject_token: clerk.token,
      subject_token_type: 'urn:ietf:params:oauth:token-type:access_token',
      audience: 'wiki',
    });
    issuer.accessTokens.clear();
    expect(await clerk.call()).toBe('clerk');
    expect(new Set(upstream.requests.map(({ path }) => path))).toEqual(new Set(['/api']));
  });

  it('keeps a token only for the token that it came from, and no longer than that lasts', async () => {
    const { issuer, as } = await start();
    const [broad, narrow] = [await as('clerk'), await as('clerk', undefined, { scope: 'read' })];
    for (const { call } of [broad, narrow, broad, narrow]) await call();
    expect(issuer.at('/token').map((one) => one.subject_token)).toEqual([broad.token, narrow.token]);

    // The host allows for a slow clock, so it still takes this token a little after its end.
    const brief = await as('manager', undefined, { exp: Math.floor(Date.now() / 1000) + 60 });
    await brief.call();
    skip(61);
    issuer.intercept = (path) => path === '/token' && [400, { error: 'invalid_grant' }];
    expect(await brief.call()).toContain('invalid_grant');
  });

  it('uses Entra’s on-behalf-of form, without resource', async () => {
    const { issuer, as } = await start((origin) => ({ ...CLIENT, tokenUrl: `${origin}/token` }));
    const clerk = await as('clerk', 'https://login.microsoftonline.com/tenant/v2.0');
    expect(await clerk.call()).toBe('clerk');
    expect(issuer.requests).toEqual([
      {
        path: '/token',
        method: 'POST',
        client_id: CLIENT.clientId,
        client_secret: CLIENT.clientSecret,
        grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
        requested_token_use: 'on_behalf_of',
        assertion: clerk.token,
        scope: 'wiki/.default',
      },
    ]);
  });

  it('runs nothing if the provider refuses, or gives the caller’s own token back', async () => {
    const log = capturedLog();
    const { issuer, upstream, as } = await start(undefined, { log: { level: 'warn' } });
    const { call, token } = await as('clerk');
    issuer.intercept = (path) =>
      path === '/token' && [400, { error: 'invalid_target', error_description: `No audience for ${token}` }];
    expect(await call()).toMatch(/gave no token for crm.*400 invalid_target/);
    expect(log.matching(/refused a token exchange for crm/)).toMatchObject([
      { said: 'No audience for [redacted]' },
    ]);
    issuer.intercept = (path) => path === '/token' && [200, { access_token: token }];
    expect(await call()).toContain('the same token');
    expect(upstream.requests).toEqual([]);
  });

  it('tells a key’s holder, and an operator without a client, what is wrong', async () => {
    const { issuer, url, as } = await start(() => ({}));
    expect(await person(url, 'clerk').call()).toContain('this caller has a key');
    expect(await (await as('clerk')).call()).toContain('must set oauth.clientId');
    expect(issuer.at('/token')).toEqual([]);
  });
});
