import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { signIn, startOidc } from '../../../support/auth/oidc.js';
import { freePort, listen } from '../../../support/auth/sockets.js';
import {
  connectFirst,
  connectSecond,
  initialize,
  type Message,
  rpc,
  textOf,
} from '../../../support/clients.js';
import { Cli, project, run } from '../../../support/process.js';
import { Browser } from '../../../support/sign-in/browser.js';
import { startIdentityProvider } from '../../../support/sign-in/identity-provider.js';
import { AUTH, KEY, PAGE, startLab, startScripted, until } from './support.js';

const OPENING = [initialize(), { jsonrpc: '2.0', method: 'notifications/initialized' }];
const linesOf = (...messages: object[]) => messages.map((one) => `${JSON.stringify(one)}\n`).join('');
const messagesOf = ({ stdout }: Cli): Message[] =>
  stdout
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));

/** A user's own store, and a browser that only notes what it was asked to open. */
function newLaptop() {
  const home = project({ browser: '#!/bin/sh\necho "$1" >> "$0.log"\n', 'browser.log': '' });
  chmodSync(join(home, 'browser'), 0o755);
  const opened = () => readFileSync(join(home, 'browser.log'), 'utf8').split('\n').slice(0, -1);
  return { env: { XDG_DATA_HOME: home, BROWSER: join(home, 'browser') }, opened };
}

test.each([connectFirst, connectSecond])('serves a real stdio client (%#)', async (connect) => {
  const { url } = await startLab({ auth: AUTH });
  const client = await connect(['bridge', '--header', `X-API-Key: ${KEY}`, url]);
  expect(textOf(await client.callTool({ name: 'lab_roll', arguments: { sides: 6 } }))).toBe('{"sides":6}');
});

test('reads no config, writes only messages, and ends its session on SIGTERM', async () => {
  const { url, seen } = await startScripted(() => {});
  const cwd = project({ 'flowforge.config.yaml': '{ broken' });
  const env = { FLOWFORGE_CONFIG: 'missing.yaml', XDG_DATA_HOME: cwd };
  const cli = new Cli(['bridge', url], { cwd, env });
  cli.child.stdin.write(linesOf(...OPENING, rpc('tools/call')));
  await until(() => seen.includes('tools/call') && cli.stdout);
  cli.child.kill('SIGTERM');
  expect([await cli.exited, cli.stderr]).toEqual([0, '']);
  expect(messagesOf(cli).map(({ id }) => id)).toEqual(['init']);
  expect(seen).toContain('DELETE');
  expect(readdirSync(cwd)).toEqual(['flowforge.config.yaml']);
});

test('exits although the client reads nothing', async () => {
  const { url, seen } = await startScripted((_, respond) =>
    respond(JSON.stringify({ a: 'a'.repeat(2 ** 20) })),
  );
  const cli = new Cli(['bridge', url]);
  cli.child.stdout.pause();
  cli.child.stdin.write(linesOf(...OPENING, rpc('first', {}, 1), rpc('second', {}, 2)));
  await until(() => seen.includes('second'));
  cli.child.stdin.write(linesOf(rpc('last', {}, 3)));
  await until(() => seen.includes('last'));
  cli.child.kill('SIGTERM');
  expect(await once(cli.child, 'exit')).toEqual([0, null]);
});

test('goes through the proxy of the environment', async () => {
  const { url } = await startScripted(() => {});
  const asked: unknown[] = [];
  const proxy = createServer((incoming, response) => {
    asked.push(incoming.url);
    const options = { host: '127.0.0.1', port: new URL(url).port, method: incoming.method, agent: false };
    incoming.pipe(
      request(options, (answer) => answer.pipe(response.writeHead(answer.statusCode ?? 502, answer.headers))),
    );
  });
  const { port, close } = await listen(proxy);
  onTestFinished(close);
  const address = `http://127.0.0.1:${port}`;
  // Without a list of its own, loopback would be exempt.
  const env = { HTTP_PROXY: address, http_proxy: address, NO_PROXY: 'example.com', no_proxy: 'example.com' };
  const cli = new Cli(['bridge', url], { env });
  cli.child.stdin.end(linesOf(initialize()));
  await cli.exited;
  expect([messagesOf(cli)[0]?.result.serverInfo.name, asked[0]]).toEqual(['old', url]);
});

