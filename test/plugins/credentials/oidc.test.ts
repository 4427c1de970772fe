import { expect, it, onTestFinished } from 'vitest';
import { AUDIENCE, Issuer } from '../../support/auth/issuer.js';
import { start } from '../sign-in/server/support.js';
import { KEYS, linkIn, needing, person } from './support.js';
import { startUpstream } from './upstream.js';

const rules = { 'similar-tools': 'off' } as const;

it('exchanges the provider’s token with the host’s own client, whose secret goes nowhere else', async () => {
  const upstream = await startUpstream();
  upstream.accessTokens.set('exchanged:clerk:wiki', { login: 'clerk at the wiki', scope: 'read' });
  const oauth = { mode: 'exchange', url: upstream.url, audience: 'wiki' } as const;
  const elsewhere = needing('other', { oauth: { ...oauth, tokenUrl: `${upstream.origin}/token` } });
  const { host } = await start({}, { rules, plugins: [needing('crm', { oauth }), elsewhere] });
  const clerk = person(host.url, 'clerk', undefined, (await host.signIn()).access_token);
  expect(await clerk.call()).toBe('clerk at the wiki');
  expect(await clerk.call('other')).toContain('must set oauth.clientId');
  expect(upstream.at('/token')).toEqual([]);
});

it('has a link’s visitor sign in at the provider, or paste a key if the link is for a key', async () => {
  const { idp, another } = await start();
  const host = await another({
    rules,
    auth: [idp.auth, KEYS],
    plugins: [needing('crm', { secrets: ['A'] })],
  });
  const clerk = person(host.url, 'clerk', undefined, (await host.signIn()).access_token);
  const link = linkIn(await clerk.call());
  expect((await host.browser().signIn(link, 'manager')).status).toBe(403);
  await clerk.browser.submit(await clerk.browser.signIn(link, 'clerk'), { value: 'abcdefgh' });
  const keyOfSameName = person(host.url, 'clerk');
  await keyOfSameName.enter('12345678');
  expect([await clerk.call(), await keyOfSameName.call()]).toEqual(['hgfedcba', '87654321']);
});

it('lets a person whose client brings the provider’s own token follow a link by signing in there', async () => {
  const { idp, another } = await start();
  const signer = await Issuer.start();
  onTestFinished(signer.close);
  const auth = [
    idp.auth,
    { type: 'oauth' as const, issuer: idp.issuer, jwksUrl: `${signer.origin}/keys`, audience: AUDIENCE },
  ];
  const host = await another({ rules, auth, plugins: [needing('crm', { secrets: ['A'] })] });
  const { browser, call } = person(
    host.url,
    'clerk',
    undefined,
    await signer.token({ iss: idp.issuer, sub: 'clerk' }),
  );
  const { links } = await browser.open(linkIn(await call()));
  await browser.submit(await browser.signIn(links[`Sign in at ${new URL(idp.issuer).host}`] ?? '', 'clerk'), {
    value: 'abcdefgh',
  });
  expect(await call()).toBe('hgfedcba');
});

it('lists a person’s signed-in apps as text, and lets only them sign one out', async () => {
  const { host } = await start();
  const { client_id } = await host.register({ client_name: '<i>Notes</i>' });
  const tokens = await host.signIn('clerk', client_id);
  await host.signIn('manager');
  const [clerk, manager] = [host.browser(), host.browser()];
  const page = await clerk.signIn(`${host.origin}/account`, 'clerk');
  expect(page.text).toMatch(/Clerk \(clerk@example.com\).*Signed-in apps <i>Notes<\/i> 127.0.0.1.*ChatGPT/);
  expect(page.html).not.toMatch(/<i>|FLOWFORGE_MCP_KEY/);
  const id = page.forms[0]?.fields.id ?? '';
  await manager.submit(await manager.signIn(`${host.origin}/account`, 'manager'), { id }, 'Sign out');
  expect(await host.status(tokens)).toBe(200);
  expect((await clerk.submit(page, {}, 'Sign out')).text).toContain('No app is signed in');
  expect((await host.refresh(tokens)).error).toBe('invalid_grant');
});
