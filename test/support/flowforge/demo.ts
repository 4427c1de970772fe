import { parseArgs } from 'node:util';
import { createHost } from 'flowforge-mcp';
import flowforge from 'flowforge-mcp/flowforge';
import { startStandIn } from './index.js';

const { values } = parseArgs({ options: { port: { type: 'string', default: '8080' } } });

const { url: apiUrl, apiKey, userToken } = await startStandIn({ tickMs: 500 });
const host = await createHost({
  plugins: [{ use: flowforge, options: { apiUrl, apiKey, userToken } }],
  transport: 'http',
  http: { port: Number(values.port) },
});
const { url } = await host.listen();

console.log(`MCP server: ${url}

This is a stand-in for FlowForge, not the real one: sample data in memory, and no model or worker.
Try "Why did the run for order 1042 fail? Retry it." or "Review the pending approvals."
Stop it with Ctrl-C.`);
