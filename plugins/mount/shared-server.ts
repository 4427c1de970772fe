// The connection to a mounted server that all callers share: when it starts and stops.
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
import { PublishedListing } from './lazy/published-listing.js';
import { ListingRecorder } from './lazy/recorder.js';
import { type DatedListing, entryDigest, isOld, StoredListing } from './lazy/stored-listing.js';
import type { ListCache } from './list-cache.js';
import { ListWatcher, toolIdsOf } from './list-watcher.js';
import { messageOf, type NoAnswer } from './no-answer.js';
import { UpstreamClient } from './upstream/client.js';
import type { Connector } from './upstream/connector.js';
import { LIST_NAMES } from './upstream/lists.js';
import type { UpstreamSession } from './upstream/session.js';

/** How long a host waits for the listing that replaces an old one, before it serves the old one meanwhile. */
const RENEWAL_MS = 3000;
/** A timer of a whole day would not count the time that a laptop sleeps. */
const AGE_CHECK_MS = 3_600_000;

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
  private readonly published: PublishedListing;
  private readonly isLazy: boolean;
  private readonly stored?: StoredListing;
  private readonly idle?: IdleTimer;
  private listWatcher?: ListWatcher;
  private storedToolIds?: readonly string[];
  private ageCheck?: NodeJS.Timeout;
  private hasFailedToStart = false;
  private hasHadRequests = false;
  private lastLogged?: string;

  constructor(private readonly services: SharedServices) {
    const { connector, listCache, publisher, setup, store } = services;
    const refresh = () => this.wake().catch((error) => Promise.reject(services.explain(error)));
    this.published = new PublishedListing(listCache, publisher, refresh);
    const { startMode, transport } = setup;
    const { command, idleMs, perCaller, lazy } = connector.upstream.options;
    const remembers = (lazy ?? (startMode !== 'eager' && transport === 'stdio')) && command !== undefined;
    this.isLazy = remembers && startMode !== 'fresh';
    // `check` may run in a checkout, or as another user than the host, who could then not open the file.
    const onlyReplaces = startMode === 'fresh' && store.isExplicit;
    // It needs no store either, and has nothing to say about a read-only home folder.
    const log = startMode === 'fresh' ? connector.log.child({}, { level: 'silent' }) : connector.log;
    this.stored = remembers ? new StoredListing(store.encrypted, log, onlyReplaces) : undefined;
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
    return (this.isLazy || this.idle !== undefined) && this.published.exists;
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
    const { setup } = this.services;
    const listing = await this.load();
    if (setup.signal.aborted) return;
    if (this.isLazy && setup.isServing) this.ageCheck = setInterval(() => this.renew(), AGE_CHECK_MS).unref();
    if (!listing || !this.isLazy) {
      await this.client.connect();
      // A client may list the tools and kill the host at once.
      return this.stored?.flush();
    }
    this.published.restore(listing);
    // No request could start a server that lists nothing, and it may list more now.
    const isEmpty = LIST_NAMES.every((name) => listing.lists[name].length === 0);
    if (!isOld(listing.listedAt) && !isEmpty) return;
    const started = this.client.connect();
    await (setup.isServing ? Promise.race([started, sleep(RENEWAL_MS, undefined, { ref: false })]) : started);
  }

  /** While it starts for the first time, lists what the entry that it replaces did. A request waits for the start. */
  takeOver(earlier: SharedServer | undefined): void {
    const listing = !this.published.exists && earlier?.published.copy();
    if (listing) this.published.restore({ ...listing, listedAt: Date.now() });
  }

  supports(capability: string): boolean {
    return this.published.supports(capability);
  }

  /** With `idleMs`, keeps the server running until the function that this returns is called. */
  hold(): (() => void) | undefined {
    this.hasHadRequests = true;
    return this.idle?.hold();
  }

  /** Starts it now, even while it is backing off. Rejects as a request would. */
  async wake(): Promise<void> {
    this.hasHadRequests = true;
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
    clearInterval(this.ageCheck);
    await Promise.all([this.client.close(), this.stored?.flush()]);
  }

  private async load(): Promise<DatedListing | undefined> {
    const entry = this.stored && entryDigest(this.services.connector.upstream);
    const listing = entry ? await this.stored?.load(entry) : undefined;
    this.storedToolIds = listing && toolIdsOf(listing.lists.tools);
    return listing;
  }

  /** Replaces a listing that has grown old while the host ran, with another host's if one has done so already. */
  private async renew(): Promise<void> {
    const isDue = () => this.published.listedAt !== undefined && isOld(this.published.listedAt);
    const listing = isDue() ? await this.load() : undefined;
    if (!isDue()) return;
    if (listing && !isOld(listing.listedAt)) return this.published.restore(listing);
    await this.client.connect();
    if (!this.hasHadRequests) this.stop();
  }

  private stop(): void {
    const { connector, setup } = this.services;
    if (!this.client.isUp) return;
    this.client.stop();
    connector.log.info(`${setup.name} was idle, and is stopped until its next call`);
    this.published.publishRemembered();
  }

  private watchLists(session: UpstreamSession, signal: AbortSignal): Promise<void> {
    const { connector, listCache, setup } = this.services;
    const { log, upstream } = connector;
    const entry = this.stored && entryDigest(upstream);
    const recorder = entry ? new ListingRecorder(session, listCache, upstream.secrets) : undefined;
    const describe = (error: unknown) => clip(upstream.secrets.mask(messageOf(error)), 300);
    const expected = this.stored || this.idle ? (this.listWatcher?.toolIds ?? this.storedToolIds) : [];
    this.listWatcher = new ListWatcher(
      session,
      signal,
      recorder ?? listCache,
      setup.limits.listBytes,
      {
        publish: () => {
          this.published.publishLive(session);
          if (entry) this.stored?.save(entry, recorder?.json);
        },
        onStreamEnd: (broken) => this.client.renew(broken),
        onError: (method, error) => {
          const code = error instanceof RpcError ? error.code : undefined;
          log.warn({ code }, `${setup.name} failed ${method}: ${describe(error)}`);
        },
        describe,
      },
      expected,
    );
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
    this.hasFailedToStart = this.published.listedAt !== undefined;
    if (this.isOnDemand && !this.hasFailedToStart) this.published.publishRemembered();
    const level = kind === 'stale' || message === this.lastLogged ? 'debug' : 'warn';
    this.lastLogged = message;
    if (kind !== 'stale') reporter.error(`${message}.`);
    connector.log[level](
      { retryMs: this.retries ? retryMs : undefined, stderr: details.stderr || undefined },
      `${setup.name} is down: ${message}`,
    );
  }
}
