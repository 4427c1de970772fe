// The session of a client from before 2026. If the host forgets it, a new one is opened with the same settings.
import { setTimeout as sleep } from 'node:timers/promises';
import { fieldsOf, isJson, type Json } from '../json.js';
import { NoAnswer } from '../no-answer.js';
import { ErrorAnswer } from '../transports/http-connection.js';
import { Backoff, isDenied } from './backoff.js';
import { Channel, type Ends, SILENCE_MS } from './channel.js';
import { changeNotices, LIST_KINDS, notification } from './messages.js';

const INITIALIZED = 'notifications/initialized';
const MAX_SUBSCRIPTIONS = 10_000;

interface Session {
  readonly channel: Channel;
  /** The host's answer to `initialize`. */
  readonly response: Json;
  /** Resolves once the host has `notifications/initialized`, and the client's settings. */
  ready?: Promise<void>;
}

export class LegacyClient {
  private session?: Promise<Session>;
  private initialize?: Json;
  private isInitialized = false;
  private hadSession = false;
  private logLevel?: Json;
  private readonly subscriptions = new Set<unknown>();
  private isRecovering = false;
  private readonly backoff = new Backoff();
  private readonly closed = new AbortController();

  constructor(private readonly ends: Ends) {}

  async request(request: Json, signal?: AbortSignal, isRepeat = false): Promise<Json> {
    if (request.method === 'initialize') {
      this.initialize = request;
      void this.drop();
      return (await this.open()).response;
    }
    if (request.method === 'ping' && !this.initialize) return { result: {} };
    const session = this.open();
    try {
      const response = await (await this.ready(session)).request(request, { signal });
      if (response.result) this.remember(request);
      return response;
    } catch (error) {
      // Only a request that the host has refused for its session is sent again: it has not run.
      if (isRepeat || !(error instanceof NoAnswer && error.kind === 'stale')) throw error;
      if (this.session === session) void this.drop();
      return this.request(request, signal, true);
    }
  }

  async notify(message: Json): Promise<void> {
    this.isInitialized ||= message.method === INITIALIZED;
    const channel = this.session && (await this.ready(this.session).catch(() => undefined));
    if (message.method !== INITIALIZED) await channel?.send(message);
  }

  close(): Promise<void> {
    this.closed.abort();
    return this.drop();
  }

  private open(): Promise<Session> {
    this.closed.signal.throwIfAborted();
    if (this.session) return this.session;
    const session = this.handshake();
    session.catch(() => (this.session === session ? this.drop() : undefined));
    this.session = session;
    return session;
  }

  private async drop(): Promise<void> {
    const { session } = this;
    this.session = undefined;
    await session?.then(
      ({ channel }) => channel.close(),
      () => {},
    );
  }

  private async handshake(): Promise<Session> {
    const channel = new Channel(this.ends, () => void this.recover());
    // The host says what is wrong with a request that comes before `initialize`.
    if (!this.initialize) return { channel, response: {} };
    const response = await channel.request(this.initialize);
    if (!isJson(response.result)) {
      void channel.close();
      throw new ErrorAnswer(fieldsOf(response.error));
    }
    channel.transport.setRevision(String(response.result.protocolVersion));
    return { channel, response };
  }

  private async ready(opening: Promise<Session>): Promise<Channel> {
    const session = await opening;
    if (this.isInitialized) session.ready ??= this.restore(session);
    await session.ready;
    return session.channel;
  }

  private async restore({ channel, response }: Session): Promise<void> {
    await Promise.race([channel.send(notification(INITIALIZED)), sleep(SILENCE_MS, 0, { ref: false })]);
    const isFirst = !this.hadSession;
    this.hadSession = true;
    if (isFirst) return;
    const uris = [...this.subscriptions];
    const settings = uris.map((uri): Json => ({ method: 'resources/subscribe', params: { uri } }));
    for (const request of settings.concat(this.logLevel ?? []))
      await channel.request(request).catch(() => {});
    const capabilities = fieldsOf(fieldsOf(response.result).capabilities);
    const kinds = LIST_KINDS.filter((kind) => fieldsOf(capabilities[kind]).listChanged);
    for (const notice of changeNotices(kinds, uris)) this.ends.toClient(notice);
  }

  private remember({ method, params }: Json): void {
    const { uri } = fieldsOf(params);
    if (method === 'logging/setLevel') this.logLevel = { method, params };
    else if (method === 'resources/unsubscribe') this.subscriptions.delete(uri);
    else if (method === 'resources/subscribe' && this.subscriptions.size < MAX_SUBSCRIPTIONS)
      this.subscriptions.add(uri);
  }

  /** Pings until there is a session again, so that an idle client still hears of changes. */
  private async recover(): Promise<void> {
    if (this.isRecovering) return;
    this.isRecovering = true;
    const { signal } = this.closed;
    for (let isDone = false; !isDone && !signal.aborted; )
      isDone = await this.backoff
        .wait(signal)
        .then(() => this.request({ method: 'ping' }))
        .then(() => true, isDenied);
    this.isRecovering = false;
  }
}
