// The connection to a mounted server that all callers share: when it starts and stops, and what it publishes.
import { setTimeout as sleep } from 'node:timers/promises';
import {
  clip,
  type Publisher,
  type Reporter,
  type Roots,
  RpcError,
  type Setup,
  type Store,
  type Subscription,
} from 'flowforge-mcp';
import { IdleTimer } from './lazy/idle-timer.js';
import { ListingRecorder } from './lazy/recorder.js';
import { type DatedListing, entryDigest, StoredListing } from './lazy/stored-listing.js';
import type { ListCache } from './list-cache.js';
import { ListWatcher } from './list-watcher.js';
import { messageOf, type NoAnswer } from './no-answer.js';
import { DAY_MS } from './options.js';
import { UpstreamClient } from './upstream/client.js';
import type { Connector } from './upstream/connector.js';
import { LIST_NAMES } from './upstream/lists.js';
import type { UpstreamSession } from './upstream/session.js';

/** How long a host waits for the listing that replaces an old one, before it serves the old one meanwhile. */
const RENEWAL_MS = 2000;

export interface SharedServices {
  readonly connector: Connector;
  readonly listCache: ListCache;
  readonly publisher: Publisher;
  readonly reporter: Reporter;
  readonly roots: Roots | undefined;
  readonly setup: Setup;
  readonly store: Store;
  /** Gets what a child writes to stderr. */
  output(text: string): void;
  explain(error: unknown): unknown;
}

export class SharedServer {
  readonly client: UpstreamClient;
  private readonly isLazy: boolean;
  private readonly stored?: StoredListing;
  private readonly idle?: IdleTimer;
  private listWatcher?: ListWatcher;
  private capabilities?: Pick<UpstreamSession, 'supports'>;
  /** While what is published comes from no live session: when it was last known to be true. */
  private listedAt?: number;
  private hasFailedToStart = false;
  private lastLogged?: string;

  constructor(private readonly services: SharedServices) {
    const { connector, setup, store } = services;
    const { command, idleMs, perCaller, lazy = setup.startMode !== 'eager' } = connector.upstream.options;
    const remembers = lazy && command !== undefined;
    this.isLazy = remembers && setup.startMode !== 'fresh';
    this.stored = remembers ? new StoredListing(store.encrypted, connector.log) : undefined;
    // With `perCaller`, `idleMs` is for the callers' own connections.
    if (idleMs && !perCaller && setup.isServing) this.idle = new IdleTimer(idleMs, () => this.stop());
    this.client = new UpstreamClient(
      connector,
      {
        isOnDemand: () => !this.retries,
        prepare: (session, signal) => this.watchLists(session, signal),
        onNotification: (method) => this.listWatcher?.onNotification(method),
        output: services.output,
        up: (session) => this.onUp(session),
        down: (failure, retryMs) => this.onDown(failure, retryMs),
      },
      services.roots,
    );
  }

  /** Whether a request starts it. One that has never listed anything could get none. */
  get isOnDemand(): boolean {
    return (this.isLazy || this.idle !== undefined) && this.capabilities !== undefined;
  }

  /** Whether it is not running, and nothing says that the next request will fail to start it. */
  get isStopped(): boolean {
    return this.isOnDemand && !this.client.isUp && !this.hasFailedToStart;
  }

  /** Whether it is started again with no request. Over HTTP, a host that is not ready might never get one. */
  private get retries(): boolean {
    return !this.isOnDemand || (this.hasFailedToStart && this.services.setup.startMode === 'eager');
  }

  /** Publishes the last listing if it may, and else starts the server. It never rejects. */
  async start(): Promise<void> {
    const { connector, setup } = this.services;
    const entry = this.isLazy ? entryDigest(connector.upstream) : undefined;
    const listing = entry && (await this.stored?.load(entry));
    if (setup.signal.aborted) return;
    if (!listing) return this.client.connect();
    this.restore(listing);
    const age = Date.now() - listing.listedAt;
    // No request could start a server that lists nothing, and it may list more now.
    const isEmpty = LIST_NAMES.every((name) => listing.lists[name].length === 0);
    if (age >= 0 && age <= DAY_MS && !isEmpty) return;
    const started = this.client.connect();
    await (setup.isServing ? Promise.race([started, sleep(RENEWAL_MS, undefined, { ref: false })]) : started);
  }

