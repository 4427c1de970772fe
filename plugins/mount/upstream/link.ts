import { setTimeout as sleep } from 'node:timers/promises';
import { type Roots, RpcError, type Subscription } from 'flowforge-mcp';
import type { Json } from '../json.js';
import { messageOf, NoAnswer } from '../no-answer.js';
import type { Dialer } from './dialer.js';
import { SessionRoots } from './roots.js';
import type { RpcPeer, Sending } from './rpc-peer.js';
import type { Session } from './session.js';
import { Subscriptions } from './subscriptions.js';

const FIRST_DELAY_MS = 500;
const LONGEST_DELAY_MS = 30_000;
// A server that dies sooner than this after starting is still failing, so its delay goes on growing.
const STEADY_MS = 10_000;
// How often a call may bring forward the next attempt at a URL, and how long it waits for that.
const EARLY_MS = 1000;
const CLOSED = new NoAnswer('unreachable', 'the host has closed the connection', { isFinal: true });

export interface LinkHooks {
  /** The last step of connecting. `signal` aborts when the session is over. */
  prepare(session: Session, signal: AbortSignal): Promise<void>;
  /** A notification that is about no call and no subscription. */
  notice?(method: string): void;
  up?(session: Session): void;
  down?(failure: NoAnswer, retryMs: number | undefined): void;
}

/** Keeps a session with a server open, and opens another, with backoff, whenever it is lost. */
export class Link {
  private readonly subscriptions = new Subscriptions((session) => this.renew(session));
  /** Why there is no session. Unset during the first attempt. */
  failure?: NoAnswer;
  private session?: Session;
  private peer?: RpcPeer;
  private roots?: SessionRoots;
  private attempt?: Promise<void>;
  private over = new AbortController();
  private readonly closing = new Map<RpcPeer, Promise<void>>();
  private timer?: NodeJS.Timeout;
  private delayMs = FIRST_DELAY_MS;
  private upSince = 0;
  private lastEarly = 0;
  private isChecking = false;

  constructor(
    private readonly dialer: Dialer,
    private readonly hooks: LinkHooks,
    /** Only where the host has one client, whose roots the server may then have. */
    private readonly clientRoots: Roots | undefined,
  ) {}

  get isRemote(): boolean {
    return this.dialer.target.options.url !== undefined;
  }

  get isUp(): boolean {
    return this.session !== undefined;
  }

  /** Makes an attempt to connect, unless one is under way. It never rejects. */
  connect(): Promise<void> {
    clearTimeout(this.timer);
    this.attempt ??= this.open().finally(() => {
      this.attempt = undefined;
    });
    return this.attempt;
  }

  /** The end of a child's stderr so far. */
  tail(): string | undefined {
    return this.peer?.carrier.tail?.();
  }

  /** Sends a request once, or twice if the server said that it did not know the session, and so did not run it. */
  async request(method: string, params: Json, sending: Sending): Promise<Json> {
    for (let isRepeat = false; ; isRepeat = true) {
      const session = this.session ?? (await this.ready());
      // A completion cannot put a question to its client.
      const asking =
        sending.listener && method !== 'completion/complete' && this.roots?.beforeCall(sending.listener);
      if (asking) await asking;
      if (sending.listener?.isCancelled) throw new NoAnswer('refused', 'the call was cancelled');
      try {
        return await session.request(method, params, sending);
      } catch (error) {
        if (isRepeat || !(error instanceof NoAnswer) || error.kind !== 'stale') throw error;
      }
    }
  }

  /** Subscribes until the subscription's signal aborts. While the server is down, this only notes the wish. */
  async subscribe(subscription: Subscription): Promise<void> {
    if (!this.failure) await this.attempt;
    await this.subscriptions.add(subscription);
  }

  /** Replaces a session that has stopped being useful, although the server is there. */
  renew(session: Session): void {
    if (this.session === session) this.lose(new NoAnswer('stale', 'its stream of notices ended'));
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    this.failure = CLOSED;
    this.drop(CLOSED);
    for (const peer of this.closing.keys()) peer.end(new NoAnswer('broken', CLOSED.message));
    await Promise.all(this.closing.values());
  }

