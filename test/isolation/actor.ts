// One caller's clients. Whatever reaches them, on any stream, goes to the world to be judged.
import { initialize, type Message, messagesOf, modern, post, rpc } from '../support/clients.js';
import { type CallerName, secretOf, type World } from './world.js';

export type Era = '2025' | '2026';

const ASKABLE = { elicitation: { form: {} } };
const WITH_TASKS = { ...ASKABLE, extensions: { 'io.modelcontextprotocol/tasks': {} } };

export class Actor {
  private readonly gone = new AbortController();
  private readonly auth;

  constructor(
    private readonly world: World,
    readonly name: CallerName,
    /** Whether its clients connect to the profile instead of the main endpoint. */
    readonly isInProfile = false,
  ) {
    this.auth = { authorization: `Bearer ${secretOf(name)}` };
  }

  /** Gives the last message of the answer. */
  async ask(era: Era, method: string, params: Message): Promise<Message> {
    if (era === '2025') return this.inSession(rpc(method, params));
    const _meta = { 'io.modelcontextprotocol/logLevel': 'debug', progressToken: 1 };
    return this.modern(ASKABLE, method, { ...params, _meta });
  }

  askWithTasks(method: string, params: Message): Promise<Message> {
    return this.modern(WITH_TASKS, method, params, params.taskId && { 'mcp-name': params.taskId });
  }

  /** Sends a message, or a batch of them, in a new 2025 session whose stream stays open. */
  async inSession(body: unknown): Promise<Message> {
    const { url } = this;
    const { signal } = this.gone;
    const opened = await post(url, initialize('2025-11-25', ASKABLE), this.auth, signal);
    await opened.text();
    const id = opened.headers.get('mcp-session-id');
    if (!id) return {};
    const headers = { ...this.auth, 'mcp-session-id': id, 'mcp-protocol-version': '2025-11-25' };
    await post(url, { jsonrpc: '2.0', method: 'notifications/initialized' }, headers, signal);
    const stream = () => fetch(url, { headers: { ...headers, accept: 'text/event-stream' }, signal });
    await this.open(stream);
    return this.read(() => post(url, body, headers, signal));
  }

  /** Resolves once the host has taken up the subscription, or refused it. */
  async subscribe(era: Era, uri: string): Promise<void> {
    if (era === '2025') return void (await this.ask(era, 'resources/subscribe', { uri }));
    const params = { notifications: { resourceSubscriptions: [uri] } };
    await this.open(() => modern(this.url).send('subscriptions/listen', params, this.auth, this.gone.signal));
  }

  /** Asks a plugin's route, which is in no profile. With a body, it posts. */
  fetch(path: string, body?: unknown): Promise<Message> {
    const [url, { signal }] = [new URL(path, this.world.url).href, this.gone];
    const send = () =>
      body ? post(url, body, this.auth, signal) : fetch(url, { headers: this.auth, signal });
    return this.read(send, false);
  }

  leave(): void {
    this.gone.abort();
  }

  private get url(): string {
    return this.isInProfile ? `${this.world.url}/team` : this.world.url;
  }

  private modern(capabilities: object, method: string, params: Message, headers = {}): Promise<Message> {
    const client = modern(this.url, capabilities);
    return this.read(() => client.send(method, params, { ...this.auth, ...headers }, this.gone.signal));
  }

  /** Waits for a stream to open, and reads it in the background. */
  private async open(send: () => Promise<Response>): Promise<void> {
    const response = send();
    void this.read(() => response);
    await response;
  }

  private async read(send: () => Promise<Response>, isInProfile = this.isInProfile): Promise<Message> {
    const sent = this.world.now;
    let last: Message = {};
    try {
      for await (last of messagesOf(await send())) {
        // A notice holds nothing but its URI, so the notice itself is the marker.
        const id = last.method === 'notifications/resources/updated' && /\d+$/.exec(last.params.uri)?.[0];
        this.world.observe(
          this.name,
          id ? `a notice of MARKER-${id}` : JSON.stringify(last),
          sent,
          isInProfile,
        );
      }
    } catch (error) {
      if (!this.gone.signal.aborted) throw error;
    }
    return last;
  }
}
