// The authorization server at its real limits, on PostgreSQL, and as a process of its own.
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createPostgres } from '../examples/postgres.js';
import { Front, later, PUBLIC_URL, start } from '../plugins/sign-in/server/support.js';
import { listen } from '../support/auth/sockets.js';
import { type Message, modern } from '../support/clients.js';
import { project, run, serveHttp } from '../support/process.js';

async function onPostgres() {
  const database = await createPostgres('');
  onTestFinished(database.remove);
  await database.start();
  const http = { publicUrl: PUBLIC_URL, trustProxy: ['127.0.0.1'] };
  const { host: a, another } = await start({}, { store: database.url, storeKey: 'k'.repeat(32), http });
  return { database, a, b: await another() };
}

test('on PostgreSQL, replicas agree on one key, one use of a code and one successor, and wait out its outage', async () => {
  const { database, a, b } = await onPostgres();
  const [{ client_id }] = await Promise.all([a.register(), b.register()]);
  const hosts = [a, b, a, b, a, b];
  const fields = await a.code(client_id);
  const redeemed = await Promise.all(hosts.map((host) => host.token(fields)));
  expect(redeemed.map(({ status }) => status).sort()).toEqual([200, 400, 400, 400, 400, 400]);

  const tokens = await b.signIn('clerk', client_id);
  const renewed = await Promise.all(hosts.map((host) => host.refresh(tokens)));
  expect(renewed.map(({ status }) => status)).toEqual(Array(6).fill(200));
  expect(new Set(renewed.map(({ refresh_token }) => refresh_token)).size).toBe(1);

  await database.stop();
  for (const refused of [await a.refresh(renewed[0]), await a.register()]) {
    expect(refused).toMatchObject({ status: 503, error: 'temporarily_unavailable' });
    expect(refused.error_description).not.toContain('postgres');
  }
  expect(await a.status(renewed[0])).toBe(503);
  await database.start();
  expect(await b.status(await a.refresh(renewed[0]))).toBe(200);
});

test('a flood of registrations gets 429, fills a bounded table, and displaces nobody else', async () => {
  const { database, a } = await onPostgres();
  const from = (address: string) => a.register({}, { 'x-forwarded-for': address });
  const [used, waiting] = [await a.signIn(), await from('192.0.2.1')];
  later(0);
  const statuses = [];
  for (let count = 0; count < 301; count++) statuses.push((await from(`2001:db8::${count}`)).status);
  expect(statuses).toEqual([...Array(300).fill(201), 429]);
  later(200);
  expect((await from('2001:db8::1')).status).toBe(201);

  await Promise.all(
    Array.from({ length: 16 }, async (_, network) => {
      for (let count = 0; count < 300; count++) await from(`198.51.100.${network}`);
    }),
  );
  const [{ tablename }] = await database.query(
    "select tablename from pg_tables where tablename like '%_clients'",
  );
  expect(await database.query(`select count(*)::int from "${tablename}" where used = 0`)).toEqual([
    { count: 5000 },
  ]);
  expect(await a.status(await a.refresh(used))).toBe(200);
  expect(await a.status(await a.signIn('clerk', waiting.client_id))).toBe(200);
  expect(await a.status(await a.signIn('clerk', (await from('192.0.2.2')).client_id))).toBe(200);
});

test("a client's site that never answers is given up on", async () => {
  const site = await listen(createServer().on('clientError', () => {}));
  onTestFinished(site.close);
  const { host } = await start({ privateClientHosts: ['127.0.0.1'] });
  const page = await host.browser().open(host.authorizeUrl(`https://127.0.0.1:${site.port}/client.json`));
  expect(page).toMatchObject({ status: 503, text: expect.stringContaining('did not answer') });
});

test("a person's 101st sign-in ends the one that was refreshed longest ago", async () => {
  const { host } = await start();
  const [first, second] = [await host.signIn(), await host.signIn()];
  const renewed = await host.refresh(first);
  for (let count = 0; count < 99; count++) await host.signIn('clerk', first.client_id);
  expect([await host.status(renewed), await host.status(second)]).toEqual([200, 401]);
});

test('the command prints nothing on stdout, logs no token, and ends a stream on revocation and on block', async () => {
  const { idp } = await start();
  const plugin = `import { defineTool } from 'flowforge-mcp';
    export const ping = defineTool({ name: 'ping_host', description: 'Answers pong. Use it to learn whether the host is up and running, before any call that matters.', run: () => 'pong' });`;
  const config = { plugins: ['./ping.ts'], store: './store.db', auth: idp.auth, log: { level: 'debug' } };
  const flags = [
    '--config',
    join(project({ 'config.json': JSON.stringify(config), 'ping.ts': plugin }), 'config.json'),
  ];
  const cli = await serveHttp(flags);
  const host = new Front(cli.url);
  const streamOf = async ({ access_token }: Message) => {
    const asked = { notifications: { toolsListChanged: true } };
    const response = await modern(host.url).send('subscriptions/listen', asked, {
      authorization: `Bearer ${access_token}`,
    });
    expect(response.headers.get('content-type')).toBe('text/event-stream');
    return { ended: response.text().catch(() => {}) };
  };
  const [clerk, manager] = [await host.refresh(await host.signIn()), await host.signIn('manager')];
  const streams = [await streamOf(clerk), await streamOf(manager)];
  const site = await listen(createServer());
  onTestFinished(site.close);
  expect((await fetch(host.authorizeUrl(`https://127.0.0.1:${site.port}/client.json`))).status).toBe(400);

  await host.revoke(clerk.client_id, clerk.refresh_token);
  expect((await run(['block', 'manager@example.com', ...flags])).status).toBe(0);
  await Promise.all(streams.map(({ ended }) => ended));
  expect([await host.status(clerk), await host.status(manager)]).toEqual([401, 403]);
  expect(await host.refresh(manager)).toMatchObject({ status: 400, error: 'access_denied' });
  expect(cli.stdout).toBe('');
  expect(cli.stderr).not.toMatch(/ffmcp_|oidc-provider /);
});
