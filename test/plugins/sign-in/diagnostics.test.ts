// What the log, the audit trail and the account page tell an operator who is setting up `oidc`.
import { type ConfigInput, definePlugin, z } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { captureLog } from '../../support/auth/log.js';
import { Browser } from '../../support/sign-in/browser.js';
import { tool } from '../../support/test-host.js';
import { start, storeFile } from './server/support.js';

async function startLogged(oidc: object = {}, config: ConfigInput = {}) {
  const lines = captureLog();
  const started = await start(oidc, { log: { level: 'debug' }, ...config });
  const { origin } = started.host;
  return {
    ...started,
    logged: (text: string) => lines.filter(({ msg }) => msg.includes(text)),
    account: (user: string) => new Browser().signIn(`${origin}/account`, user),
  };
}

test('the log names the redirect URIs once the port is known, and warns of a store in memory', async () => {
  const { host, logged, another } = await startLogged();
  const uris = () => logged('redirect URI').map(({ msg }) => msg.split(' ').at(-1));
  expect(uris()).toEqual([`${host.origin}/oauth/callback`]);
  const use = definePlugin({ name: 'crm', options: z.looseObject({}), tools: [tool('ping')] });
  const plugins = [{ use, options: { oauth: { perUser: true, clientId: 'crm' } } }];
  const { origin } = await another({ store: storeFile(), plugins });
  expect(uris().slice(1)).toEqual([`${origin}/oauth/callback`, `${origin}/account/callback`]);
  expect(logged("':memory:'")).toMatchObject([{ level: 40 }]);
});

test("a person's groups are on their account page, and in the log when they sign in or are refused", async () => {
  const { idp, logged, account } = await startLogged({ requiredClaims: { groups: 'admins' } });
  expect((await account('manager')).text).toMatch(
    new RegExp(`Your ID is ${idp.issuer}#manager ?\\. Your groups and scopes: support, admins`),
  );
  await account('clerk');
  expect([...logged('has signed in'), ...logged('requiredClaims')]).toMatchObject([
    { level: 20, sub: 'manager', claims: '{"groups":["support","admins"]}' },
    { level: 30, sub: 'clerk', claims: '{"groups":["support"]}' },
  ]);
  expect(logged('scopeClaims')).toEqual([]);
});

test('scopeClaims that a person lacks are warned of once, and the audit line of a refusal names the caller', async () => {
  const { host, logged, account } = await startLogged({ scopeClaims: ['teams'], requiredScopes: ['staff'] });
  expect([await host.status(await host.signIn('clerk')), (await account('manager')).status]).toEqual([
    403, 403,
  ]);
  expect(logged('scopeClaims')).toMatchObject([
    { level: 40, msg: expect.stringMatching(/\(teams\).*groups/) },
  ]);
  expect(logged('audit').slice(-2)).toMatchObject([
    { caller: 'clerk', outcome: 'forbidden' },
    { caller: 'manager', outcome: 'forbidden' },
  ]);
});

test("a missing client secret is named, and the provider's words are logged without what it was sent", async () => {
  const { idp, logged, account } = await startLogged({ clientSecret: undefined });
  idp.onAnswer = (exchange) => {
    const error_description = `no secret for ${exchange.params.code}`.padEnd(1000, '!');
    if (exchange.path === '/token')
      Object.assign(exchange, { status: 400, body: { error: 'unauthorized_client', error_description } });
  };
  expect((await account('clerk')).text).toContain('set clientSecret in auth');
  expect(logged('has failed')).toMatchObject([
    { said: expect.stringMatching(/^no secret for \[redacted\]!.{0,300}$/) },
  ]);
});

test('a wrong issuer is not called temporary', async () => {
  const { idp, another } = await start();
  const host = await another({ auth: { ...idp.auth, issuer: `${idp.issuer}/wrong` } });
  const browser = host.browser();
  const { text } = await browser.submit(
    await browser.open(host.authorizeUrl((await host.register()).client_id)),
  );
  expect(text).toContain('Check issuer in auth');
  expect(text).not.toContain('temporarily_unavailable');
});
