import { once } from 'node:events';
import { copyFileSync, existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { definePlugin } from 'flowforge-mcp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { bearer } from '../../../support/auth/guard.js';
import { AUDIENCE, Issuer, secretToken } from '../../../support/auth/issuer.js';
import { vault } from '../../../support/auth/vault.js';
import { modern, startHttp } from '../../../support/clients.js';
import { composite } from '../../../support/hooks.js';
import { DESCRIPTION } from '../../../support/shop.js';
import { gate, tool } from '../../../support/test-host.js';
import { TaskClient } from '../../../tasks/client.js';
import { CONFIG_KEY, callerOf, JWT, KEYS, operator, soon } from './support.js';

const REVOKED = '401 The API key has been revoked.';

describe('the commands', () => {
  test('add prints the key alone on stdout, and stores only its hash', async () => {
    const { cli, store, listKeys } = operator();
    const { status, stdout, stderr } = await cli(
      'keys',
      'add',
      'ci',
      '--scopes',
      'a,b',
      'c',
      '--expires',
      '90d',
    );
    expect([status, stdout]).toEqual([0, expect.stringMatching(/^ffmcp_[\da-f]{64}\n$/)]);
    expect(stderr).toContain(`Store: ${store}\n`);

    const [key] = await listKeys();
    expect(key).toMatchObject({ name: 'ci', state: 'active', scopes: ['a', 'b', 'c'], lastUsedAt: null });
    expect((Date.parse(key.expiresAt) - Date.parse(key.createdAt)) / 86_400_000).toBeCloseTo(90);
    const table = (await cli('keys', 'list')).stdout;
    expect(table).toMatch(/^ci +active +\S+Z +never +a b c$/m);
    const written = [store, `${store}-journal`].map((file) => readFileSync(file, 'latin1'));
    expect([stderr, table, ...written].join()).not.toContain(stdout.slice(6, 30));
  });

  test("a name that is in use is refused, whether by a managed key or the config's", async () => {
    const { cli, addKey } = operator();
    await addKey('ci');
    for (const name of ['ci', 'deploy'])
      expect(await cli('keys', 'add', name, '--scopes', 'a')).toEqual({
        status: 1,
        stdout: '',
        stderr: expect.stringContaining(`a key named "${name}"`),
      });
  });

  test.each([
    ['keys add ci', 2, '--scopes orders:read'],
    ['keys add ci --scopes a"b', 2, 'A scope is printable ASCII'],
    ['keys add ci --scopes {anyOf:[a,b]}', 2, 'anyOf is only for scopes that are needed'],
    ['keys add c\ni --scopes a', 2, 'A name has up to 100'],
    ['keys add ci --scopes a --expires 90', 2, 'such as 90d'],
    ['keys add ci --scopes a --expires 0d', 2, 'such as 90d'],
    ['keys revoke nobody', 1, 'no managed key named "nobody"'],
    ['keys revoke deploy', 1, 'flowforge-mcp block deploy'],
    ['keys list', 0, 'no managed keys'],
  ])('%j exits %i, and makes no store', async (line, status, message) => {
    const { cli, store } = operator();
    expect(await cli(...line.split(' '))).toEqual({
      status,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
    expect(existsSync(store)).toBe(false);
  });

  test.each([
    [{ store: undefined, auth: JWT }, 'needs `store`'],
    [{ store: ':memory:' }, "':memory:'"],
  ])('keys and blocks refuse the store of %j', async (config, message) => {
    const { cli } = operator(config);
    for (const line of [
      'keys add ci --scopes a',
      'keys list',
      'keys revoke ci',
      'block a',
      'unblock a',
      'blocks',
    ])
      expect(await cli(...line.split(' '))).toEqual({
        status: 2,
        stdout: '',
        stderr: expect.stringContaining(message),
      });
  });

  test('add says when no host would take the key', async () => {
    const { stderr } = await operator({ auth: JWT }).cli('keys', 'add', 'ci', '--scopes', 'a');
    expect(stderr).toContain('managed: true');
  });

  test('list --as shows what a managed key may use', async () => {
    const tools = ['read', 'write'].map(
      (name) =>
        `export const ${name} = defineTool({ name: '${name}_all', description: '${DESCRIPTION}', scopes: ['vault:${name}'], run: () => '' });`,
    );
    const { cli, addKey, folder } = operator({ plugins: ['./tools.ts'], rules: { 'similar-tools': 'off' } });
    writeFileSync(`${folder}/tools.ts`, `import { defineTool } from 'flowforge-mcp';\n${tools.join('\n')}`);
    await addKey('ci');
    expect((await cli('list', '--as', 'ci')).stdout.match(/\w+_all/g)).toEqual(['read_all']);
    await cli('keys', 'revoke', 'ci');
    expect((await cli('list', '--as', 'ci')).status).toBe(2);
  });
});

describe('a running host', () => {
  test('takes a key with its scopes, follows its revocation, and never creates the store', async () => {
    const { serve, cli, addKey, store } = operator();
    const { answer, url } = await serve();
    await soon(() => answer(`ffmcp_${'0'.repeat(64)}`)).toBe('401 The API key is not known.');
    expect([await answer(CONFIG_KEY), existsSync(store)]).toEqual(['200', false]);

    const key = await addKey('ci');
    await soon(() => answer(key)).toBe('200');
    expect(await answer(key, 'vault_seal')).toBe('403 Missing scope: vault:write');
    expect((await modern(url).ask('tools/list', {}, { 'x-api-key': key })).result.tools).toHaveLength(2);
    await cli('keys', 'revoke', 'ci');
    await soon(() => answer(key)).toBe(REVOKED);
  });

  test('a revoked, expired or unknown managed key is told so, and is never sent to an issuer', async () => {
    const issuer = await Issuer.start();
    onTestFinished(issuer.close);
    const introspection = { clientId: 'host', clientSecret: 'hunter2', url: `${issuer.url}/introspect` };
    const { serve, cli, addKey, store } = operator();
    const [revoked, expiring] = [await addKey('a'), await addKey('b', '--expires', '1h')];
    await cli('keys', 'revoke', 'a');
    const { answer, status } = await serve({
      auth: [{ type: 'oauth', issuer: issuer.url, audience: AUDIENCE, introspection }, KEYS],
    });
    expect([await answer(revoked), await answer(expiring)]).toEqual([REVOKED, '200']);
    const now = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 3_602_000);
    onTestFinished(() => now.mockRestore());
    expect(await answer(expiring)).toBe('401 The API key has expired.');
    expect(await status(`${expiring}0`)).toBe(401);
    writeFileSync(store, 'damaged'.repeat(1000));
    await soon(() => status(revoked)).toBe(503);
    expect(issuer.requests).toEqual([]);
  });

  test("a revoked key's streams, tasks and nested calls end, and a new key of its name inherits nothing", async () => {
    const [started, aborted, mayGoOn] = [gate(), gate(), gate()];
    const inner = vi.fn(() => 'ran');
    const { serve, cli, addKey } = operator();
    const old = await addKey('ci');
    const { url, answer } = await serve({
      rules: { 'similar-tools': 'off' },
      plugins: [
        definePlugin({
          name: 'jobs',
          tools: [
            tool('inner', { run: inner }),
            tool('endless', {
              task: 'required',
              run: (_, { signal }) => once(signal, 'abort').then(aborted.open),
            }),
            composite('outer', async (ctx, catalog) => {
              started.open();
              await mayGoOn.opened;
              return (await catalog.call('inner', {}, ctx)).isError;
            }),
          ],
        }),
      ],
    });
    const client = new TaskClient(url, bearer(old));
    const task = await client.start('endless');
    const outer = client.call('outer').catch(() => ({}));
    const notifications = { toolsListChanged: true };
    const stream = await client.raw.send('subscriptions/listen', { notifications }, bearer(old));
    const ended = vi.fn();
    void Promise.all([stream.text(), aborted.opened]).then(ended);
    await started.opened;

    await cli('keys', 'revoke', 'ci');
    await soon(() => ended.mock.calls).toHaveLength(1);
    mayGoOn.open();
    expect(JSON.stringify(await outer)).not.toContain('"text":"true"');
    expect(inner).not.toHaveBeenCalled();

    const next = await addKey('ci');
    await soon(() => answer(next, 'inner')).toBe('200');
    expect(await new TaskClient(url, bearer(next)).ask('get', task)).toHaveProperty('error');
    expect(await answer(old, 'inner')).toBe(REVOKED);
  });

  test('writes a first use soon and later ones rarely, and loses none at a clean stop', async () => {
    const { addKey, listKeys, store } = operator();
    const key = await addKey('ci');
    const lastUse = async () => Date.parse((await listKeys())[0].lastUsedAt);
    vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval', 'Date'], now: Date.parse('2030-01-01') });
    onTestFinished(() => void vi.useRealTimers());
    const host = await startHttp({ plugins: [vault], auth: KEYS, store });
    const { answer } = callerOf(host.url);
    expect([await answer(key), await lastUse()]).toEqual(['200', Number.NaN]);
    await soon(lastUse).toBe(Date.parse('2030-01-01'));

    vi.setSystemTime(Date.parse('2030-01-02'));
    await answer(key);
    await vi.advanceTimersByTimeAsync(10_000);
    expect(await lastUse()).toBe(Date.parse('2030-01-01'));
    await host.close();
    expect(await lastUse()).toBe(Date.parse('2030-01-02'));
  });

  test.each<[string, (store: string) => void]>([
    ['damaged', (store) => writeFileSync(store, 'damaged'.repeat(1000))],
    ['deleted', (store) => rmSync(store)],
    ['emptied', (store) => writeFileSync(store, '')],
  ])('with its store %s, managed keys get 503 and blocks hold, also across a reload', async (kind, spoil) => {
    const { serve, cli, addKey, store } = operator();
    const [key, blocked, other] = [
      await addKey('ci'),
      await secretToken(),
      await secretToken({ sub: 'user-2', scope: 'vault:read' }),
    ];
    await cli('block', 'user-1');
    copyFileSync(store, `${store}.backup`);
    const { status, reload } = await serve();
    const statuses = () => Promise.all([key, blocked, other, CONFIG_KEY].map(status));
    expect(await statuses()).toEqual([200, 403, 200, 200]);

    spoil(store);
    await soon(statuses).toEqual([503, 403, 200, 200]);
    await reload({ instructions: 'Reloaded.' });
    await vi.advanceTimersByTimeAsync(4000);
    expect(await statuses()).toEqual([503, 403, 200, 200]);
    expect(existsSync(store)).toBe(kind !== 'deleted');

    renameSync(`${store}.backup`, store);
    await soon(statuses).toEqual([200, 403, 200, 200]);
  });

  test('an old backup brings back no revoked key and no blocked caller', async () => {
    const { serve, cli, addKey, store } = operator();
    const [key, token] = [await addKey('ci'), await secretToken({ scope: 'vault:read' })];
    await cli('unblock', 'user-1');
    copyFileSync(store, `${store}.backup`);
    await cli('keys', 'revoke', 'ci');
    await cli('block', 'user-1');
    const { status } = await serve();

    renameSync(`${store}.backup`, store);
    await cli('block', 'deploy');
    const added = await addKey('new');
    await soon(() => Promise.all([added, CONFIG_KEY, key, token].map(status))).toEqual([200, 403, 401, 403]);
    await cli('unblock', 'user-1');
    await soon(() => status(token)).toBe(200);
  });
});
