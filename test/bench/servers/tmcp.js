import { ZodJsonSchemaAdapter } from '@tmcp/adapter-zod';
import { McpServer } from 'tmcp';
import { z } from 'zod';
import { parametersOf, resultOf } from '../tools.js';
import { info, isStdio, LOOPBACK, tools } from './settings.js';

const server = new McpServer(
  { ...info, description: 'Customer records' },
  { adapter: new ZodJsonSchemaAdapter(), capabilities: { tools: { listChanged: true } } },
);
for (const tool of tools)
  server.tool({ ...tool, schema: z.object(parametersOf(z)) }, (args) => resultOf(tool.name, args));

if (isStdio) {
  const { StdioTransport } = await import('@tmcp/transport-stdio');
  new StdioTransport(server).listen();
} else {
  const { createServer } = await import('node:http');
  const { createRequestListener } = await import('@remix-run/node-fetch-server');
  const { HttpTransport } = await import('@tmcp/transport-http');
  const transport = new HttpTransport(server, { path: '/mcp' });
  const respond = async (request) =>
    (await transport.respond(request)) ?? new Response(null, { status: 404 });
  createServer(createRequestListener(respond)).listen(0, LOOPBACK);
}
