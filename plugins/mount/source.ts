import {
  Catalog,
  type Context,
  Credentials,
  inject,
  LOGGER,
  type Logger,
  OPTIONS,
  Publisher,
  type RawReply,
  Reporter,
  Roots,
  reply,
  Secrets,
  Service,
  Setup,
  Store,
  type Subscription,
  type ToolDefinition,
  ToolError,
} from 'flowforge-mcp';
import type { Forwarder } from './definitions.js';
import { forward, type Request } from './forward.js';
import type { Json } from './json.js';
import { Namesakes } from './lazy/namesakes.js';
import { ListCache } from './list-cache.js';
import type { PersonalListings } from './listing/index.js';
import { NoAnswer } from './no-answer.js';
import type { Options } from './options.js';
import { isPersonal } from './personal.js';
import { addSecretsOf } from './secrets.js';
import { SharedServer } from './shared-server.js';
import { CallerClients, type CallerLease } from './upstream/caller-clients.js';
import { Connector } from './upstream/connector.js';
import { UpstreamCall } from './upstream-call.js';
import { upstreamSettings } from './upstream-settings.js';

const DEFAULT_CEILING_MS = 600_000;
const running = new Namesakes<SharedServer>();

/** One mounted server: it publishes what the server lists, and passes on what clients ask of it. */
@Service()
export class MountedServer implements Forwarder {
  readonly deadline: Forwarder['deadline'];
  private readonly listCache: ListCache;
  private readonly connector: Connector;
  /** Reads the lists, and serves all callers unless each has its own. It is never connected if there is `personal`. */
  private readonly shared: SharedServer;
  private readonly callers?: CallerClients;
  /** Reads the lists of a server that is reached as each caller. */
  private personal?: PersonalListings;
  private hasHadCalls = false;
  private readonly namesakes: Set<SharedServer>;

  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(Setup) private readonly setup: Setup,
    @inject(Publisher) private readonly publisher: Publisher,
    @inject(Roots) roots: Roots,
    @inject(LOGGER) private readonly log: Logger,
    @inject(Secrets) secrets: Secrets,
    @inject(Store) private readonly store: Store,
    @inject(Credentials) credentials: Credentials,
    @inject(Catalog) private readonly catalog: Catalog,
    @inject(Reporter) private readonly reporter: Reporter,
  ) {
    const { limits } = setup;
    const { timeoutMs = limits.callMs, maxTimeoutMs = Math.max(10 * timeoutMs, DEFAULT_CEILING_MS) } =
      options;
    this.deadline = { timeoutMs, maxTimeoutMs };
    addSecretsOf(options, secrets);
    this.listCache = new ListCache(this, setup, secrets);
    const connector = new Connector(
      {
        ...upstreamSettings(setup, options, secrets),
        userStore: store.user,
        isOneShot: !setup.isServing || setup.startMode === 'onCall',
      },
      log,
    );
    this.connector = connector;
    const ownRoots = roots.hasOneClient && options.roots ? roots : undefined;
    if (options.perCaller || isPersonal(options, credentials))
      this.callers = new CallerClients(connector, credentials, ownRoots, (connection) => ({
        ...this.personal?.fetcher.hooksFor(connection),
        down: () => this.checkUrl(),
      }));
    this.shared = new SharedServer({
      ...{ connector, listCache: this.listCache, publisher, reporter, roots: ownRoots, setup, store },
      // What a caller's own process writes may be that caller's data, and is not reported.
      output: (text) => reporter.output(text, this.hasHadCalls),
      explain: (error) => this.explain(error),
    });
    this.namesakes = running.of(roots, setup.name).add(this.shared);
  }

  async init(): Promise<void> {
    const { unusable } = this.options;
    if (unusable) return this.log.warn(`${this.setup.name} is down: ${unusable}`);
    const start = this.callers?.isPersonal ? this.startPersonal(this.callers) : this.shared.start();
    // Return before `limits.loadMs` fails the plugin. A server that is still starting joins later.
    const isSlow = await new Promise((resolve, reject) => {
      setTimeout(resolve, 0.9 * this.setup.limits.loadMs, true).unref();
      start.then(() => resolve(false), reject);
    });
    // A command that is alive may be downloading its server. A URL that takes this long is in trouble.
    if (isSlow && this.options.command) {
      if (!this.callers?.isPersonal)
        this.shared.takeOver([...this.namesakes].findLast((other) => other !== this.shared));
      this.reporter.starting(start);
    }
  }

  health(): void {
    const { failure, isUp } = this.personal ?? this.shared.client;
    if (this.options.unusable) throw new Error(this.options.unusable);
    if (this.shared.client.isSilent) throw new Error('it does not answer, not even a ping.');
    if (isUp || this.shared.isStopped || failure?.kind === 'stale') return;
    const stderr = failure ? failure.details.stderr : this.shared.client.tail();
    const tail = stderr ? `\nThe end of its stderr:\n${stderr.replace(/^/gm, '  | ')}` : '';
    const late = 'it has not finished starting. To wait longer, raise limits.loadMs';
    throw new Error(`${failure?.message ?? late}.${tail}`);
  }

  async dispose(): Promise<void> {
    this.namesakes.delete(this.shared);
    await Promise.all([this.shared.close(), this.callers?.close(), this.personal?.close()]);
  }

  supports(capability: string): boolean {
    return (this.personal ?? this.shared).supports(capability);
  }

  isListed(tool: ToolDefinition): boolean {
    return this.listCache.hasTool(tool);
  }

  async call(request: Request, ctx: Context): Promise<RawReply> {
    try {
      return reply.raw(await this.send(request, ctx));
    } catch (error) {
      throw this.explain(error);
    }
  }

  async subscribe(subscription: Subscription): Promise<void> {
    if (subscription.signal.aborted) return;
    try {
      await (this.callers ?? this.shared).subscribe(subscription);
    } catch (error) {
      throw this.explain(error);
    }
  }

  private async send(request: Request, ctx: Context): Promise<Json> {
    const sent = { ...request, params: { ...request.params, _meta: ctx.meta } };
    this.hasHadCalls = true;
    let lease: CallerLease | undefined;
    let call: UpstreamCall | undefined;
    const release = this.shared.hold();
    try {
      if (this.shared.isOnDemand && !this.callers) await this.wakeFor(request);
      // This comes first, so that a question about a missing credential can be answered on any replica.
      lease = this.callers && (await this.callers.take(ctx));
      if (lease) await this.personal?.beforeCall(request, lease);
      call = new UpstreamCall(ctx, this.options.roots);
      return await forward(lease?.client ?? this.shared.client, sent, call);
    } catch (error) {
      if (!call || (error instanceof NoAnswer && error.kind !== 'broken' && !call.hasBegun)) ctx.markNotRun();
      throw error;
    } finally {
      lease?.release();
      if (call?.hasOpenQuestion) await call.finish();
      release?.();
    }
  }

  /** The server may have stopped while the call waited, as for a confirmation, and have come back with another tool. */
  private async wakeFor({ isListed }: Request): Promise<void> {
    await this.shared.wake();
    if (isListed?.() !== false) return;
    throw new ToolError(
      `The server "${this.setup.name}" changed this tool while the call waited. The call did not run: list the tools, and call it again.`,
    );
  }

  /** One caller's lost connection may be theirs alone, so a connection of no caller tests the server. */
  private checkUrl(): void {
    if (this.options.url) (this.personal ?? this.shared.client).check();
  }

  private async startPersonal(callers: CallerClients): Promise<void> {
    const { PersonalListings } = await import('./listing/index.js');
    const { catalog, connector, listCache, publisher, reporter, setup, store } = this;
    if (setup.signal.aborted) return;
    const explain = (error: unknown) => this.explain(error);
    const services = { catalog, connector, callers, listCache, publisher, reporter, setup, store, explain };
    this.personal = new PersonalListings({ ...services, forwarder: this });
    await this.personal.start();
  }

  /** An error as a caller is told it. */
  private explain(error: unknown): unknown {
    if (!(error instanceof NoAnswer)) return error;
    const { kind, message } = error;
    const server = `The server "${this.setup.name}"`;
    return new ToolError(
      kind === 'broken'
        ? `${server} gave no result: ${message}. The outcome is unknown: the call may have run, and was not sent again.`
        : `${server} is unavailable: ${message}. The call did not run.`,
    );
  }
}
