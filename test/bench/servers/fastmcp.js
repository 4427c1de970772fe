import { FastMCP } from 'fastmcp';
import { z } from 'zod';
import { answerOf, parametersOf } from '../tools.js';
import { info, isStdio, LOOPBACK, tools } from './settings.js';

const server = new FastMCP(info);
server.addTools(
  tools.map((tool) => ({
    ...tool,
    parameters: z.object(parametersOf(z)),
    execute: async (args) => answerOf(tool.name, args),
  })),
);

// JSON answers spare it the event stream that it opens for each request by default.
await server.start(
  isStdio
    ? { transportType: 'stdio' }
    : { transportType: 'httpStream', httpStream: { host: LOOPBACK, port: 0, enableJsonResponse: true } },
);
