// Not an MCP server: the least that Node must do to give the same answers. It checks nothing.
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { parametersOf, resultOf } from '../tools.js';
import { info, isStdio, LOOPBACK, tools } from './settings.js';

const inputSchema = z.toJSONSchema(z.object(parametersOf(z)), { io: 'input' });
const listing = tools.map((tool) => ({ ...tool, inputSchema }));

const METHODS = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: info }),
  'server/discover': () => ({ supportedVersions: ['2026-07-28'], capabilities: { tools: {} } }),
  'tools/list': () => ({ tools: listing }),
  'tools/call': (params) => resultOf(params.name, params.arguments),
};

function answer(text) {
  const { id, method, params } = JSON.parse(text);
  return id === undefined ? '' : JSON.stringify({ jsonrpc: '2.0', id, result: METHODS[method](params) });
}

if (isStdio) {
  createInterface({ input: process.stdin }).on('line', (line) => {
    const text = answer(line);
    if (text) process.stdout.write(`${text}\n`);
  });
} else {
  createServer((request, response) => {
    const chunks = [];
    request.on('data', (chunk) => chunks.push(chunk));
    request.on('end', () => {
      const text = answer(Buffer.concat(chunks).toString());
      response.statusCode = text ? 200 : 202;
      response.setHeader('content-type', 'application/json').end(text);
    });
  }).listen(0, LOOPBACK);
}
