import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import type { Socket } from 'node:net';
import { join } from 'node:path';
import * as second from '@modelcontextprotocol/client';
import { StdioClientTransport as SecondStdio } from '@modelcontextprotocol/client/stdio';
import { Client as FirstClient } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { type ConfigInput, createHost } from 'flowforge-mcp';
import { onTestFinished } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { startHost } from '../../core/host/index.js';
import { BIN, NODE_FLAGS, project } from './process.js';

const INFO = { name: 'test', version: '1.0.0' };
export const MODERN = '2026-07-28';

/** A host in this process on a free loopback port, closed after the test. */
export async function startHttp(config: ConfigInput & Required<Pick<ConfigInput, 'plugins'>>) {
  const host = await createHost({
    log: { level: 'silent' },
    ...config,
    http: { port: 0, ...config.http },
    limits: { shutdownMs: 200, ...config.limits },
  });
  onTestFinished(host.close);
  const { url } = await host.listen();
  return { ...host, url, hangUp: hangUpAfterTest(url) };
}

/** The same, with a `reload` that takes the keys of the config that change. */
export async function startReloadable(config: ConfigInput & Required<Pick<ConfigInput, 'plugins'>>) {
  const base = {
    transport: 'http',
    http: { port: 0 },
    log: { level: 'silent' },
    limits: { shutdownMs: 1 },
    ...config,
  };
  const host = await startHost(parseConfig(base));
  onTestFinished(host.close);
  const { url } = await host.listen();
  hangUpAfterTest(url);
  return { url, reload: (changes: ConfigInput) => host.reload(parseConfig({ ...base, ...changes })) };
}

/** Ends the connections to a server in this process. A closing host would wait for those that `fetch` keeps alive. */
function hangUpAfterTest(url: string) {
  const port = Number(new URL(url).port);
  const sockets: Socket[] = [];
  const onAccepted = (message: unknown) => {
    const { socket } = message as { socket: Socket };
    if (socket.localPort === port) sockets.push(socket);
  };
  subscribe('net.server.socket', onAccepted);
  const hangUp = () => {
    unsubscribe('net.server.socket', onAccepted);
    for (const socket of sockets) socket.destroy();
  };
  onTestFinished(hangUp);
  return hangUp;
}

/** The arguments that make the command line serve this config on stdio. */
export function serveArgs(config: ConfigInput & { plugins: string[] }) {
  const folder = project({ 'config.json': JSON.stringify(config) });
  return ['serve', '--config', join(folder, 'config.json')];
}

/** An endpoint's URL, a URL that ends in `/sse`, or the arguments of a stdio host. */
export type Target = string | string[];

const command = (args: string[]) => ({
  command: process.execPath,
  args: [...NODE_FLAGS, BIN, ...args],
  // The SDK passes on few variables, and without this the host's store would be in the user's own folder.
  env: { XDG_DATA_HOME: process.env.XDG_DATA_HOME ?? '' },
  stderr: 'ignore' as const,
});

/** The SDK's 1.x client, which speaks 2025-11-25. */
export async function connectFirst(target: Target, capabilities = {}, headers: Record<string, string> = {}) {
  const client = new FirstClient(INFO, { capabilities });
  onTestFinished(() => client.close());
  if (Array.isArray(target)) await client.connect(new StdioClientTransport(command(target)));
  else {
    const Transport = target.endsWith('/sse') ? SSEClientTransport : StreamableHTTPClientTransport;
    await client.connect(new Transport(new URL(target), { requestInit: { headers } }));
  }
  return client;
}

/** The SDK's 2.x client. It speaks 2026-07-28, except over HTTP+SSE, which that revision does not have. */
export async function connectSecond(target: Target, capabilities = {}, headers: Record<string, string> = {}) {
  const isSse = typeof target === 'string' && target.endsWith('/sse');
  const client = new second.Client(INFO, {
    capabilities,
    versionNegotiation: { mode: isSse ? 'legacy' : { pin: MODERN } },
  });
  onTestFinished(() => client.close());
  if (Array.isArray(target)) await client.connect(new SecondStdio(command(target)));
  else {
    const Transport = isSse ? second.SSEClientTransport : second.StreamableHTTPClientTransport;
    await client.connect(new Transport(new URL(target), { requestInit: { headers } }));
  }
  return client;
}

// For what the real clients would never send, or would hide.

// biome-ignore lint/suspicious/noExplicitAny: tests reach into whatever came over the wire
export type Message = Record<string, any>;
type Headers = Record<string, string>;

export const rpc = (method: string, params?: Message, id: number | string = 1) => ({
  jsonrpc: '2.0',
  id,
  method,
  params,
});

export const initialize = (protocolVersion = '2025-11-25', capabilities = {}) =>
  rpc('initialize', { protocolVersion, capabilities, clientInfo: INFO }, 'init');

export const textOf = (result: Message): string => result.content[0].text;

export function post(url: string, body: unknown, headers: Headers = {}, signal?: AbortSignal) {
  return fetch(url, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    body: typeof body === 'string' ? body : JSON.stringify(body),
    redirect: 'error',
    signal,
  });
}

/** A response's messages as they arrive, from a JSON body or an event stream. */
export async function* messagesOf(response: Response): AsyncGenerator<Message> {
  if (response.headers.get('content-type') !== 'text/event-stream') {
    yield (await response.json()) as Message;
    return;
  }
  let rest = '';
  for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const lines = (rest + text).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('data: {')) yield JSON.parse(line.slice(6));
  }
}

export async function allOf(response: Response | Promise<Response>) {
  const messages: Message[] = [];
  for await (const message of messagesOf(await response)) messages.push(message);
  return messages;
}

export interface RawClient {
  readonly headers: Headers;
  send(method: string, params?: Message, headers?: Headers, signal?: AbortSignal): Promise<Response>;
  /** The last message of the response. */
  ask(method: string, params?: Message, headers?: Headers): Promise<Message>;
}

function raw(headers: Headers, send: RawClient['send']): RawClient {
  return { headers, send, ask: async (...args) => (await allOf(send(...args))).at(-1) ?? {} };
}

/** Sends 2026 requests, each with the id 1. */
export function modern(url: string, capabilities = {}): RawClient {
  const shared = { 'mcp-protocol-version': MODERN };
  return raw(shared, (method, params = {}, headers = {}, signal = undefined) => {
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': MODERN,
      'io.modelcontextprotocol/clientInfo': INFO,
      'io.modelcontextprotocol/clientCapabilities': capabilities,
      ...params._meta,
    };
    const name = params.name ?? params.uri;
    const routing = { 'mcp-method': method, ...(name && { 'mcp-name': name }) };
    return post(url, rpc(method, { ...params, _meta }), { ...shared, ...routing, ...headers }, signal);
  });
}

/** Opens a 2025 session, and sends requests in it, each with the id 1. */
export async function session(url: string, capabilities = {}, revision = '2025-11-25'): Promise<RawClient> {
  const opened = await post(url, initialize(revision, capabilities));
  await opened.text();
  const id = opened.headers.get('mcp-session-id');
  const shared = { 'mcp-protocol-version': revision, ...(id && { 'mcp-session-id': id }) };
  await post(url, { jsonrpc: '2.0', method: 'notifications/initialized' }, shared);
  return raw(shared, (method, params, headers, signal) =>
    post(url, rpc(method, params), { ...shared, ...headers }, signal),
  );
}

export const ERAS = [
  { era: '2025', open: session },
  { era: '2026', open: modern },
];
