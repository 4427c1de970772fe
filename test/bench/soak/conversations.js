// What takes more than one answer to one request. The SDK's client plays these, on every transport.
import { equal, rejects } from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from '@modelcontextprotocol/client';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { bearer } from './tokens.js';

const YES = { action: 'accept', content: { confirm: true } };
// A 2025 client opens its stream after connecting, and a notice from before then is not kept for it.
const ANNOUNCE_AGAIN_MS = 500;

export class Partner {
  /** By the key that a question names. */
  answers = new Map();
  updates = new EventEmitter();

  constructor(server, transport, era) {
    Object.assign(this, { server, transport, era });
    this.client = new Client(
      { name: 'soak', version: '1.0.0' },
      {
        capabilities: { elicitation: { form: {} } },
        versionNegotiation: { mode: era === '2026' ? { pin: '2026-07-28' } : 'legacy' },
      },
    );
    this.client.setRequestHandler('elicitation/create', ({ params }) => this.answers.get(params.message)());
    this.client.setNotificationHandler('notifications/resources/updated', ({ params }) => {
      this.updates.emit(params.uri);
    });
  }

  async open() {
    await this.client.connect(await this.#link());
    return this;
  }

  async call(name, args, options) {
    const { content } = await this.client.callTool({ name, arguments: args }, options);
    return content[0].text;
  }

  /** Has the host put a question, and gives what the tool made of the answer. */
  async ask(answer, options) {
    const key = randomUUID();
    this.answers.set(key, answer);
    const text = await this.call('jobs_ask', { key }, options).finally(() => this.answers.delete(key));
    return text.replace(`${key} `, '');
  }

  /** Subscribes to a new page and waits for a notice of it. Gives the function that unsubscribes. */
  async follow() {
    const key = randomUUID();
    const uri = `jobs://pages/${key}`;
    const listening = this.era === '2026' && (await this.client.listen({ resourceSubscriptions: [uri] }));
    if (!listening) await this.client.subscribeResource({ uri });
    const updated = once(this.updates, uri);
    const announce = () => this.call('jobs_announce', { key });
    await announce();
    const again = setInterval(() => announce().catch(() => {}), ANNOUNCE_AGAIN_MS).unref();
    await updated;
    clearInterval(again);
    return () => (listening ? listening.close() : this.client.unsubscribeResource({ uri }));
  }

  async #link() {
    const { child, port } = this.server;
    // The client's own stdio transport would start the process, and the lines are the same both ways.
    if (this.transport === 'stdio') return new StdioServerTransport(child.stdout, child.stdin);
    const isSse = this.transport === 'HTTP+SSE';
    const url = new URL(`http://127.0.0.1:${await port}/${isSse ? 'sse' : 'mcp'}`);
    const Transport = isSse ? SSEClientTransport : StreamableHTTPClientTransport;
    return new Transport(url, { requestInit: { headers: await bearer() } });
  }
}

const SHARED = {
  async call(partner) {
    equal(await partner.call('jobs_state', { key: randomUUID() }), 'unknown');
  },

  yes: async (partner) => equal(await partner.ask(() => YES), 'true'),
  decline: async (partner) => equal(await partner.ask(() => ({ action: 'decline' })), 'false'),

  async 'cancel during a question'(partner) {
    const leaving = new AbortController();
    const leave = () => {
      leaving.abort();
      return YES;
    };
    await rejects(partner.ask(leave, { signal: leaving.signal }));
    equal(leaving.signal.aborted, true);
  },

  async subscription(partner) {
    const unsubscribe = await partner.follow();
    await unsubscribe();
  },
};

const OVER_HTTP = {
  ...SHARED,

  async 'abandoned subscription'({ server, transport, era }) {
    const guest = await new Partner(server, transport, era).open();
    await guest.follow().finally(() => guest.client.close());
  },
};

/** What a partner on each transport may do. Each action throws on any outcome but the right one. */
export const CONVERSATIONS = { stdio: SHARED, HTTP: OVER_HTTP, 'HTTP+SSE': OVER_HTTP };
