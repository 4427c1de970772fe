// Every feature, from each kind of upstream to a client of each era.
import { randomUUID } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { getRequestListener } from '@hono/node-server';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { createMcpHandler } from '@modelcontextprotocol/server';
import { createHost } from 'flowforge-mcp';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import {
  allOf,
  connectFirst,
  connectSecond,
  type Message,
  messagesOf,
  modern,
  post,
  rpc,
  textOf,
} from '../../support/clients.js';
import { serve } from './fake.js';
import { as, eventually, here, mount, TWO_KEYS } from './gateway.js';
import { ECHO, freshState, GREETING, makeServer, NOTE, PAGES } from './sdk-server.mjs';

const ASKABLE = { elicitation: {}, sampling: {}, roots: {} };
const ANSWERS: Message = {
  'elicitation/create': { action: 'accept', content: { name: 'Ada' } },
  'sampling/createMessage': { role: 'assistant', model: 'm', content: { type: 'text', text: 'Hello' } },
  'roots/list': { roots: [{ uri: 'file:///work' }] },
};

// Every client is the same caller, since a question or a log line on a stream that two callers share goes to neither.
const ANN = as('ann');

/** Sends raw requests as Ann, each with the id 1. */
async function rawClient(url: string, era: string) {
  const sessionId = era === '2025' ? (await connectFirst(url, {}, ANN)).transport?.sessionId : undefined;
  const headers = sessionId
    ? { ...ANN, 'mcp-protocol-version': '2025-11-25', 'mcp-session-id': sessionId }
    : ANN;
  const send = (method: string, params?: Message, signal?: AbortSignal) =>
    era === '2025'
      ? post(url, rpc(method, params), headers, signal)
      : modern(url).send(method, params, headers, signal);
  const ask = async (method: string, params?: Message) => (await allOf(send(method, params))).at(-1) ?? {};
  return { headers, send, ask };
}

function http2026(): RequestListener {
  const state = freshState();
  const handler = createMcpHandler(() => makeServer(state, () => handler.notify), { legacy: 'reject' });
  return getRequestListener((request) => handler.fetch(request), { overrideGlobalObjects: false });
}

function http2025(): RequestListener {
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: randomUUID });
  void makeServer(freshState()).connect(transport);
  return (request, response) => transport.handleRequest(request, response);
}

function sse(): RequestListener {
  let transport: SSEServerTransport;
  return (request, response) => {
    if (request.url?.startsWith('/messages')) return transport.handlePostMessage(request, response);
    if (request.method !== 'GET') return response.writeHead(405).end();
    transport = new SSEServerTransport('/messages', response);
    return makeServer(freshState()).connect(transport);
  };
}

