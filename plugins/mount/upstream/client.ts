// A client for one mounted server that stays connected: it reconnects with backoff and restores its subscriptions.
import { setTimeout as sleep } from 'node:timers/promises';
import { clip, type Roots, RpcError, type Subscription } from 'flowforge-mcp';
import type { Json } from '../json.js';
import { messageOf, NoAnswer } from '../no-answer.js';
import type { Connector } from './connector.js';
import { SessionRoots } from './roots.js';
import type { RequestOptions, RpcPeer } from './rpc-peer.js';
import type { UpstreamSession } from './session.js';
import { SilenceCheck } from './silence-check.js';
import { Subscriptions } from './subscriptions.js';

const FIRST_DELAY_MS = 500;
const MAX_DELAY_MS = 30_000;
// A server that dies sooner than this after starting is still failing, so its delay goes on growing.
const STABLE_MS = 10_000;
// While a URL is down, a call may trigger a reconnect ahead of the backoff this often, and waits this long for it.
const EARLY_RETRY_MS = 1000;
const CLOSED = new NoAnswer('unreachable', 'the host has closed the connection', { isFinal: true });

/** What a call needs of a client. */
export type Requester = Pick<UpstreamClient, 'isRemote' | 'request'>;

export interface ClientHooks {
  /** Whether a lost connection is made again only for a request or a subscription. */
  isOnDemand?(): boolean;
  /** The last step of connecting. `signal` aborts when the session is over. */
  prepare(session: UpstreamSession, signal: AbortSignal): Promise<void>;
  /** A notification that is about no call and no subscription. */
  onNotification?(method: string): void;
  /** What a child writes to stderr. */
  output?(text: string): void;
  up?(session: UpstreamSession): void;
  down?(failure: NoAnswer, retryMs: number | undefined): void;
}

export class UpstreamClient {
  private readonly subscriptions = new Subscriptions((session) => this.renew(session));
  /** Why there is no session. Unset during the first attempt. */
  failure?: NoAnswer;
  private session?: UpstreamSession;
  private peer?: RpcPeer;
  private roots?: SessionRoots;
  private attempt?: Promise<void>;
  private sessionEnd = new AbortController();
  private readonly closing = new Map<RpcPeer, Promise<void>>();
  private timer?: NodeJS.Timeout;
  private delayMs = FIRST_DELAY_MS;
  private upSince = 0;
  private lastEarlyRetry = 0;
  private silence?: SilenceCheck;
  /** Whether the backoff has ended without an attempt, as nothing needed the connection. */
  private isDue = false;

  constructor(
    private readonly connector: Connector,
    private readonly hooks: ClientHooks,
    /** Set only if the host has a single client (stdio), whose roots the server may then read. */
    private readonly clientRoots: Roots | undefined,
  ) {}

  get isRemote(): boolean {
    return this.connector.upstream.options.url !== undefined;
  }

  get isUp(): boolean {
    return this.session !== undefined;
  }

  /** Whether it is connected, and does not even answer a ping. */
  get isSilent(): boolean {
    return this.silence?.isSilent ?? false;
  }

  /** Finds out whether a server at a URL is still there. */
  check(): void {
    if (this.isRemote) void this.silence?.ping();
  }

  /** Makes an attempt to connect, unless one is under way. It never rejects. */
  connect(): Promise<void> {
    if (this.failure === CLOSED) return Promise.resolve();
    clearTimeout(this.timer);
    this.isDue = false;
    this.attempt ??= this.open().finally(() => {
      this.attempt = undefined;
    });
    return this.attempt;
  }

  /** The end of a child's stderr so far. */
  tail(): string | undefined {
    return this.peer?.transport.tail?.();
  }

  /** Sends a request once, or twice if the server said that it did not know the session, and so did not run it. */
  async request(method: string, params: Json, options: RequestOptions): Promise<Json> {
    for (let isRepeat = false; ; isRepeat = true) {
      const session = this.session ?? (await this.ready());
      // A completion cannot put a question to its client.
      const asking = options.call && method !== 'completion/complete' && this.roots?.beforeCall(options.call);
      if (asking) await asking;
      if (options.call?.isCancelled) throw new NoAnswer('refused', 'the call was cancelled');
      try {
        return await session.request(method, params, options);
      } catch (error) {
        if (isRepeat || !(error instanceof NoAnswer) || error.kind !== 'stale') throw error;
      }
    }
  }

  /** Subscribes until the subscription's signal aborts. While the server is down, it is queued for the next session. */
  async subscribe(subscription: Subscription): Promise<void> {
    if (!this.session && this.mayConnect) await this.connect();
    await this.subscriptions.add(subscription);
  }

  /** Replaces a session whose notification stream has ended, although the server is up. */
  renew(session: UpstreamSession): void {
    if (this.session === session) this.handleLoss(new NoAnswer('stale', 'its stream of notices ended'));
  }

  /** Ends a session that is not in use. The next request makes another. */
  stop(): void {
    this.dropSession(CLOSED);
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    this.failure = CLOSED;
    this.dropSession(CLOSED);
    for (const peer of this.closing.keys()) peer.end(new NoAnswer('broken', CLOSED.message));
    await Promise.all(this.closing.values());
  }