  private async ready(): Promise<Session> {
    const { failure } = this;
    if (!failure || failure.kind === 'stale') await this.connect();
    else if (this.isRemote && !this.attempt && failure !== CLOSED) await this.tryEarly();
    if (this.session) return this.session;
    throw new NoAnswer('unreachable', this.failure?.message ?? CLOSED.message);
  }

  // Asking a URL is cheap, and its server may be back long before the delay is over.
  private async tryEarly(): Promise<void> {
    if (Date.now() - this.lastEarly < EARLY_MS) return;
    this.lastEarly = Date.now();
    await Promise.race([this.connect(), sleep(EARLY_MS, undefined, { ref: false })]);
  }

  private async open(): Promise<void> {
    this.over = new AbortController();
    const { signal } = this.over;
    const { startMs } = this.dialer.target.options;
    const timer = setTimeout(() => {
      const late = `it did not finish starting within ${startMs} ms (startMs)`;
      this.peer?.end(new NoAnswer('broken', late));
      this.lose(new NoAnswer('unreachable', late, { stderr: this.tail() }));
    }, startMs);
    const abandoned = new Promise((resolve) => signal.addEventListener('abort', resolve));
    await Promise.race([this.establish(signal), abandoned]).catch((error) => {
      if (!signal.aborted) this.lose(this.explain(error));
    });
    clearTimeout(timer);
  }

  private async establish(signal: AbortSignal): Promise<void> {
    let session: Session | undefined;
    const roots = this.clientRoots && new SessionRoots(this.clientRoots, signal);
    this.roots = roots;
    const events = {
      notice: (method: string, { uri }: Json) => {
        if (method !== 'notifications/resources/updated') this.hooks.notice?.(method);
        else if (typeof uri === 'string') this.subscriptions.updated(uri);
      },
      roots: () => roots?.answer(),
      lost: (failure: NoAnswer) => session && !signal.aborted && this.lose(failure),
      doubt: () => session && this.session === session && this.check(session),
    };
    session = await this.dialer.dial(events, (peer) => {
      signal.throwIfAborted();
      this.retire(CLOSED);
      this.peer = peer;
    });
    await this.hooks.prepare(session, signal);
    signal.throwIfAborted();
    this.session = session;
    this.failure = undefined;
    this.upSince = Date.now();
    this.subscriptions.attach(session);
    roots?.attach(session);
    this.hooks.up?.(session);
  }

  // One failed request may be that request's fault. If this one fails too, the server is down. Any answer will do.
  private async check(session: Session): Promise<void> {
    if (this.isChecking || session.peer.carrier.kind === 'stdio') return;
    this.isChecking = true;
    await session.request(session.isModern ? 'server/discover' : 'ping').catch((error) => {
      if (this.session === session && error instanceof NoAnswer && error.kind === 'broken') this.lose(error);
    });
    this.isChecking = false;
  }

  private lose(cause: NoAnswer): void {
    const wasUp = this.session !== undefined;
    if (wasUp && Date.now() - this.upSince > STEADY_MS) this.delayMs = FIRST_DELAY_MS;
    // A server that forgets a session while it is being opened would be asked again by every call.
    const failure = cause.kind === 'stale' && !wasUp ? new NoAnswer('unreachable', cause.message) : cause;
    this.failure = failure;
    this.drop(failure);
    const retryMs = failure.details.isFinal ? undefined : this.delayMs;
    this.hooks.down?.(failure, retryMs);
    if (retryMs) this.timer = setTimeout(() => this.connect(), retryMs).unref();
    this.delayMs = Math.min(2 * this.delayMs, LONGEST_DELAY_MS);
  }

  private drop(failure: NoAnswer): void {
    this.session = undefined;
    this.subscriptions.detach();
    this.over.abort();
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
    const said = this.dialer.target.secrets.mask(messageOf(error)).slice(0, 300);
    const message = error instanceof RpcError ? `it answered with error ${error.code}: ${said}` : said;
    return new NoAnswer('unreachable', message, { stderr: this.tail() });
  }
}