  supports(capability: string): boolean {
    return this.capabilities?.supports(capability) ?? false;
  }

  /** With `idleMs`, keeps the server running until the function that this returns is called. */
  hold(): (() => void) | undefined {
    return this.idle?.hold();
  }

  /** Starts it now, even while it is backing off. Rejects as a request would. */
  async wake(): Promise<void> {
    if (!this.client.isUp) await this.client.connect();
    if (!this.client.isUp) throw this.client.unavailable();
  }

  async subscribe(subscription: Subscription): Promise<void> {
    const { signal } = subscription;
    const release = this.hold();
    try {
      await this.client.subscribe(subscription);
      if (this.idle && !signal.aborted) signal.addEventListener('abort', this.idle.hold(), { once: true });
    } finally {
      release?.();
    }
  }

  async close(): Promise<void> {
    this.idle?.cancel();
    await Promise.all([this.client.close(), this.stored?.flush()]);
  }

  private restore({ lists, capabilities, description, instructions, listedAt }: DatedListing): void {
    const { listCache } = this.services;
    for (const name of LIST_NAMES) listCache.replace(name, lists[name]);
    Object.assign(listCache, { description, instructions });
    this.capabilities = { supports: (name) => capabilities.includes(name) };
    this.publish(listedAt);
  }

  private stop(): void {
    const { connector, setup } = this.services;
    if (!this.client.isUp) return;
    this.client.stop();
    connector.log.info(`${setup.name} was idle, and is stopped until its next call`);
    this.publish(Date.now());
  }

  /** With `listedAt`, the host has the server started before it lets a request use the listing. */
  private publish(listedAt?: number): void {
    const { listCache, publisher, explain } = this.services;
    this.listedAt = listedAt;
    if (listedAt !== undefined) listCache.markRemembered();
    const refresh = () => this.wake().catch((error) => Promise.reject(explain(error)));
    publisher.publish({ ...listCache.publication(), ...(listedAt !== undefined && { refresh, listedAt }) });
  }

  private watchLists(session: UpstreamSession, signal: AbortSignal): Promise<void> {
    const { connector, listCache, setup } = this.services;
    const { log, upstream } = connector;
    const entry = this.stored && entryDigest(upstream);
    const recorder = entry ? new ListingRecorder(session, listCache, upstream.secrets) : undefined;
    const describe = (error: unknown) => clip(upstream.secrets.mask(messageOf(error)), 300);
    this.listWatcher = new ListWatcher(session, signal, recorder ?? listCache, setup.limits.listBytes, {
      publish: () => {
        this.capabilities = session;
        this.publish();
        if (entry) this.stored?.save(entry, recorder?.json);
      },
      onStreamEnd: (broken) => this.client.renew(broken),
      onError: (method, error) => {
        const code = error instanceof RpcError ? error.code : undefined;
        log.warn({ code }, `${setup.name} failed ${method}: ${describe(error)}`);
      },
      describe,
    });
    return this.listWatcher.start();
  }

  private onUp({ revision, peer }: UpstreamSession): void {
    const { connector, setup } = this.services;
    this.lastLogged = undefined;
    this.hasFailedToStart = false;
    this.idle?.restart();
    connector.log.info({ transport: peer.transport.kind, revision }, `${setup.name} is connected`);
  }

  private onDown({ kind, message, details }: NoAnswer, retryMs: number | undefined): void {
    const { connector, reporter, setup } = this.services;
    this.hasFailedToStart = this.listedAt !== undefined;
    if (this.isOnDemand && !this.hasFailedToStart) this.publish(Date.now());
    const level = kind === 'stale' || message === this.lastLogged ? 'debug' : 'warn';
    this.lastLogged = message;
    if (kind !== 'stale') reporter.error(`${message}.`);
    connector.log[level](
      { retryMs: this.retries ? retryMs : undefined, stderr: details.stderr || undefined },
      `${setup.name} is down: ${message}`,
    );
  }
}
