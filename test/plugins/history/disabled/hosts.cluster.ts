// Real processes on one store: a laptop's stdio hosts with no `store`, and replicas on PostgreSQL.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished, test } from 'vitest';
import { createPostgres } from '../../../examples/postgres.js';
import { serveArgs } from '../../../support/clients.js';
import { BIN, project, ROOT, run } from '../../../support/process.js';

const CHILD = join(ROOT, 'test/plugins/mount/child.mjs');
const IN_TIME = { timeout: 5000, interval: 100 };

async function connect(args: string[], env: Record<string, string>, cwd?: string) {
  const client = new Client({ name: 'test', version: '1' });
  onTestFinished(() => client.close());
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [BIN, ...args], env, cwd, stderr: 'ignore' }),
  );
  return client;
}

async function onPostgres() {
  const server = await createPostgres('create role reader login');
  onTestFinished(() => server.remove());
  await server.start();
  return { store: server.url, storeKey: 'k'.repeat(32) };
}

test.each(['the default store', 'PostgreSQL'])('two hosts of a mounted server follow on %s', async (kind) => {
  const starts = join(project(), 'starts');
  const shared = kind === 'PostgreSQL' ? await onPostgres() : {};
  const child = { command: process.execPath, args: [CHILD], env: { STARTS: starts }, lazy: false };
  const args = serveArgs({ plugins: [], mcpServers: { kid: child }, ...shared });
  const env = { XDG_DATA_HOME: project() };
  const cli = (...words: string[]) => run([...words, ...args.slice(1)], { env });
  const clients = await Promise.all([connect(args, env), connect(args, env)]);
  const haveIt = () =>
    Promise.all(
      clients.map(async (one) => (await one.listTools()).tools.some(({ name }) => name === 'kid_big')),
    );
  await expect.poll(haveIt, { timeout: 20_000 }).toEqual([true, true]);
  const store = /^Store: (.*)/m.exec((await cli('disabled')).stderr)?.[1];
  expect(store && existsSync(store)).toBe(false);
  const started = readFileSync(starts, 'utf8');

  expect((await cli('disable', 'kid_b{ig,reed}')).stderr).toContain(
    'It matches 2 tools: kid_big, kid_breed.',
  );
  await expect.poll(haveIt, IN_TIME).toEqual([false, false]);
  expect((await cli('disable', 'kid_bgi')).stderr).toContain('matches no tool. Did you mean "kid_big"?');
  await cli('enable', '*');
  await expect.poll(haveIt, IN_TIME).toEqual([true, true]);
  expect(readFileSync(starts, 'utf8')).toBe(started);
});

test('with no host running, disable says that it cannot tell, and the next host follows', async () => {
  const args = serveArgs({
    plugins: [],
    mcpServers: { kid: { command: process.execPath, args: [CHILD], required: true } },
  });
  const env = { XDG_DATA_HOME: project() };
  const { status, stderr } = await run(['disable', '!kid_big', ...args.slice(1)], { env });
  expect([status, stderr]).toEqual([0, expect.stringContaining('No running host answered')]);
  expect((await run(['disable', 'kdi', ...args.slice(1)], { env })).stderr).toContain('Did you mean "kid"?');
  expect((await (await connect(args, env)).listTools()).tools).toMatchObject([{ name: 'kid_big' }]);
});

test('with no config, disable reaches a host that has --mount, and refuses if there is none', async () => {
  const mcpServers = { kid: { command: process.execPath, args: [CHILD] } };
  const cwd = project({ 'client.json': JSON.stringify({ mcpServers }) });
  const env = { XDG_DATA_HOME: project(), FLOWFORGE_API_URL: 'http://127.0.0.1:1' };
  const cli = (...args: string[]) => run(args, { cwd, env });
  expect(await cli('disable', 'kid')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('no host'),
  });
  expect((await cli('disabled', '--json')).stdout.trim()).toBe('[]');

  const client = await connect(['serve', '--mount', 'client.json'], env, cwd);
  const count = async () => (await client.listTools()).tools.length;
  await expect.poll(count, { timeout: 20_000 }).toBe(6);
  expect((await cli('disable', 'kid')).stderr).toContain('Disabled all of "kid".');
  await expect.poll(count, IN_TIME).toBe(0);
  await cli('enable', 'kid');
  await expect.poll(count, IN_TIME).toBe(6);
});
