import type { ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { connectFirst } from '../../support/clients.js';
import { serve } from './fake.js';
import { here, mount } from './gateway.js';
import { answerTo } from './literal.mjs';

const LONG = '1234567890123456789';
const TEXT = { type: 'text', text: `{"id":${LONG}}` };
const EVENTS = { 'content-type': 'text/event-stream' };

async function entryFor(way: string) {
  if (way === 'stdio') return { command: process.execPath, args: [here('literal.mjs')] };
  let standing: ServerResponse | undefined;
  const { url, stop } = await serve(async (request, response) => {
    if (request.method !== 'POST') {
      if (way !== 'HTTP+SSE') return response.writeHead(405).end();
      standing = response;
      return response.writeHead(200, EVENTS).write('event: endpoint\ndata: /mcp\n\n');
    }
    const answer = answerTo(await json(request));
    if (answer) standing?.write(`data: ${answer}\n\n`);
    if (!answer || standing) return response.writeHead(202).end();
    if (way === 'HTTP with a stream') return response.writeHead(200, EVENTS).end(`data: ${answer}\n\n`);
    return response.writeHead(200, { 'content-type': 'application/json' }).end(answer);
  });
  onTestFinished(stop);
  return { url, type: way === 'HTTP+SSE' ? 'sse' : 'http' };
}

test.each(['stdio', 'HTTP with JSON', 'HTTP with a stream', 'HTTP+SSE'])(
  'no rounded number is passed on from %s',
  async (way) => {
    const client = await connectFirst((await mount({ up: await entryFor(way) })).url);
    const say = (answer: string) => client.callTool({ name: 'up_say', arguments: { answer } });
    const give = (data: string) =>
      say(`"result":{"content":[${JSON.stringify(TEXT)}],"structuredContent":${data}}`);
    expect((await client.listTools()).tools).toMatchObject([{ name: 'up_say' }]);

    for (const [data, field] of [
      [`{"id":${LONG}}`, 'id'],
      ['{"rows":[1,{"id":-9007199254740993}]}', 'rows.1.id'],
      ['{"wei":1000000000000000000000001}', 'wei'],
      ['{"size":1e999}', 'size'],
    ] as const) {
      const notice = expect.stringMatching(`"up" ran the call.* structuredContent.${field} `);
      expect(await give(data)).toEqual({ isError: true, content: [{ type: 'text', text: notice }, TEXT] });
    }
    expect(await give(`{"id":9007199254740991,"ratio":0.1,"asText":"${LONG}"}`)).toEqual({
      content: [TEXT],
      structuredContent: { id: Number.MAX_SAFE_INTEGER, ratio: 0.1, asText: LONG },
    });
    await expect(say(`"error":{"code":7,"message":"Taken","data":{"by":${LONG}}}`)).rejects.toMatchObject({
      code: 7,
      message: expect.stringMatching(/Taken.* data.by /),
      data: undefined,
    });
    const answer = `"result":{"messages":[],"_meta":{"id":${LONG}}}`;
    await expect(client.getPrompt({ name: 'up_say', arguments: { answer } })).rejects.toThrow('_meta.id');
  },
);
