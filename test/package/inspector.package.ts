import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { serveHttp, writeFiles } from '../support/process.js';
import { emptyFolder, packHost, sh } from './install.js';

// The Inspector needs Node 22.
const PACKAGES = '@modelcontextprotocol/inspector@2.12.0 node@24';

const home = emptyFolder();
afterAll(() => rmSync(home, { recursive: true, force: true }));
writeFiles(home, { 'package.json': '{}' });
await sh(`npm install "${await packHost(home)}" ${PACKAGES}\nnode_modules/.bin/flowforge-mcp init`, home);
const bin = join(home, 'node_modules/flowforge-mcp/dist/core/cli/main.js');

/** The Inspector's own config entry for the installed host. */
async function entryFor(mode: string) {
  const http = { stateless: mode === 'stateless', sse: mode === 'SSE' };
  writeFiles(home, { 'host.json': JSON.stringify({ plugins: ['./plugins/*'], http }) });
  const config = ['--config', join(home, 'host.json')];
  if (mode === 'stdio') return { command: process.execPath, args: [bin, 'serve', ...config] };
  const { url } = await serveHttp(config, { bin });
  return http.sse ? { type: 'sse', url: new URL('/sse', url).href } : { type: 'http', url };
}

test.each([
  ['stdio', 'legacy'],
  ['stdio', 'modern'],
  ['HTTP', 'legacy'],
  ['HTTP', 'modern'],
  ['stateless', 'legacy'],
  ['stateless', 'modern'],
  ['SSE', 'legacy'],
])("the MCP Inspector's CLI lists and calls over %s, as a %s client", async (mode, era) => {
  writeFiles(home, { 'servers.json': JSON.stringify({ mcpServers: { host: await entryFor(mode) } }) });
  // It keeps its state in the home folder, and its secrets in the keychain unless told otherwise.
  const inspector = `HOME="${home}" MCP_INSPECTOR_SECRET_STORE=memory node_modules/.bin/node node_modules/.bin/mcp-inspector`;
  const inspect = async (method: string) =>
    JSON.parse(
      await sh(
        `${inspector} --cli --config servers.json --server host --protocol-era ${era} --method ${method}`,
        home,
      ),
    );

  expect(await inspect('tools/list')).toMatchObject({ tools: [{ name: 'hello_get_greeting' }] });
  expect(await inspect('tools/call --tool-name hello_get_greeting --tool-arg name=World')).toMatchObject({
    content: [{ text: 'Hello, World!' }],
  });
  expect(await inspect('resources/list')).toMatchObject({ resources: [] });
});
