// Reads a mounted server's lists, and reads them again when they change.
import { setTimeout as sleep } from 'node:timers/promises';
import { idOf, type ListSink } from './list-cache.js';
import { LIST_NAMES, LISTS, type ListName, readList } from './upstream/lists.js';
import type { UpstreamSession } from './upstream/session.js';
import { listen } from './upstream/subscription-channels.js';

const MIN_PAUSE_MS = 50;
const MAX_PAUSE_MS = 5000;
// A server at a URL can be redeployed without any notification, so it is polled. That also keeps its idle streams open.
const POLL_MS = 60_000;
const FIRST_RETRY_MS = 500;
// Some servers add tools just after they have started, as when they have read their roots or reached a database.
const LATE_TOOLS_MS = 1000;

/** A list's items, or why it could not be read. */
type ListResult = unknown[] | string;

export interface ListWatcherHooks {
  publish(): void;
  onStreamEnd(session: UpstreamSession): void;
  /** Reading a list, or listening for its changes, failed. */
  onError(method: string, error: unknown): void;
  /** An error's message, masked and shortened. */
  describe(error: unknown): string;
}

export function toolIdsOf(tools: readonly unknown[]): string[] {
  return tools.map((tool) => idOf('tools', tool));
}

function lacksAny(tools: readonly unknown[], ids: readonly string[]): boolean {
  const listed = new Set(toolIdsOf(tools));
  return ids.some((id) => !listed.has(id));
}

/** Keeps a `ListSink` up to date for as long as one session lasts. */
export class ListWatcher {
  private readonly stale = new Set<ListName>();
  /** The lists whose last reading failed. They stay as they were, and are tried again. */
  private readonly failed = new Set<ListName>();
  private retry?: NodeJS.Timeout;
  private retryMs = FIRST_RETRY_MS;
  private isReading = true;
  private pauseMs = MIN_PAUSE_MS;
  private onToolsChanged?: () => void;

  constructor(
    private readonly session: UpstreamSession,
    private readonly signal: AbortSignal,
    private readonly sink: ListSink,
    private readonly listBytes: number,
    private readonly hooks: ListWatcherHooks,
    /** The tools that the server last listed. At first, those of an earlier session, which `start` waits a moment for. */
    public toolIds: readonly string[] = [],
  ) {}

  /** Reads and publishes everything. It rejects if the tools cannot be listed. */
  async start(): Promise<void> {
    const { session, signal } = this;
    if (session.isModern) await this.listenForChanges();
    const [tools, ...others] = await Promise.all([
      this.readFirstTools(),
      ...LIST_NAMES.slice(1).map((name) => this.tryRead(name)),
    ]);
    signal.throwIfAborted();
    this.apply(LIST_NAMES, [tools, ...others]);
    this.sink.description = session.description;
    this.sink.instructions = session.instructions;
    this.hooks.publish();
    if (session.peer.transport.kind !== 'stdio') {
      const poll = setInterval(() => this.refresh(LIST_NAMES), POLL_MS).unref();
      signal.addEventListener('abort', () => clearInterval(poll));
    }
    void this.readStale();
  }

  /** Takes any notification, and acts on those that say that a list has changed. */
  onNotification(method: string): void {
    this.refresh(
      LIST_NAMES.filter((name) => method === `notifications/${LISTS[name].capability}/list_changed`),
    );
  }

  private refresh(names: readonly ListName[]): void {
    for (const name of names) this.stale.add(name);
    if (names.includes('tools')) this.onToolsChanged?.();
    if (!this.isReading) void this.readStale();
  }

  /** Without the wait, the call that has started a server would find its tool gone, only for it to come back. */
  private async readFirstTools(): Promise<unknown[]> {
    const read = () => readList(this.session, 'tools', this.listBytes);
    let tools = await read();
    if (!this.session.supports('tools', 'listChanged')) return tools;
    const deadline = performance.now() + LATE_TOOLS_MS;
    while (lacksAny(tools, this.toolIds) && performance.now() < deadline) {
      const changed = new Promise<void>((resolve) => {
        this.onToolsChanged = resolve;
      });
      if (!this.stale.has('tools'))
        await Promise.race([changed, sleep(deadline - performance.now(), undefined, { ref: false })]);
      if (this.stale.delete('tools')) tools = await read();
    }
    return tools;
  }

  private async readStale(): Promise<void> {
    this.isReading = true;
    while (this.stale.size > 0 && !this.signal.aborted) {
      const names = [...this.stale];
      this.stale.clear();
      const lists = await Promise.all(names.map((name) => this.tryRead(name)));
      if (this.signal.aborted) return;
      if (this.apply(names, lists)) this.hooks.publish();
      // Some servers announce a change whenever they are listed, so back off while changes keep coming.
      await sleep(this.pauseMs, undefined, { ref: false });
      this.pauseMs = Math.min(2 * this.pauseMs, MAX_PAUSE_MS);
    }
    this.pauseMs = MIN_PAUSE_MS;
    this.isReading = false;
  }

  private apply(names: readonly ListName[], results: readonly ListResult[]): boolean {
    const changes = names.map((name, index) => {
      const result = results[index] ?? [];
      if (typeof result === 'string') {
        this.failed.add(name);
        return this.sink.noteFailed(name, result);
      }
      this.failed.delete(name);
      if (name === 'tools') this.toolIds = toolIdsOf(result);
      return this.sink.replace(name, result);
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

  private tryRead(name: ListName): Promise<ListResult> {
    const { method } = LISTS[name];
    return readList(this.session, name, this.listBytes).catch((error) => {
      if (!this.signal.aborted && !this.failed.has(name)) this.hooks.onError(method, error);
      return `the server failed ${method}: ${this.hooks.describe(error)}`;
    });
  }

  private async listenForChanges(): Promise<void> {
    const { session, signal, hooks } = this;
    const changing = ['tools', 'prompts', 'resources'].filter((list) =>
      session.supports(list, 'listChanged'),
    );
    if (changing.length === 0) return;
    const wanted = Object.fromEntries(changing.map((list) => [`${list}ListChanged`, true]));
    const opened = listen(session, wanted, signal, hooks.onStreamEnd).catch((error) => {
      if (!signal.aborted) hooks.onError('subscriptions/listen', error);
    });
    // A change before the stream is open would be missed, but a proxy that buffers it must not hold up the lists.
    await Promise.race([opened, sleep(1000, undefined, { ref: false })]);
  }
}
