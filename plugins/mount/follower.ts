import { setTimeout as sleep } from 'node:timers/promises';
import type { Catalog } from './catalog.js';
import { listen } from './upstream/feeds.js';
import { LIST_NAMES, LISTS, type ListName, readList } from './upstream/lists.js';
import type { Session } from './upstream/session.js';

const SHORTEST_PAUSE_MS = 50;
const LONGEST_PAUSE_MS = 5000;
// A server at a URL can be replaced without a word. This also keeps its idle streams open.
const POLL_MS = 60_000;
const FIRST_RETRY_MS = 500;

/** A list's items, or why it could not be read. */
type Reading = unknown[] | string;

export interface FollowerHooks {
  publish(): void;
  onBreak(session: Session): void;
  /** A request of the follower's failed. */
  onError(method: string, error: unknown): void;
  /** An error's message, fit to be shown. */
  describe(error: unknown): string;
}

/** Keeps a catalog in step with a server's lists, for as long as one session lasts. */
export class Follower {
  private readonly stale = new Set<ListName>();
  /** The lists whose last reading failed. They stay as they were, and are tried again. */
  private readonly failed = new Set<ListName>();
  private retry?: NodeJS.Timeout;
  private retryMs = FIRST_RETRY_MS;
  private isReading = true;
  private pauseMs = SHORTEST_PAUSE_MS;

  constructor(
    private readonly session: Session,
    private readonly signal: AbortSignal,
    private readonly catalog: Catalog,
    private readonly listBytes: number,
    private readonly hooks: FollowerHooks,
  ) {}

  /** Reads and publishes everything. It rejects if the tools cannot be listed. */
  async start(): Promise<void> {
    const { session, signal } = this;
    if (session.isModern) await this.listenForChanges();
    const [tools, ...others] = await Promise.all([
      readList(session, 'tools', this.listBytes),
      ...LIST_NAMES.slice(1).map((name) => this.tryRead(name)),
    ]);
    signal.throwIfAborted();
    this.apply(LIST_NAMES, [tools, ...others]);
    this.catalog.instructions = session.instructions;
    this.hooks.publish();
    if (session.peer.carrier.kind !== 'stdio') {
      const poll = setInterval(() => this.refresh(LIST_NAMES), POLL_MS).unref();
      signal.addEventListener('abort', () => clearInterval(poll));
    }
    void this.catchUp();
  }

  /** Takes any notification, and acts on those that say that a list has changed. */
  notice(method: string): void {
    this.refresh(
      LIST_NAMES.filter((name) => method === `notifications/${LISTS[name].capability}/list_changed`),
    );
  }

  private refresh(names: readonly ListName[]): void {
    for (const name of names) this.stale.add(name);
    if (!this.isReading) void this.catchUp();
  }

  private async catchUp(): Promise<void> {
    this.isReading = true;
    while (this.stale.size > 0 && !this.signal.aborted) {
      const names = [...this.stale];
      this.stale.clear();
      const lists = await Promise.all(names.map((name) => this.tryRead(name)));
      if (this.signal.aborted) return;
      if (this.apply(names, lists)) this.hooks.publish();
      // Some servers announce a change whenever they are listed. The longer that goes on, the slower it goes.
      await sleep(this.pauseMs, undefined, { ref: false });
      this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS);
    }
    this.pauseMs = SHORTEST_PAUSE_MS;
    this.isReading = false;
  }

  private apply(names: readonly ListName[], readings: readonly Reading[]): boolean {
    const changes = names.map((name, index) => {
      const reading = readings[index] ?? [];
      if (typeof reading === 'string') {
        this.failed.add(name);
        return this.catalog.noteFailed(name, reading);
      }
      this.failed.delete(name);
      return this.catalog.replace(name, reading);
    });
    this.planRetry();
    return changes.includes(true);
  }

  private planRetry(): void {
    if (this.failed.size === 0) this.retryMs = FIRST_RETRY_MS;
    else {
      this.retry ??= setTimeout(() => {
        this.retry = undefined;
        this.retryMs = Math.min(2 * this.retryMs, POLL_MS);
        this.refresh([...this.failed]);
      }, this.retryMs).unref();
    }
  }

  private tryRead(name: ListName): Promise<Reading> {
    const { method } = LISTS[name];
    return readList(this.session, name, this.listBytes).catch((error) => {
      if (!this.signal.aborted && !this.failed.has(name)) this.hooks.onError(method, error);
      return `the server failed ${method}: ${this.hooks.describe(error)}`;
    });
  }

  private async listenForChanges(): Promise<void> {
    const { session, signal, hooks } = this;
    const changing = ['tools', 'prompts', 'resources'].filter((list) => session.offers(list, 'listChanged'));
    if (changing.length === 0) return;
    const wanted = Object.fromEntries(changing.map((list) => [`${list}ListChanged`, true]));
    const opened = listen(session, wanted, signal, hooks.onBreak).catch((error) => {
      if (!signal.aborted) hooks.onError('subscriptions/listen', error);
    });
    // A change before the stream is open would be missed, but a proxy that buffers it must not hold up the lists.
    await Promise.race([opened, sleep(1000, undefined, { ref: false })]);
  }
}
