import { once } from 'node:events';
import { createServer, type Server as HttpServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler, Server, type Tool } from '@modelcontextprotocol/server';
import { afterAll, afterEach, expect, test } from 'vitest';
import { readListing } from '../../core/cli/listing/index.js';
import { parseConfig } from '../../core/config/parse.js';
import { Certificates } from '../support/auth/certificates.js';

const { limits } = parseConfig({});
const certificates = new Certificates();
certificates.openssl('x509 -in ec.crt -key ec.key -days -1 -out old.crt');
afterAll(() => certificates.remove());

let http: HttpServer | undefined;

afterEach(() => {
  http?.close();
  http?.closeAllConnections();
});

async function serve(handle: (request: Request) => Response | Promise<Response>): Promise<string> {
  http = createServer(getRequestListener(handle, { overrideGlobalObjects: false })).listen(0, '127.0.0.1');
  await once(http, 'listening');
  return `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
}

/** A 2025 server with a session. `list` gives the result or error of tools/list. */
function serve2025(
  list: (request: Request) => object,
  capabilities: object = { tools: {} },
  seen: string[] = [],
) {
  return serve(async (request) => {
    seen.push(request.method);
    if (request.method !== 'POST') return new Response(null, { status: 405 });
    const { id, method } = (await request.json()) as { id?: number; method: string };
    if (method === 'server/discover') return new Response('No session', { status: 400 });
    if (id === undefined) return new Response(null, { status: 202 });
    const result = { protocolVersion: '2025-06-18', capabilities, serverInfo: { name: 'old', version: '1' } };
    const body = method === 'initialize' ? { result } : list(request);
    return Response.json({ jsonrpc: '2.0', id, ...body }, { headers: { 'mcp-session-id': 's' } });
  });
}

async function namesAt(url: string, headers: string[] = [], timeoutMs = 20_000): Promise<string[]> {
  return (await readListing({ url, headers }, { timeoutMs, limits })).map(({ name }) => name);
}

const failureOf = (listing: Promise<unknown>): Promise<string> =>
  listing.then(
    () => 'It did not fail.',
    (error: Error) => error.message,
  );

const echo = (header: string) => (request: Request) => ({
  result: { tools: [{ name: request.headers.get(header) }] },
});

test('follows the pages of a server that speaks only 2026-07-28, past a badly formed tool', async () => {
  const modern = () => {
    const server = new Server({ name: 'modern', version: '1' }, { capabilities: { tools: {} } });
    server.setRequestHandler('tools/list', ({ params }) =>
      params?.cursor
        ? { tools: [{ name: 'b', inputSchema: { type: 'object' as const } }] }
        : { tools: [{ name: 'a' } as Tool], nextCursor: 'x' },
    );
    return server;
  };
  const handler = createMcpHandler(modern, { legacy: 'reject' });
  expect(await namesAt(await serve((request) => handler.fetch(request)))).toEqual(['a', 'b']);
});

/** A server of HTTP+SSE alone, which wants a key on every request. */
function serveSse({ namesEndpoint = true } = {}) {
  let send = (_event: string, _data: string) => {};
  return serve(async (request) => {
    const isMessage = request.url.endsWith('/messages');
    if (request.method === 'POST' && !isMessage) return new Response(null, { status: 405 });
    if (!request.headers.has('x-key')) return new Response(null, { status: 401 });
    if (!isMessage) {
      const start = (stream: ReadableStreamDefaultController) => {
        send = (event, data) => stream.enqueue(Buffer.from(`event: ${event}\ndata: ${data}\n\n`));
        send(namesEndpoint ? 'endpoint' : 'ping', '/messages');
      };
      return new Response(new ReadableStream({ start }), {
        headers: { 'content-type': 'text/event-stream' },
      });
    }
    const { id, method } = (await request.json()) as { id?: number; method: string };
    const hello = {
      protocolVersion: '2024-11-05',
      capabilities: { tools: {} },
      serverInfo: { name: 'sse', version: '1' },
    };
    const body = method === 'initialize' ? { result: hello } : echo('x-key')(request);
    if (id !== undefined) send('message', JSON.stringify({ jsonrpc: '2.0', id, ...body }));
    return new Response(null, { status: 202 });
  });
}

test('falls back to HTTP+SSE, with the headers', async () => {
  const url = await serveSse();
  expect(await namesAt(url, ['X-Key: k'])).toEqual(['k']);
  expect(await failureOf(namesAt(url))).toMatch(/HTTP 401.*--header/);
});

test('gives up on an event stream that names no endpoint', async () => {
  const url = await serveSse({ namesEndpoint: false });
  expect(await failureOf(namesAt(url, ['X-Key: k'], 500))).toContain('no complete answer');
});

test('sends headers to a 2025 server and ends its session', async () => {
  const seen: string[] = [];
  const url = await serve2025(echo('x-key'), { tools: {} }, seen);
  expect(await namesAt(url, ['X-Key: a:b'])).toEqual(['a:b']);
  expect(seen).toContain('DELETE');
});

test("sends a URL's credentials as Basic authentication", async () => {
  const url = (await serve2025(echo('authorization'))).replace('//', '//ann:p%40ss@');
  expect(await namesAt(url)).toEqual([`Basic ${btoa('ann:p@ss')}`]);
});

test('a server without tools has an empty list', async () => {
  const url = await serve2025(() => ({ error: { code: -32601, message: 'Unknown' } }), { prompts: {} });
  expect(await namesAt(url)).toEqual([]);
});

test('a server that declares tools and cannot list them is not called empty', async () => {
  const url = await serve2025(() => ({ error: { code: -32601, message: 'Unknown' } }));
  await expect(namesAt(url)).rejects.toThrow('has no tools/list');
});

test('lists the tools of a server that does not declare them', async () => {
  expect(await namesAt(await serve2025(echo('x-key'), {}), ['X-Key: k'])).toEqual(['k']);
});

test.each([
  [403, /HTTP 403.*--header/],
  [401, /HTTP 401.*--header/],
  [404, /HTTP 404.*endpoint/],
  [500, /HTTP 500/],
])('explains HTTP %i without its body', async (status, expected) => {
  const url = await serve((request) => new Response(request.headers.get('x-key'), { status }));
  const message = await failureOf(namesAt(url, ['X-Key: s3cret']));
  expect(message).toMatch(expected);
  expect(message).not.toContain('s3cret');
});

test('keeps secrets out of an error that echoes them', async () => {
  const url = await serve2025(() => ({
    error: { code: 1, message: 'Bad s3cret-a, s3cret-b, s3cret-c\x1b' },
  }));
  const address = `${url.replace('//', '//ann:s3cret-b@')}?key=s3cret-c`;
  const message = await failureOf(namesAt(address, ['Authorization: Bearer s3cret-a']));
  expect(message).toContain('Bad ***, ***, ***\\u001b');
  expect(message).not.toContain('s3cret');
});

test.each(['Bearer s3cret', 'X-Key: s3cret\nHost: x', 'Bearer s3cret: x'])(
  'refuses the header %j unquoted',
  async (header) => {
    const message = await failureOf(namesAt(await serve2025(echo('a')), ['A: b', header]));
    expect(message).toMatch(/^--header number 2 /);
    expect(message).not.toContain('s3cret');
  },
);

test('refuses a URL without a scheme, unquoted', async () => {
  const message = await failureOf(namesAt('ann:s3cret@localhost/mcp'));
  expect(message).toMatch(/^--url is not an http/);
  expect(message).not.toContain('s3cret');
});

test('says when the server has stopped', async () => {
  const url = await serve2025(echo('a'));
  http?.close();
  await expect(namesAt(url)).rejects.toThrow('ECONNREFUSED');
});

test('suggests https when plain HTTP is dropped', async () => {
  const url = await serve2025(echo('a'));
  http?.prependListener('request', ({ socket }) => socket.destroy());
  await expect(namesAt(url)).rejects.toThrow('write https://');
});

test.each([
  ['DEPTH_ZERO_SELF_SIGNED_CERT', 'root', 'root', 'NODE_EXTRA_CA_CERTS'],
  ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', 'ec', 'ec', 'NODE_EXTRA_CA_CERTS'],
  ['CERT_HAS_EXPIRED', 'ec', 'old', 'out of date'],
])('explains the certificate error %s', async (code, key, cert, fix) => {
  http = createTlsServer({ key: certificates.text(`${key}.key`), cert: certificates.text(`${cert}.crt`) });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const url = `https://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  await expect(namesAt(url)).rejects.toThrow(RegExp(`${fix}.*${code}`));
});

test('gives up on a silent server', async () => {
  const url = await serve(() => new Promise(() => {}));
  await expect(namesAt(url, [], 300)).rejects.toThrow('within 0.3 s');
});

test('one deadline covers all pages', async () => {
  let page = 0;
  const url = await serve2025(() => ({ result: { tools: [], nextCursor: String(page++) } }));
  await expect(namesAt(url, [], 300)).rejects.toThrow('within 0.3 s');
});
