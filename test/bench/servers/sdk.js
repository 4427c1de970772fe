import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { parametersOf, resultOf } from '../tools.js';
import { info, isStdio, LOOPBACK, tools } from './settings.js';

// The factory runs for every HTTP request, so the schemas are built outside it.
const prepared = tools.map(({ name, ...rest }) => [
  name,
  { ...rest, inputSchema: z.object(parametersOf(z)) },
]);

function build() {
  const server = new McpServer(info);
  for (const [name, config] of prepared) server.registerTool(name, config, (args) => resultOf(name, args));
  return server;
}

if (isStdio) {
  const { serveStdio } = await import('@modelcontextprotocol/server/stdio');
  serveStdio(build);
} else {
  const { createServer } = await import('node:http');
  const node = await import('@modelcontextprotocol/node');
  const handle = node.toNodeHandler(createMcpHandler(build));
  const checkHost = node.localhostHostValidation();
  const checkOrigin = node.localhostOriginValidation();
  createServer((request, response) => {
    if (checkHost(request, response) && checkOrigin(request, response)) void handle(request, response);
  }).listen(0, LOOPBACK);
}