describe.each([
  { upstream: '2025 on stdio', era: '2025' },
  { upstream: '2026 on stdio', era: '2026' },
  { upstream: '2025 on Streamable HTTP', listener: http2025 },
  { upstream: '2026 on Streamable HTTP', listener: http2026 },
  { upstream: 'HTTP+SSE, found without a type', listener: sse },
])('$upstream', ({ era, listener }) => {
  async function start() {
    const server = listener && (await serve(listener()));
    const up = server
      ? { url: server.url }
      : { command: process.execPath, args: [here('sdk-server.mjs'), era] };
    const host = await createHost({
      ...TWO_KEYS,
      plugins: [],
      mcpServers: { up: { ...up, required: true } },
      http: { port: 0 },
      log: { level: 'error' },
      limits: { loadMs: 50_000, shutdownMs: 200 },
    });
    return { ...(await host.listen()), stop: () => host.close().then(server?.stop) };
  }

  let url: string;
  let stop: () => Promise<void>;
  beforeAll(async () => {
    ({ url, stop } = await start());
  });
  afterAll(() => stop());

  describe.each([
    { client: '2025', connectTo: connectFirst },
    { client: '2026', connectTo: connectSecond },
  ])('to a $client client (pitfall 20)', ({ client: clientEra, connectTo }) => {
    const connect = (capabilities = {}) => connectTo(url, capabilities, ANN);

    test('listings and instructions are as the server gave them (pitfalls 5, 6, 11)', async () => {
      const raw = await rawClient(url, clientEra);
      const list = async (method: string) => (await raw.ask(method)).result;

      expect((await list('tools/list')).tools).toContainEqual({ ...ECHO, name: 'up_echo' });
      expect((await list('prompts/list')).prompts).toEqual([{ ...GREETING, name: 'up_greeting' }]);
      expect((await list('resources/list')).resources).toEqual([NOTE]);
      expect((await list('resources/templates/list')).resourceTemplates).toEqual([PAGES]);
      expect((await connect()).getInstructions()).toMatch(/\bup\b.*Echo first\./s);
    });

    test('results, _meta and error codes cross whole (pitfalls 13, 14)', async () => {
      const client = await connect();
      const call = {
        name: 'up_echo',
        arguments: { word: 'é', region: 'é u' },
        _meta: { 'example.com/trace': 5 },
      };
      const completion = (name: string) => ({
        completion: { values: [`${name} a`], total: 7, hasMore: true },
      });

      expect(await client.callTool(call)).toMatchObject({
        content: [{ type: 'text', text: 'é' }],
        structuredContent: { word: 'é' },
        _meta: { 'example.com/seen': 5 },
      });
      await expect(client.callTool({ name: 'up_fail' })).rejects.toMatchObject({
        code: -31999,
        data: { resetsIn: 60 },
      });
      expect(await client.getPrompt({ name: 'up_greeting', arguments: { who: 'Ada' } })).toMatchObject({
        description: 'A greeting',
        messages: [{ content: { text: 'Hello, Ada' } }],
      });
      for (const uri of [NOTE.uri, 'test://pages/a%20b'])
        expect((await client.readResource({ uri })).contents).toEqual([{ uri, text: `Text of ${uri}` }]);
      expect(
        await client.complete({
          ref: { type: 'ref/prompt', name: 'up_greeting' },
          argument: { name: 'who', value: 'a' },
        }),
      ).toMatchObject(completion('greeting'));
      expect(
        await client.complete({
          ref: { type: 'ref/resource', uri: PAGES.uriTemplate },
          argument: { name: 'id', value: 'a' },
        }),
      ).toMatchObject(completion(PAGES.uriTemplate));
    });

    test('progress and logs come back, and a cancel goes on (pitfalls 14, 36)', async () => {
      const raw = await rawClient(url, clientEra);
      const cancels = async () =>
        Number(textOf((await raw.ask('tools/call', { name: 'up_cancels' })).result));
      const before = await cancels();
      const leave = new AbortController();
      const _meta = {
        progressToken: 'mine',
        ...(clientEra === '2026' && { 'io.modelcontextprotocol/logLevel': 'info' }),
      };
      const stream = messagesOf(await raw.send('tools/call', { name: 'up_report', _meta }, leave.signal));

      expect((await stream.next()).value.params).toEqual({
        progressToken: 'mine',
        progress: 1,
        total: 2,
        message: 'half',
      });
      expect((await stream.next()).value.params).toEqual({
        level: 'warning',
        data: { disk: 'low' },
        logger: 'storage',
      });
      if (clientEra === '2025')
        await post(
          url,
          { jsonrpc: '2.0', method: 'notifications/cancelled', params: { requestId: 1 } },
          raw.headers,
        );
      leave.abort();
      await eventually(async () => expect(await cancels()).toBe(before + 1));
    });

    test('all three kinds of question are answered by the caller (pitfall 18)', async () => {
      const client = await connect(ASKABLE);
      client.fallbackRequestHandler = async ({ method }) => ANSWERS[method];
      if ('listen' in client)
        for (const [method, answer] of Object.entries(ANSWERS))
          client.setRequestHandler(method as never, () => answer);

      expect(textOf(await client.callTool({ name: 'up_ask' }))).toBe('Ada,Hello,file:///work');
    });

    test('changes to a resource and to the list are announced (pitfall 9)', async () => {
      const client = await connect();
      const heard = new Set<string>();
      client.fallbackNotificationHandler = async ({ method, params }) =>
        void heard.add(String(params?.uri ?? method));
      if ('listen' in client)
        await client.listen({ toolsListChanged: true, resourceSubscriptions: [NOTE.uri] });
      else await client.subscribeResource({ uri: NOTE.uri });

      await eventually(async () => {
        await client.callTool({ name: 'up_touch' });
        expect(heard).toContain(NOTE.uri);
      });
      const added = textOf(await client.callTool({ name: 'up_grow' }));
      await eventually(() => expect(heard).toContain('notifications/tools/list_changed'));
      expect((await client.listTools()).tools.map(({ name }) => name)).toContain(`up_${added}`);
    });
  });
});

test.each([http2025, http2026, sse])(
  'a server that restarts is followed again: %O (pitfalls 9, 24)',
  async (listener) => {
    let running = listener();
    const server = await serve((request, response) => running(request, response));
    onTestFinished(server.stop);
    const gateway = await mount({ up: { url: server.url } });
    await server.stop();
    expect(await gateway.call('up_cancels')).toMatchObject({ isError: true });
    running = listener();
    await server.start();

    await eventually(async () => expect(textOf(await gateway.call('up_grow'))).toBe('grown0'));
    await eventually(async () => expect(await gateway.names()).toContain('up_grown0'));
  },
);
