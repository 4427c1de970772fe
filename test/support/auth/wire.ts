import { Client, SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { createHost } from 'flowforge-mcp';
import { beforeAll, beforeEach, expect, onTestFinished } from 'vitest';
import { runs, vault } from './vault.js';

export const ERAS = ['2026', '2025', 'sse'] as const;
export type Era = (typeof ERAS)[number];

type HeaderMap = Record<string, string>;
type Params = Record<string, unknown>;
type Config = NonNullable<Parameters<typeof createHost>[0]>;

const INFO = { name: 'test', version: '1.0.0' };
export const INITIALIZE = { protocolVersion: '2025-03-26', capabilities: {}, clientInfo: INFO };

function createVault(config: Config) {
  return createHost({
    plugins: [vault],
    transport: 'http',
    log: { level: 'silent' },
    ...config,
    http: { port: 0, sse: true, ...config.http },
    // Closing would otherwise wait for the test's idle sockets.
    limits: { shutdownMs: 1, ...config.limits },
  });
}

/** Serves the vault plugin until the test ends, with SSE on. Gives the MCP endpoint's URL. */
export async function serveVault(config: Config): Promise<string> {
  const host = await createVault(config);
  onTestFinished(() => host.close());
  runs.length = 0;
  return String((await host.listen()).url);
}

/** One such host for all the tests of the current file or `describe`. `url` is set once they begin. */
export function sharedVault(config: () => Config): { url: string } {
  const vault = { url: '' };
  beforeAll(async () => {
    const host = await createVault(config());
    vault.url = (await host.listen()).url;
    return host.close;
  });
  beforeEach(() => {
    runs.length = 0;
  });
  return vault;
}

/** The official client, connected until the test ends. It can be asked questions. */
export async function connect(era: Era, url: string, headers: HeaderMap, send = fetch): Promise<Client> {
  const client = new Client(INFO, {
    capabilities: { elicitation: { form: {} } },
    versionNegotiation: { mode: era === '2026' ? { pin: '2026-07-28' } : 'legacy' },
  });
  const options = { requestInit: { headers }, fetch: send };
  onTestFinished(() => client.close());
  await client.connect(
    era === 'sse'
      ? new SSEClientTransport(new URL('/sse', url), options)
      : new StreamableHTTPClientTransport(new URL(url), options),
  );
  return client;
}

export async function callText(client: Client, name: string, args: Params = {}): Promise<string> {
  const result = await client.callTool({ name, arguments: args });
  expect(result.isError, JSON.stringify(result)).toBeFalsy();
  return (result.content as [{ text: string }])[0].text;
}

let lastId = 0;

export function message(method: string, params: Params = {}): object {
  return { jsonrpc: '2.0', id: ++lastId, method, params };
}

export function post(url: string | URL, body: unknown, headers: HeaderMap, send = fetch): Promise<Response> {
  return send(url, {
    method: 'POST',
    body: JSON.stringify(body),
    headers: {
      'Content-Type': 'application/json',
      Accept: 'application/json, text/event-stream',
      ...headers,
    },
  });
}

/** Plain HTTP in one era, for what a client hides: statuses, headers, and other credentials on each request. */
export interface Line {
  /** Where its messages are posted. */
  endpoint: string;
  /** The header that names its 2025 session, if it has one. */
  session: HeaderMap;
  ask(method: string, params?: Params, credentials?: HeaderMap): Promise<Response>;
}

export async function openLine(era: Era, url: string, owner: HeaderMap, send = fetch): Promise<Line> {
  const endpoint = era === 'sse' ? await openEventStream(url, owner) : url;
  const session: HeaderMap = {};
  const ask: Line['ask'] = (method, params = {}, credentials = owner) => {
    if (era !== '2026') return post(endpoint, message(method, params), { ...session, ...credentials }, send);
    const name = params.name ?? params.uri;
    const _meta = {
      'io.modelcontextprotocol/protocolVersion': '2026-07-28',
      'io.modelcontextprotocol/clientInfo': INFO,
      'io.modelcontextprotocol/clientCapabilities': {},
    };
    const headers = { 'MCP-Protocol-Version': '2026-07-28', 'Mcp-Method': method, ...credentials };
    return post(
      url,
      message(method, { ...params, _meta }),
      name ? { ...headers, 'Mcp-Name': `${name}` } : headers,
      send,
    );
  };
  if (era !== '2026') {
    const response = await ask('initialize', INITIALIZE);
    expect(response.ok, await response.text()).toBe(true);
    const id = response.headers.get('mcp-session-id');
    if (id) session['Mcp-Session-Id'] = id;
  }
  return { endpoint, session, ask };
}

/** Holds an HTTP+SSE stream open until the test ends. Gives the URL that it names for messages. */
async function openEventStream(url: string, headers: HeaderMap): Promise<string> {
  const response = await fetch(new URL('/sse', url), {
    headers: { Accept: 'text/event-stream', ...headers },
  });
  expect(response.status).toBe(200);
  const reader = (response.body as ReadableStream).pipeThrough(new TextDecoderStream()).getReader();
  onTestFinished(() => reader.cancel().catch(() => {}));
  for (let text = ''; ; ) {
    const { value, done } = await reader.read();
    if (done) throw new Error(`The stream named no endpoint: ${text}`);
    text += value;
    const path = /^data: (.+)\n/m.exec(text)?.[1];
    if (path) return new URL(path, url).href;
  }
}

/** The status of a response, once all of it has come. */
export async function statusOf(pending: Promise<Response>): Promise<number> {
  const response = await pending;
  await response.text();
  return response.status;
}
