// Managed keys and blocks, with real processes, a real clock and both databases.
import { connect, createServer, type Socket } from 'node:net';
import Libsql from 'libsql';
import { expect, onTestFinished, test } from 'vitest';
import { hashOf, newKey } from '../../plugins/sign-in/keys/table.js';
import { createPostgres } from '../examples/postgres.js';
import { CONFIG_KEY, callerOf, JWT, operator } from '../plugins/sign-in/operator/support.js';
import { secretToken } from '../support/auth/issuer.js';
import { listen } from '../support/auth/sockets.js';
import { run, serveHttp, writeFiles } from '../support/process.js';
import { DESCRIPTION } from '../support/shop.js';

const PROMISED = { timeout: 5000, interval: 100 };
const PEEK = `import { defineTool } from 'flowforge-mcp';
  export const peek = defineTool({ name: 'vault_peek', description: '${DESCRIPTION}', run: () => 'gold' });`;

function company(settings: object = {}) {
  const { file, folder, store } = operator({ plugins: ['./peek.ts'], ...settings });
  writeFiles(folder, { 'peek.ts': PEEK });
  async function cli(...args: string[]) {
    const { status, stdout, stderr } = await run([...args, '--config', file]);
    expect(status, stderr).toBe(0);
    return stdout.trim();
  }
  async function serve() {
    const host = await serveHttp(['--config', file]);
    const statuses = (credentials: string[]) => Promise.all(credentials.map(callerOf(host.url).status));
    async function reload(logged: RegExp) {
      host.stderr = '';
      host.child.kill('SIGHUP');
      await host.logged(logged);
    }
    return Object.assign(host, { statuses, reload });
  }
  return {
    file,
    folder,
    store,
    cli,
    serve,
    addKey: (name: string) => cli('keys', 'add', name, '--scopes', 'a'),
  };
}

type Host = Awaited<ReturnType<ReturnType<typeof company>['serve']>>;

function follows(hosts: Host[], credentials: string[], expected: number[]) {
  return expect
    .poll(() => Promise.all(hosts.map((host) => host.statuses(credentials))), PROMISED)
    .toEqual(hosts.map(() => expected));
}

test('two hosts on one file follow each command within five seconds, and keep the last use at SIGTERM', async () => {
  const { serve, cli, addKey } = company();
  const hosts = await Promise.all([serve(), serve()]);
  const credentials = [await addKey('ci'), await secretToken({ email: 'leaver@example.com' }), CONFIG_KEY];
  await follows(hosts, credentials, [200, 200, 200]);
  await cli('block', 'LEAVER@example.com');
  await follows(hosts, credentials, [200, 403, 200]);
  await Promise.all([
    cli('keys', 'revoke', 'ci'),
    cli('unblock', 'leaver@example.com'),
    cli('block', 'deploy'),
  ]);
  await follows(hosts, credentials, [401, 200, 403]);

  await follows(hosts, [await addKey('brief')], [200]);
  for (const host of hosts) host.child.kill('SIGTERM');
  expect(await Promise.all(hosts.map((host) => host.exited))).toEqual([0, 0]);
  expect(JSON.parse(await cli('keys', 'list', '--json'))).toMatchObject([
    { name: 'ci', state: 'revoked', lastUsedAt: expect.any(String) },
    { name: 'brief', state: 'active', lastUsedAt: expect.any(String) },
  ]);
  expect(hosts.map((host) => host.stderr).join()).not.toContain('ffmcp_');
});

test('of several commands that add one name at once, one succeeds', async () => {
  const { file } = company();
  const add = () => run(['keys', 'add', 'ci', '--scopes', 'a', '--config', file]);
  const results = await Promise.all([add(), add(), add(), add()]);
  expect(results.map(({ status }) => status).sort()).toEqual([0, 1, 1, 1]);
});

