import { once } from 'node:events';
import { createServer, type IncomingHttpHeaders, type RequestListener, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import type { Message } from '../../support/clients.js';

export interface Peer {
  readonly session: string;
  readonly response: ServerResponse;
  notify(method: string, params?: Message): void;
  /** Gives the whole response. `shared` puts the request on the session's stream, as stdio would. */
  ask(method: string, params?: Message, shared?: boolean): Promise<Message>;
}

export type Handlers = Record<string, (params: Message, peer: Peer) => unknown>;

export const tool = (name: string, more: Message = {}) => ({
  name,
  description: `The test called ${name}.`,
  inputSchema: { type: 'object' },
  ...more,
});

export const text = (value: unknown) => ({
  content: [{ type: 'text', text: typeof value === 'string' ? value : JSON.stringify(value) }],
});

/** An HTTP server on loopback that can be stopped, and started again on the same port. */
export async function serve(listener: RequestListener) {
  const server = createServer(listener);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const stop = async () => {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  };
  const start = () => once(server.listen(port, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${port}/mcp`, stop, start };
}

/** A 2025 server on Streamable HTTP that does just what its handlers say, right or wrong. It has one tool, `work`. */
export async function startFake(
  handlers: Handlers = {},
  guard?: (...args: Parameters<RequestListener>) => unknown,
) {
  const seen: (Message & { headers: IncomingHttpHeaders })[] = [];
  const sessions = new Map<string, ServerResponse | undefined>();
  const waiting = new Map<string, (answer: Message) => void>();
  let count = 0;
  const write = (stream: ServerResponse | undefined, message: Message) => {
    if (stream && !stream.headersSent) stream.writeHead(200, { 'content-type': 'text/event-stream' });
    stream?.write(`data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`);
  };
  const all: Handlers = {
    initialize: () => ({
      protocolVersion: '2025-11-25',
      capabilities: { tools: { listChanged: true }, prompts: {}, resources: { subscribe: true } },
      serverInfo: { name: 'fake', version: '1' },
    }),
    ping: () => ({}),
    'tools/list': () => ({ tools: [tool('work')] }),
    'tools/call': ({ name }) => text(`ran ${name}`),
    ...handlers,
  };

  const server = await serve(async (request, response) => {
    if (await guard?.(request, response)) return;
    const message = request.method === 'POST' ? ((await json(request)) as Message) : {};
    const { id, method, params = {} } = message;
    const session = method === 'initialize' ? `s${++count}` : String(request.headers['mcp-session-id']);
    if (method === 'initialize') sessions.set(session, undefined);
    if (!sessions.has(session)) return void response.writeHead(404).end();
    response.setHeader('mcp-session-id', session);
    if (request.method === 'GET') {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      return void sessions.set(session, response);
    }
    if (request.method === 'DELETE') sessions.delete(session);
    seen.push({ ...message, headers: request.headers });
    if (!method) waiting.get(id)?.(message);
    if (!method || id === undefined) return void response.writeHead(202).end();
    const peer: Peer = {
      session,
      response,
      notify: (method, params) => write(response, { method, params }),
      ask: (method, params, shared) =>
        new Promise((resolve) => {
          const id = `q${++count}`;
          waiting.set(id, resolve);
          write(shared ? sessions.get(session) : response, { id, method, params });
        }),
    };
    try {
      if (!all[method]) throw { code: -32601, message: 'Method not found' };
      const result = await all[method](params, peer);
      if (response.writableEnded || response.destroyed) return;
      write(response, { id, result });
    } catch (error) {
      write(response, { id, error });
    }
    response.end();
  });
  onTestFinished(server.stop);

  return {
    ...server,
    sessions,
    /** The messages with this method that reached a handler. */
    got: (method: string) => seen.filter((message) => message.method === method),
    isStreaming: (session?: string) =>
      (session ? [sessions.get(session)] : [...sessions.values()]).every(Boolean),
    notify(method: string, params?: Message) {
      for (const stream of sessions.values()) write(stream, { method, params });
    },
  };
}
