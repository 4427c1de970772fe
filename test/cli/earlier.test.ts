import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { startStandIn } from '../support/flowforge/index.js';
import { BIN, Cli, project, run } from '../support/process.js';
import { runInProcess } from './in-process.js';

async function standIn() {
  const server = await startStandIn();
  onTestFinished(() => server.close());
  return server;
}

async function connect(transport) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  onTestFinished(() => client.close());
  return client;
}

async function listen(args: string[], env?: Record<string, string>) {
  const cli = new Cli(['--transport', 'http', '--port', '0', ...args], { env });
  const [, address, port] = await cli.logged(/"url":"http:\/\/([^:]+):(\d+)/);
  return { cli, address, url: new URL(`http://127.0.0.1:${port}/mcp`) };
}

test('it serves FlowForge on stdio, with flags over variables, unknown flags ignored and no config run', async () => {
  const { url, apiKey } = await standIn();
  const cwd = project({ 'flowforge.config.js': 'process.exit(9)', '.config/config.js': 'process.exit(9)' });
  const env = { FLOWFORGE_SERVER_URL: url, FLOWFORGE_API_KEY: 'wrong' };
  const args = [BIN, '--verbose', '--api-key', apiKey];
  const client = await connect(
    new StdioClientTransport({ command: process.execPath, args, cwd, env, stderr: 'ignore' }),
  );
  expect(client.getServerVersion()?.name).toBe('FlowForge');
  expect((await client.listTools()).tools).toHaveLength(52);
  const { content } = await client.callTool({ name: 'flowforge_list_runs' });
  expect(JSON.parse(content[0].text)[0]).toHaveProperty('status');
});

test('33: over HTTP it checks the key, keeps /health open, and serves a second client', async () => {
  const { url: serverUrl, apiKey } = await standIn();
  const { cli, url, address } = await listen(['--server-url', serverUrl, '--api-key', apiKey]);
  expect(address).toBe('0.0.0.0');
  expect(await (await fetch(new URL('/health', url))).json()).toEqual({
    status: 'ok',
    version: expect.any(String),
  });
  const refused = await fetch(url, { method: 'POST', headers: { 'X-FlowForge-API-Key': 'wrong' } });
  expect([refused.status, typeof (await refused.json()).error]).toEqual([401, 'string']);
  const requestInit = { headers: { 'X-FlowForge-API-Key': apiKey } };
  for (const client of await Promise.all(
    [1, 2].map(() => connect(new StreamableHTTPClientTransport(url, { requestInit }))),
  )) {
    expect((await client.callTool({ name: 'flowforge_list_functions' })).isError).toBeUndefined();
  }
  expect(cli.stderr).not.toContain(apiKey);
});

test("a blank --api-key yields to the variable's key, which then guards HTTP", async () => {
  const { url: serverUrl, apiKey } = await standIn();
  const { url } = await listen(['--server-url', serverUrl, '--api-key', ''], { FLOWFORGE_API_KEY: apiKey });
  expect((await fetch(url, { method: 'POST' })).status).toBe(401);
});

test('with no key it warns, and listens on loopback only', async () => {
  const { cli, address } = await listen(['--server-url', (await standIn()).url]);
  expect(address).toBe('127.0.0.1');
  expect(cli.stderr).toContain('FLOWFORGE_API_KEY');
});

test('--help prints the usage on stdout, and another transport exits 1', async () => {
  expect(await runInProcess(['-h'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('--server-url'),
  });
  expect(await run(['--transport', 'sse'])).toMatchObject({
    status: 1,
    stderr: '--transport is stdio or http.\n',
  });
});
