// The entry that Claude Desktop gets for an HTTP host, started by a real client.
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished, test } from 'vitest';
import { project, ROOT, serveHttp } from '../../../../support/process.js';
import { CONFIG, laptop } from './support.js';

test("it reaches the running host, where the key's scopes apply", async () => {
  const secret = 'a-key-0123456789-0123456789';
  const child = { command: process.execPath, args: [join(ROOT, 'test/plugins/mount/child.mjs')] };
  const { connect, data, cwd } = laptop({
    [CONFIG]: {
      mcpServers: { mine: { ...child, scopes: ['mine'] }, theirs: { ...child, scopes: ['theirs'] } },
      auth: { type: 'api-key', keys: [{ name: 'desktop', secret, scopes: ['mine'] }] },
    },
  });
  const { url } = await serveHttp([], { cwd });
  await connect(`claude-desktop --write --file desktop.json --transport http --port ${new URL(url).port}`);
  const entry = data('desktop.json').mcpServers.flowforge;
  const env = { FLOWFORGE_MCP_KEY: secret };
  const client = new Client({ name: 'test', version: '1.0.0' });
  onTestFinished(() => client.close());
  await client.connect(new StdioClientTransport({ ...entry, env, cwd: project(), stderr: 'ignore' }));
  const names = async () => (await client.listTools()).tools.map(({ name }) => name);

  await expect.poll(names, { timeout: 30_000 }).toContain('mine_about');
  expect(await names()).not.toContain('theirs_about');
});
