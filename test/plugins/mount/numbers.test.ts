import type { ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { ERAS, session } from '../../support/clients.js';
import { serve, startFake } from './fake.js';
import { here, mount } from './gateway.js';
import { answerTo } from './literal.mjs';

const LONG = '1234567890123456789';
const EVENTS = { 'content-type': 'text/event-stream' };

async function entryFor(way: string, era: string) {
  if (way === 'stdio') return { command: process.execPath, args: [here('literal.mjs')], env: { ERA: era } };
  let standing: ServerResponse | undefined;
  const { url, stop } = await serve(async (request, response) => {
    if (request.method !== 'POST') {
      if (way !== 'HTTP+SSE') return response.writeHead(405).end();
      standing = response;
      return response.writeHead(200, EVENTS).write('event: endpoint\ndata: /mcp\n\n');
    }
    const answer = answerTo(await json(request), era);
    if (answer) standing?.write(`data: ${answer}\n\n`);
    if (!answer || standing) return response.writeHead(202).end();
    if (way === 'HTTP with a stream') return response.writeHead(200, EVENTS).end(`data: ${answer}\n\n`);
    return response.writeHead(200, { 'content-type': 'application/json' }).end(answer);
  });
  onTestFinished(stop);
  return { url, type: way === 'HTTP+SSE' ? 'sse' : 'http' };
}

const WAYS = ['stdio', 'HTTP with JSON', 'HTTP with a stream'];

test.each([
  ...WAYS.flatMap((way) => ['2025', '2026'].map((era) => [way, era] as const)),
  ['HTTP+SSE', '2025'],
])('numbers keep their digits over %s from a %s server, for clients of both eras', async (way, era) => {
  const gateway = await mount({ up: await entryFor(way, era) });
  expect(gateway.log()).toContain(`"revision":"${era}-`);
  const data = `{"id":${LONG},"rows":[-9007199254740993,5.97e24,1e999,0.12345678901234567890,0.1]}`;

  for (const { open } of ERAS) {
    const client = await open(gateway.url);
    const say = async (method: string, answer: string) =>
      (await client.send(method, { name: 'up_say', arguments: { answer } })).text();

    const result = await say('tools/call', `"result":{"content":[],"structuredContent":${data}}`);
    expect(result).toContain(`"structuredContent":${data}`);
    expect(result).not.toContain('isError');
    expect(await say('tools/call', `"error":{"code":7,"message":"Taken","data":${data}}`)).toContain(
      `"data":${data}`,
    );
    expect(await say('prompts/get', `"result":{"messages":[],"_meta":{"id":${LONG}}}`)).toContain(
      `"id":${LONG}`,
    );
  }
});

test("a long integer in a caller's arguments is refused, not rounded", async () => {
  const fake = await startFake();
  const { url } = await mount({ up: { url: fake.url } });
  const { headers } = await session(url);
  const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"up_work","arguments":{"id":${LONG}}}}`;
  const response = await fetch(url, {
    method: 'POST',
    headers: {
      ...headers,
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
    },
    body,
  });

  expect(await response.text()).toMatch(/"isError":true|"error":\{/);
  expect(fake.got('tools/call')).toEqual([]);
});
