import { afterAll, beforeAll, expect, test } from 'vitest';
import { callerOf } from '../plugins/sign-in/operator/support.js';
import { bearer } from '../support/auth/guard.js';
import { vault } from '../support/auth/vault.js';
import { modern, startHttp, textOf } from '../support/clients.js';
import { PASSWORD, startGitea } from './server.js';

// Nothing listens here: the code is taken from the redirect.
const REDIRECT = 'http://127.0.0.1:1/callback';

let gitea: Awaited<ReturnType<typeof startGitea>>;
beforeAll(async () => {
  gitea = await startGitea();
}, 180_000);
afterAll(() => gitea?.stop());

function api(method: string, path: string, body?: object) {
  const headers = { authorization: `token ${gitea.token}`, 'content-type': 'application/json' };
  return fetch(`${gitea.url}/api/v1${path}`, { method, headers, body: JSON.stringify(body) });
}

/** Registers an application, to which the user signs in. */
async function signedInApp(name: string) {
  const settings = { name, redirect_uris: [REDIRECT], confidential_client: true };
  const { id, client_id, client_secret } = Object(
    await (await api('POST', '/user/applications/oauth2', settings)).json(),
  );
  const cookies = new Map<string, string>();
  const visit = async (path: string, form?: Record<string, string>) => {
    const response = await fetch(gitea.url + path, {
      redirect: 'manual',
      headers: { cookie: [...cookies].map((pair) => pair.join('=')).join('; ') },
      ...(form && {
        method: 'POST',
        body: new URLSearchParams({ _csrf: cookies.get('_csrf') ?? '', ...form }),
      }),
    });
    for (const line of response.headers.getSetCookie())
      cookies.set(...(line.split(/[=;]/) as [string, string]));
    return response;
  };
  await visit('/user/login');
  await visit('/user/login', { user_name: gitea.user, password: PASSWORD });
  const asked = {
    client_id,
    redirect_uri: REDIRECT,
    response_type: 'code',
    state: 'state',
    scope: 'vault:read',
  };
  await visit(`/login/oauth/authorize?${new URLSearchParams(asked)}`);
  const granted = await visit('/login/oauth/grant', { ...asked, granted: 'true' });
  const code = String(new URL(String(granted.headers.get('location'))).searchParams.get('code'));
  const form = { ...asked, client_secret, grant_type: 'authorization_code', code };
  const tokens = await visit('/login/oauth/access_token', form);
  const { access_token: token, refresh_token: refreshToken } = Object(await tokens.json());
  return { id, token, refreshToken, login: { clientId: client_id, clientSecret: client_secret } };
}

test('Gitea is the issuer, although its access tokens are JWTs with no iss, aud or sub', async () => {
  const [ours, other] = [await signedInApp('ours'), await signedInApp('other')];
  const claims = JSON.parse(Buffer.from(ours.token.split('.')[1], 'base64url').toString());
  expect(Object.keys(claims).sort()).toEqual(['exp', 'gnt', 'iat', 'tt']);
  const serve = async (login: typeof ours.login) => {
    const introspection = { ...login, cacheMs: 0 };
    const auth = { type: 'oauth', issuer: gitea.url, audience: ours.login.clientId, introspection } as const;
    const { url } = await startHttp({ plugins: [vault], auth });
    return { url, ...callerOf(url) };
  };

  const { url, answer } = await serve(ours.login);
  const { result } = await modern(url).ask('tools/call', { name: 'vault_whoami' }, bearer(ours.token));
  expect(JSON.parse(textOf(result)).tokenInfo).toMatchObject({
    iss: gitea.url,
    sub: '1',
    scopes: ['vault:read'],
    expiration: claims.exp,
    claims: { username: gitea.user },
  });
  expect(await answer(ours.token)).toBe('200');
  expect(await answer(other.token)).toBe('401 The token is for another audience (aud).');
  for (const token of [ours.refreshToken, gitea.token, 'made-up', `${ours.token.slice(0, -8)}AAAAAAAA`])
    expect(await answer(token)).toBe('401 The token is unknown, expired or revoked.');

  expect(await (await serve({ ...ours.login, clientSecret: 'wrong' })).status(ours.token)).toBe(503);
  await api('DELETE', `/user/applications/oauth2/${other.id}`);
  expect(await answer(other.token)).toBe('401 The token is unknown, expired or revoked.');
});
