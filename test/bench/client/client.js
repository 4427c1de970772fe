// The SDK's clients cost more than the fastest servers do, and would set the pace.
import { HttpWire } from './http.js';
import { StdioWire } from './stdio.js';

export const ERAS = ['2025', '2026'];

const REVISIONS = { 2025: '2025-11-25', 2026: '2026-07-28' };
const CLIENT = { name: 'bench', version: '1.0.0' };
const ENVELOPE = {
  'io.modelcontextprotocol/protocolVersion': REVISIONS[2026],
  'io.modelcontextprotocol/clientInfo': CLIENT,
  'io.modelcontextprotocol/clientCapabilities': {},
};

export class EraNotSpoken extends Error {}

export async function wireTo(server) {
  if (server.transport === 'stdio') return new StdioWire(server.child);
  return new HttpWire(await server.watch(60_000, server.port));
}

export class Client {
  #sent = 0;

  constructor(wire, era, headers) {
    this.wire = wire;
    this.era = era;
    this.headers = { ...headers };
  }

  /** Opens a 2025 session, or asks whether the server speaks 2026. */
  async open() {
    if (this.era === '2026') {
      const { answer } = await this.send(this.message('server/discover'));
      if (answer?.result?.supportedVersions?.includes(REVISIONS[2026])) return this;
      throw new EraNotSpoken(`does not speak ${REVISIONS[2026]}`);
    }
    const params = { protocolVersion: REVISIONS[2025], capabilities: {}, clientInfo: CLIENT };
    const message = this.message('initialize', params);
    const reply = await this.send(message);
    const session = reply.headers?.['mcp-session-id'];
    this.headers['mcp-protocol-version'] = resultFor(message, reply).protocolVersion;
    if (session) this.headers['mcp-session-id'] = session;
    await this.notify('notifications/initialized');
    return this;
  }

  message(method, params = {}) {
    const sent = this.era === '2026' ? { ...params, _meta: { ...params._meta, ...ENVELOPE } } : params;
    return { jsonrpc: '2.0', id: ++this.#sent, method, params: sent };
  }

  headersFor({ method, params }) {
    if (this.era === '2025') return this.headers;
    const headers = { ...this.headers, 'mcp-protocol-version': REVISIONS[2026], 'mcp-method': method };
    if (params?.name) headers['mcp-name'] = params.name;
    return headers;
  }

  send(message, options) {
    return this.wire.send(message, this.headersFor(message), options);
  }

  notify(method, params) {
    return this.send({ jsonrpc: '2.0', method, params });
  }

  async request(method, params) {
    const message = this.message(method, params);
    return resultFor(message, await this.send(message));
  }
}

export function resultFor({ id }, { status, answer }) {
  if (answer?.id === id && answer.result) return answer.result;
  throw wrongAnswer({ status, answer });
}

export function wrongAnswer(answer) {
  return new Error(`wrong answer: ${JSON.stringify(answer).slice(0, 300)}`);
}