test('a locked file gives managed keys 503 and holds up no reload, and `managed: false` ends them in a broken config', async () => {
  const { serve, cli, addKey, store, folder } = company();
  const credentials = [await addKey('ci'), await secretToken(), CONFIG_KEY];
  await cli('block', 'user-1');
  const host = await serve();
  const db = new Libsql(store);
  db.exec('pragma busy_timeout = 5000; begin exclusive');
  await follows([host], credentials, [503, 403, 200]);
  await host.reload(/"msg":"reloaded"/);
  expect(await host.statuses(credentials)).toEqual([503, 403, 200]);
  db.exec('rollback');
  db.close();
  await follows([host], credentials, [200, 403, 200]);

  writeFiles(folder, { 'config.json': JSON.stringify({ auth: [{ type: 'api-key', managed: false }, JWT] }) });
  await host.reload(/not reloaded/);
  expect(await host.statuses(credentials)).toEqual([401, 403, 401]);
});

test('with PostgreSQL down or hanging, blocks hold through a reload and managed keys get 503', async () => {
  const postgres = await createPostgres('select 1');
  onTestFinished(() => postgres.remove());
  await postgres.start();
  const sockets = new Set<Socket>();
  let isHanging = false;
  const proxy = await listen(
    createServer((client) => {
      const server = connect(Number(new URL(postgres.url).port), '127.0.0.1').on('error', () =>
        client.destroy(),
      );
      client.on('close', () => server.destroy());
      sockets.add(client);
      server.pipe(client);
      client.on('data', (bytes) => server.write(bytes));
      if (isHanging) client.pause();
    }),
  );
  onTestFinished(proxy.close);
  const store = Object.assign(new URL(postgres.url), { port: proxy.port, password: 'hunter2-hunter2' }).href;
  const { serve, cli, addKey, file } = company({ store, storeKey: 'k'.repeat(32) });
  const host = await serve();
  const credentials = [await addKey('ci'), await secretToken(), CONFIG_KEY];
  const { stderr } = await run(['block', 'user-1', '--config', file]);
  expect(stderr).toContain(`Store: postgres://127.0.0.1:${proxy.port}/postgres\n`);
  await follows([host], credentials, [200, 403, 200]);

  const hang = (on: boolean) => {
    isHanging = on;
    for (const socket of sockets) on ? socket.pause() : socket.resume();
  };
  for (const [fail, mend] of [
    [postgres.stop, postgres.start],
    [() => hang(true), () => hang(false)],
  ] as const) {
    await fail();
    await follows([host], credentials, [503, 403, 200]);
    await host.reload(/"msg":"reloaded"/);
    expect(await host.statuses(credentials)).toEqual([503, 403, 200]);
    await mend();
    await follows([host], credentials, [200, 403, 200]);
  }
  await cli('keys', 'revoke', 'ci');
  await follows([host], credentials, [401, 403, 200]);
  host.child.kill('SIGTERM');
  await host.exited;
  expect(JSON.parse(await cli('keys', 'list', '--json'))).toMatchObject([{ lastUsedAt: expect.any(String) }]);
});

test('a host with 10,000 keys follows a revocation', async () => {
  const { serve, cli, addKey, store } = company();
  await addKey('first');
  const keys = Array.from({ length: 10_000 }, newKey);
  const db = new Libsql(store);
  const [table] = db.prepare("select name from sqlite_master where name like '%_keys'").pluck().all();
  const insert = db.prepare(
    `insert into ${table} (id, name, hash, scopes, created_at) values (?, ?, ?, 'a', 1)`,
  );
  db.transaction(() => keys.map((key, index) => insert.run(`id-${index}`, `key-${index}`, hashOf(key))))();
  db.close();
  const host = await serve();
  await cli('keys', 'revoke', 'key-1');
  await follows([host], keys.slice(0, 3), [200, 401, 200]);
  expect(JSON.parse(await cli('keys', 'list', '--json'))).toHaveLength(10_001);
});
