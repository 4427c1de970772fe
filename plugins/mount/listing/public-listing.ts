// Reads what a server lists to nobody in particular, on a connection that is closed at once and serves no call.
import { clip, RpcError } from 'flowforge-mcp';
import { ListWatcher } from '../list-watcher.js';
import { messageOf, NoAnswer } from '../no-answer.js';
import { seemsCrashed } from '../personal.js';
import type { Connector } from '../upstream/connector.js';
import { withSession } from '../upstream/one-session.js';
import type { UpstreamSession } from '../upstream/session.js';
import { ListingReader } from './listing.js';

const POLL_MS = 60_000;
const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 30_000;
/** The least time between two readings that callers' connections have prompted. */
const PAUSE_MS = 5000;
const REFUSALS: readonly unknown[] = [400, 401, 403];

export class PublicListing {
  /** Unset if the server lists nothing without a sign-in. */
  reader?: ListingReader;
  /** Why the server is down. Refusing to list is not being down. */
  failure?: NoAnswer;
  hasTried = false;
  private reading?: Promise<void>;
  private timer?: NodeJS.Timeout;
  private dueAt = Infinity;
  private readAt = 0;
  private retryMs = FIRST_RETRY_MS;
  private lastLogged?: string;
  private readonly closing = new AbortController();

  constructor(
    private readonly connector: Connector,
    private readonly listBytes: number,
    private readonly onRead: () => void,
    /** Whether the server has listed to someone. */
    private readonly isKnownToWork = () => false,
    /** Gets a command's stderr, which holds no caller's data here. */
    private readonly output?: (text: string) => void,
  ) {}

  /** Never rejects. A URL, and a server that is down, is then read again from time to time. */
  read(): Promise<void> {
    this.reading = this.reading?.then(() => this.attempt()) ?? this.attempt();
    return this.reading;
  }

  /** Reads it again soon, as when a caller's connection has shown a change. */
  renew(): void {
    this.plan(Math.max(0, this.readAt + PAUSE_MS - Date.now()));
  }

  async close(): Promise<void> {
    clearTimeout(this.timer);
    this.closing.abort();
    await this.reading;
  }

  private plan(ms: number): void {
    if (this.closing.signal.aborted || Date.now() + ms >= this.dueAt) return;
    clearTimeout(this.timer);
    this.dueAt = Date.now() + ms;
    this.timer = setTimeout(() => this.read(), ms).unref();
  }

  private async attempt(): Promise<void> {
    const { options } = this.connector.upstream;
    const { signal } = this.closing;
    if (signal.aborted) return;
    this.dueAt = Infinity;
    this.readAt = Date.now();
    const read = await this.list().catch((error: NoAnswer) => error);
    if (signal.aborted) return;
    this.hasTried = true;
    if (read instanceof NoAnswer) this.noteFailure(read);
    else [this.reader, this.failure, this.lastLogged] = [read, undefined, undefined];
    const isWhole = !this.failure && !this.reader?.failures.size;
    if (!isWhole && !this.failure?.details.isFinal) this.plan(this.retryMs);
    else if (options.url) this.plan(POLL_MS);
    this.retryMs = isWhole ? FIRST_RETRY_MS : Math.min(2 * this.retryMs, MAX_RETRY_MS);
    this.onRead();
  }

  private list(): Promise<ListingReader> {
    const { secrets } = this.connector.upstream;
    const read = async (session: UpstreamSession, signal: AbortSignal) => {
      const reader = new ListingReader(session, this.reader?.listing);
      const describe = (error: unknown) => clip(secrets.mask(messageOf(error)), 300);
      const hooks = { publish() {}, onStreamEnd() {}, onError() {}, describe };
      await new ListWatcher(session, signal, reader, this.listBytes, hooks).start();
      return reader;
    };
    return withSession(this.connector, this.connector.startMs, this.closing.signal, read, this.output);
  }

  private noteFailure(failure: NoAnswer): void {
    const { log, upstream } = this.connector;
    const { kind, message, details, cause } = failure;
    // A command may check its token as it starts, and exit or wait.
    const hasStopped = upstream.options.command !== undefined && kind === 'broken';
    const isInDoubt = hasStopped && !this.isKnownToWork();
    const hasCrashed = isInDoubt && details.hasExited && seemsCrashed(upstream.options, details.stderr);
    const isRefusal =
      (hasStopped && !hasCrashed) || cause instanceof RpcError || REFUSALS.includes(details.status);
    this.failure = isRefusal ? undefined : failure;
    if (isRefusal) this.reader = undefined;
    if (message === this.lastLogged) return;
    this.lastLogged = message;
    const stderr = details.stderr || undefined;
    if (!isRefusal) log.warn({ stderr }, `${upstream.name} is down: ${message}`);
    else if (isInDoubt)
      log.warn(
        { stderr },
        `${upstream.name} does not start without a caller's credential, and has yet to start with one: ${message}`,
      );
    else
      log.info(
        { stderr, cause: details.status ? `HTTP ${details.status}` : message },
        `${upstream.name} lists nothing without a sign-in, so each caller's listing is read on their own connection`,
      );
  }
}
