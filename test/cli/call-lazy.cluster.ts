// `call key=value` on a lazy server, with real processes.
import { expect, test } from 'vitest';
import { project, run, writeFiles } from '../support/process.js';

const server = (properties: object) => `import { createInterface } from 'node:readline';
  const inputSchema = { type: 'object', properties: ${JSON.stringify(properties)} };
  for await (const line of createInterface(process.stdin)) {
    const { id, method, params } = JSON.parse(line);
    const result = {
      initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } },
      'tools/list': { tools: [{ name: 'echo', description: 'Give back the arguments.', inputSchema }] },
      'tools/call': { content: [{ type: 'text', text: JSON.stringify(params?.arguments ?? {}) }] },
    }[method];
    const answer = result ? { result } : { error: { code: -32601, message: 'Unknown' } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
  }`;

test('values are typed by the schema that the server has now, not by the stored one', async () => {
  const mcpServers = { shop: { command: process.execPath, args: ['server.mjs'], lazy: true } };
  const cwd = project({
    'flowforge.config.json': JSON.stringify({ mcpServers, store: 'store.db' }),
    'server.mjs': server({ id: { type: 'integer' } }),
  });
  expect((await run(['call', 'shop_echo', 'id=20'], { cwd })).stdout).toBe('{"id":20}\n');
  writeFiles(cwd, { 'server.mjs': server({ id: { type: 'string' }, all: { type: 'boolean' } }) });
  expect((await run(['call', 'shop_echo', 'id=20', 'all=true'], { cwd })).stdout).toBe(
    '{"id":"20","all":true}\n',
  );
});