  /** The session. If there is none, it connects unless it is backing off. */
  async ready(): Promise<UpstreamSession> {
    if (this.session) return this.session;
    if (this.mayConnect) await this.connect();
    else if (this.isRemote && !this.attempt && this.failure !== CLOSED) await this.retryEarly();
    if (this.session) return this.session;
    throw this.unavailable();
  }

  /** The error of a request that finds no session. */
  unavailable(): NoAnswer {
    const { message, details } = this.failure ?? CLOSED;
    const { refused, status } = details;
    return new NoAnswer('unreachable', message, { refused, status });
  }

  /** A refused token needs no backoff, since only a call brings another. */
  private get mayConnect(): boolean {
    const { failure } = this;
    if (!failure || failure.kind === 'stale' || failure.details.refused) return true;
    return failure !== CLOSED && Boolean(this.hooks.isOnDemand?.() && (this.isDue || this.attempt));
  }

  // Connecting to a URL is cheap, and its server may be back long before the backoff ends.
  private async retryEarly(): Promise<void> {
    if (Date.now() - this.lastEarlyRetry < EARLY_RETRY_MS) return;
    this.lastEarlyRetry = Date.now();
    await Promise.race([this.connect(), sleep(EARLY_RETRY_MS, undefined, { ref: false })]);
  }

  private async open(): Promise<void> {
    this.sessionEnd = new AbortController();
    const { signal } = this.sessionEnd;
    const { startMs } = this.connector;
    const timer = setTimeout(() => {
      const late = `it did not finish starting within ${startMs} ms (startMs)`;
      this.peer?.end(new NoAnswer('broken', late));
      this.handleLoss(new NoAnswer('unreachable', late, { stderr: this.tail() }));
    }, startMs);
    const abandoned = new Promise((resolve) => signal.addEventListener('abort', resolve));
    await Promise.race([this.establish(signal), abandoned]).catch((error) => {
      if (!signal.aborted) this.handleLoss(this.explain(error));
    });
    clearTimeout(timer);
  }

  private async establish(signal: AbortSignal): Promise<void> {
    // The last process must have ended: it may hold a lock or a port, and a caller's slot is for one.
    if (this.hooks.isOnDemand?.() && !this.isRemote) await Promise.all(this.closing.values());
    let session: UpstreamSession | undefined;
    const roots = this.clientRoots && new SessionRoots(this.clientRoots, signal);
    this.roots = roots;
    const events = {
      onNotification: (method: string, { uri }: Json) => {
        if (method !== 'notifications/resources/updated') this.hooks.onNotification?.(method);
        else if (typeof uri === 'string') this.subscriptions.updated(uri);
      },
      output: this.hooks.output,
      roots: () => roots?.answer(),
      lost: (failure: NoAnswer) => session && !signal.aborted && this.handleLoss(failure),
      suspectFailure: () => session && this.session === session && this.check(),
      unanswered: (leftMs: number) => session && this.session === session && this.silence?.pingLater(leftMs),
    };
    session = await this.connector.connect(events, (peer) => {
      signal.throwIfAborted();
      this.retire(CLOSED);
      this.peer = peer;
    });
    await this.hooks.prepare(session, signal);
    signal.throwIfAborted();
    this.session = session;
    // A command that is silent may only be busy, and is left running.
    this.silence = new SilenceCheck(session, signal, (failure) => this.isRemote && this.handleLoss(failure));
    this.failure = undefined;
    this.upSince = Date.now();
    this.subscriptions.attach(session);
    roots?.attach(session);
    this.hooks.up?.(session);
  }

  private handleLoss(cause: NoAnswer): void {
    const wasUp = this.session !== undefined;
    if (wasUp && Date.now() - this.upSince > STABLE_MS) this.delayMs = FIRST_DELAY_MS;
    // A session that is lost while it opens must back off, or every call would try to reconnect.
    const failure = cause.kind === 'stale' && !wasUp ? new NoAnswer('unreachable', cause.message) : cause;
    this.failure = failure;
    this.dropSession(failure);
    const retryMs = failure.details.isFinal ? undefined : this.delayMs;
    this.hooks.down?.(failure, retryMs);
    if (retryMs) this.timer = setTimeout(() => this.retry(), retryMs).unref();
    this.delayMs = Math.min(2 * this.delayMs, MAX_DELAY_MS);
  }

  private retry(): void {
    if (this.hooks.isOnDemand?.() && this.subscriptions.isEmpty) this.isDue = true;
    else void this.connect();
  }

  private dropSession(failure: NoAnswer): void {
    this.session = undefined;
    this.silence = undefined;
    this.subscriptions.detach();
    this.sessionEnd.abort();
    this.retire(failure);
  }

  private retire(failure: NoAnswer): void {
    const { peer } = this;
    this.peer = undefined;
    if (!peer) return;
    if (failure === CLOSED) peer.end(new NoAnswer('broken', CLOSED.message));
    const closing = peer.retire(failure).finally(() => this.closing.delete(peer));
    this.closing.set(peer, closing);
  }

  private explain(error: unknown): NoAnswer {
    if (error instanceof NoAnswer) return error;
    const said = clip(this.connector.upstream.secrets.mask(messageOf(error)), 300);
    const message = error instanceof RpcError ? `it answered with error ${error.code}: ${said}` : said;
    return new NoAnswer('unreachable', message, { stderr: this.tail() });
  }
}