test('Ctrl-C cancels the call of call --url', async () => {
  const { url, runs } = await startLab();
  const cli = new Cli(['call', '--url', url, 'lab_wait']);
  await until(() => runs.includes('wait'));
  cli.child.kill('SIGINT');
  expect(await cli.exited).toBe(130);
  await until(() => runs.includes('aborted'));
});

test('two bridges share one sign-in, which call --url uses until it is forgotten', async () => {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/mcp`;
  const { issuer, close } = await startOidc(url, ['admin'], 'lead@example.com');
  onTestFinished(close);
  await startLab({ http: { port }, auth: { type: 'oauth', issuer, audience: url } });
  const { env, opened } = newLaptop();

  const bridges = [1, 2].map(() => new Cli(['bridge', url], { env }));
  for (const { child } of bridges)
    child.stdin.write(linesOf(...OPENING, rpc('tools/call', { name: 'lab_admin' })));
  const address = new URL(await until(() => opened()[0]));
  await fetch(`${address.searchParams.get('redirect_uri')}?${await signIn(address)}`);
  for (const cli of bridges) {
    const { result } = await until(() => messagesOf(cli).find(({ id }) => id === 1));
    expect(textOf(result)).toBe('lab_admin');
  }
  expect(opened()).toHaveLength(1);

  const call = () => run(['call', '--url', url, 'lab_admin'], { env: { ...env, BROWSER: '' } });
  expect(await call()).toMatchObject({ status: 0, stdout: 'lab_admin\n' });
  expect(await run(['bridge', url, '--forget'], { env })).toMatchObject({ status: 0 });
  expect(await call()).toMatchObject({ status: 1, stderr: expect.stringContaining('wants a sign-in') });
});

test("connect's entry signs each person in to an oidc host, with their own scopes and pages", async () => {
  const provider = await startIdentityProvider();
  onTestFinished(provider.close);
  const port = await freePort();
  const config = {
    transport: 'http' as const,
    http: { port, publicUrl: `http://127.0.0.1:${port}` },
    store: join(project(), 'host.db'),
    auth: { ...provider.auth, impliedScopes: { admins: ['admin'] } },
  };
  const lab = await startLab(config);
  const cwd = project({ 'flowforge.config.json': JSON.stringify({ ...config, plugins: [] }) });
  const { stdout } = await run(['connect', 'claude-desktop'], { cwd });
  const [entry] = Object.values<{ command: string }>(JSON.parse(stdout).mcpServers);
  const signInAs = async (user: string) => {
    const { env, opened } = newLaptop();
    const client = new Client({ name: 'desktop', version: '1' });
    onTestFinished(() => client.close());
    const connected = client.connect(
      new StdioClientTransport({ command: '', ...entry, env, stderr: 'ignore' }),
    );
    await new Browser().signIn(await until(() => opened()[0]), user);
    return connected.then(() => client);
  };
  const [clerk, manager] = await Promise.all([signInAs('clerk'), signInAs('manager')]);

  await lab.stop();
  await lab.startAgain();
  const page = { uri: 'ui://lab/lab_admin' };
  const adminOf = async (client: Client) =>
    (await client.listTools()).tools.find(({ name }) => name === 'lab_admin');
  expect(await adminOf(manager)).toMatchObject({ _meta: { ui: { resourceUri: page.uri } } });
  expect((await manager.readResource(page)).contents).toMatchObject([{ text: PAGE }]);
  expect(await adminOf(clerk)).toBeUndefined();
  await expect(clerk.readResource(page)).rejects.toThrow('HTTP 403');
});
