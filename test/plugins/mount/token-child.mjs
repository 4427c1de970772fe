// A server on stdio that has one tool. With STRICT, it says that and exits, unless its token begins with "token-".
import { appendFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const { STARTS, STRICT, TOKEN } = process.env;
appendFileSync(STARTS, `${process.pid} ${TOKEN}\n`);
if (STRICT && !TOKEN.startsWith('token-')) {
  console.error(STRICT);
  process.exit(1);
}

const results = {
  initialize: {
    protocolVersion: '2025-06-18',
    capabilities: { tools: {} },
    serverInfo: { name: 'child', version: '1' },
  },
  'tools/list': {
    tools: [{ name: 'whoami', description: 'Names the user.', inputSchema: { type: 'object' } }],
  },
  'tools/call': { content: [{ type: 'text', text: TOKEN.replace('token-', '').toUpperCase() }] },
};
createInterface(process.stdin).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  const answer = results[method]
    ? { result: results[method] }
    : { error: { code: -32601, message: 'Method not found' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});
