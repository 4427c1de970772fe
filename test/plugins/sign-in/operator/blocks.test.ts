import { writeFileSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { bearer, challengeOf } from '../../../support/auth/guard.js';
import { type Claims, secretToken } from '../../../support/auth/issuer.js';
import { modern } from '../../../support/clients.js';
import { writeFiles } from '../../../support/process.js';
import { startIdentityProvider } from '../../../support/sign-in/identity-provider.js';
import { Front } from '../server/support.js';
import { CONFIG_KEY, JWT, KEYS, operator, soon } from './support.js';

const tokenWith = (claims: Claims) => secretToken({ scope: 'vault:read', ...claims });

test("block refuses a key's name, a sub or an email in any letter case, whatever the token", async () => {
  const { serve, cli, addKey, store } = operator();
  const people = [
    { sub: 'aB1' },
    { email: 'leaver@Example.com' },
    { sub: 'LEAVER@example.com' },
    { sub: 'Ab1' },
  ];
  const credentials = [CONFIG_KEY, await addKey('ci'), ...(await Promise.all(people.map(tokenWith)))];
  const { status, answer } = await serve();
  const statuses = () => Promise.all(credentials.map(status));
  expect(await statuses()).toEqual([200, 200, 200, 200, 200, 200]);

  for (const caller of ['deploy', 'ci', 'aB1', 'Leaver@example.COM'])
    expect(await cli('block', caller)).toEqual({
      status: 0,
      stdout: '',
      stderr: expect.stringContaining(store),
    });
  await soon(statuses).toEqual([403, 403, 403, 403, 403, 200]);
  expect(await answer(await tokenWith({ sub: 'aB1' }))).toMatch(/^403 This caller is blocked/);

  for (const caller of ['ci', 'leaver@EXAMPLE.com']) await cli('unblock', caller);
  await soon(statuses).toEqual([403, 200, 403, 200, 200, 200]);
  expect(JSON.parse((await cli('blocks', '--json')).stdout)).toMatchObject([
    { caller: 'deploy' },
    { caller: 'aB1' },
  ]);
  expect((await cli('blocks')).stdout).toMatch(/^CALLER +BLOCKED\ndeploy +\S+Z\naB1 +\S+Z\n$/);
  expect((await cli('unblock', 'typo')).stderr).toContain('no block of typo');
  expect((await cli('block', ' ')).status).toBe(2);
});

test("a block of a person refuses the keys that they own, and a key's block spares its owner", async () => {
  const { serve, cli, addKey } = operator();
  const credentials = [
    await addKey('laptop', '--owner', 'leaver@example.com'),
    await addKey('lost', '--owner', 'stayer@example.com'),
    await tokenWith({ email: 'stayer@example.com' }),
  ];
  for (const caller of ['Leaver@example.com', 'lost']) await cli('block', caller);
  const { status } = await serve();
  expect(await Promise.all(credentials.map(status))).toEqual([403, 403, 200]);
});

test('block takes ISSUER#SUB, never a username, and says what it matches', async () => {
  const { serve, cli } = operator({ auth: JWT });
  const issuers = ['https://a.example.com', 'https://b.example.com/', 'https://c.example.com'];
  const tokens = await Promise.all(
    issuers.map((iss) => tokenWith({ iss, sub: '7', preferred_username: 'clerk' })),
  );
  const { status } = await serve();
  expect((await cli('block', 'clerk')).stderr).toMatch(
    /sub is exactly "clerk". It does not match a username/,
  );
  expect((await cli('block', 'a@example.com')).stderr).toContain('email or sub is "a@example.com"');
  for (const id of ['https://a.example.com#7', 'https://b.example.com#7'])
    expect((await cli('block', id)).stderr).toContain(`ID (ISSUER#SUB) or key's name is "${id}"`);
  await soon(() => Promise.all(tokens.map(status))).toEqual([403, 403, 200]);
});

test("a block ends the caller's streams, and starts no sign-in", async () => {
  const { serve, cli } = operator();
  const { url } = await serve();
  const listen = async (sub: string) =>
    modern(url).send(
      'subscriptions/listen',
      { notifications: { toolsListChanged: true } },
      bearer(await tokenWith({ sub })),
    );
  const open = new Set(['leaver', 'stayer']);
  for (const sub of open)
    (await listen(sub)).text().then(
      () => open.delete(sub),
      () => {},
    );
  await cli('block', 'leaver');
  await soon(() => [...open]).toEqual(['stayer']);
  const { status, headers } = await listen('leaver');
  expect([status, headers.get('www-authenticate')]).toEqual([403, null]);
});

test('a host does not serve before it has read its blocks', async () => {
  const { serve, cli, store } = operator({ auth: JWT });
  await cli('block', 'user-1');
  expect(await (await serve()).status(await tokenWith({}))).toBe(403);
  writeFileSync(store, 'damaged'.repeat(1000));
  await expect(serve()).rejects.toThrow(/is damaged/);
});

test('blocks hold through reloads that turn auth on, or leave the store out', async () => {
  const { serve, cli } = operator({ auth: { type: 'none' } });
  expect((await cli('block', 'user-1')).stderr).toContain('no auth');
  const { status, reload } = await serve();
  const token = await tokenWith({});
  for (const changes of [{ auth: JWT }, { auth: JWT, store: undefined }]) {
    await reload(changes);
    expect(await status(token)).toBe(403);
  }
  await cli('unblock', 'user-1');
  await soon(() => status(token)).toBe(200);
});

test("block loads nothing of the user's, so a broken plugin cannot stop it", async () => {
  const { cli, folder } = operator({
    plugins: ['./broken.ts', './missing'],
    mount: ['./missing.json'],
    apis: { shop: { spec: './missing.yaml' } },
  });
  writeFiles(folder, { 'broken.ts': 'globalThis.wasImported(); throw new Error("Broken.");' });
  const wasImported = vi.fn();
  vi.stubGlobal('wasImported', wasImported);
  expect([(await cli('block', 'leaver')).status, wasImported.mock.calls]).toEqual([0, []]);
  vi.unstubAllGlobals();
});

test('under oidc, a missing group starts no sign-in, a block outlasts a refresh, and a refused reload ends it', async () => {
  const idp = await startIdentityProvider();
  onTestFinished(idp.close);
  const { serve, cli, addKey } = operator({
    auth: [{ ...idp.auth, impliedScopes: { support: ['vault:read'] } }, KEYS],
  });
  const key = await addKey('ci');
  const { url, status, answer, reload } = await serve();
  const front = new Front(url);
  const [clerk, manager] = [await front.signIn('clerk'), await front.signIn('manager')];
  const refusal = await modern(url).send('tools/call', { name: 'vault_seal' }, bearer(clerk.access_token));
  expect([refusal.status, Object.keys(challengeOf(refusal))]).toEqual([403, ['realm', 'resource_metadata']]);
  expect(await answer('a-removed-key')).toMatch(/^401 The API key or token is not known/);

  await cli('block', 'Clerk@example.com');
  await soon(() => status(clerk.access_token)).toBe(403);
  expect(await front.refresh(clerk)).toMatchObject({ status: 400, error: 'access_denied' });
  const tokens = [clerk.access_token, manager.access_token, key];
  expect(await Promise.all(tokens.map(status))).toEqual([403, 200, 200]);

  await expect(reload({ auth: KEYS, plugins: ['./missing'] })).rejects.toThrow('was not found');
  expect(await Promise.all(tokens.map(status))).toEqual([401, 401, 200]);
});
