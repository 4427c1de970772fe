import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { createRequestStateCodec, type ServerEventBus } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import { Audit } from '../audit/index.js';
import { openSink } from '../audit/sinks.js';
import type { Provider } from '../authoring/plugin.js';
import { type Cluster, joinCluster } from '../cluster/index.js';
import type { Config } from '../config/schema.js';
import { badPlugin } from '../diagnostics/startup-error.js';
import { describePlugin, type Environment, type LoadedPlugin } from '../loader/assemble.js';
import { KINDS, type Kind } from '../model/entry.js';
import { ANSWER_SECONDS } from '../model/invocation.js';
import { Links } from '../pipeline/links.js';
import { OpenCalls } from '../pipeline/open-calls.js';
import { Subscriptions } from '../pipeline/subscriptions.js';
import { ClientRoots } from '../protocol/roots.js';
import type { Runtime } from '../protocol/runtime.js';
import { changedKinds } from '../registry/index.js';
import { within } from '../time/deadline.js';
import { RunningGeneration } from './generation.js';
import { Health } from './health.js';
import type { Launch } from './launch.js';
import { announcerOn, hostServicesOn } from './notifier.js';
import { LazyTasks } from './tasks.js';

/** Running plugins, with no transport. */
export class Engine implements Runtime {
  readonly bus: ServerEventBus;
  readonly signer: Runtime['signer'];
  readonly claims: Runtime['claims'];
  readonly health: Health;
  readonly limiter: Runtime['limiter'];
  readonly log: Logger;
  readonly tasks: LazyTasks;
  readonly openCalls = new OpenCalls();
  readonly links = new Links();
  readonly subscriptions: Subscriptions = new Subscriptions(this);
  private readonly announce: (kinds: readonly Kind[]) => void;
  private readonly retiring = new Set<Promise<void>>();

  static async start(
    config: Config,
    log: Logger,
    { overrides, hasOneClient = false }: { overrides?: readonly Provider[]; hasOneClient?: boolean } = {},
  ): Promise<Engine> {
    const { name, cluster: shared, limits } = config;
    const audit = new Audit(openSink(config, log));
    const cluster = await joinCluster({
      name,
      log,
      redisUrl: shared.redisUrl,
      callsPerMinute: limits.callsPerMinute,
    });
    const roots = new ClientRoots(hasOneClient);
    const environment = { log, overrides, hostServices: hostServicesOn(cluster.bus, roots) };
    let engine: Engine | undefined;
    try {
      engine = new Engine(
        await RunningGeneration.load(config, environment),
        config,
        cluster,
        audit,
        environment,
        roots,
      );
      await engine.tasks.resume();
      return engine;
    } catch (error) {
      await (engine?.stop() ?? Promise.all([cluster.close(), audit.close()]));
      throw error;
    }
  }

  private constructor(
    public current: RunningGeneration,
    private config: Config,
    readonly cluster: Cluster,
    readonly audit: Audit,
    private readonly environment: Environment,
    readonly roots: ClientRoots,
  ) {
    this.log = environment.log;
    this.claims = cluster;
    this.health = new Health(() => this.current.launch, this.log);
    this.tasks = new LazyTasks(this, config, this.log);
    this.bus = cluster.bus;
    this.limiter = cluster.limiter;
    const codec = createRequestStateCodec<object>({
      key: config.cluster.secret ?? randomBytes(32),
      ttlSeconds: ANSWER_SECONDS,
    });
    // The codec reads a request's context only to bind a state to it, which this host does by itself.
    this.signer = {
      sign: (payload) => codec.mint(payload),
      verify: (text) => codec.verify(text, undefined as never).catch(() => undefined),
    };
    this.bus.subscribe(
      (event) => event.kind === 'resource_updated' && this.subscriptions.announce(event.uri),
    );
    const announce = announcerOn(this.bus);
    this.announce = (kinds) => {
      this.subscriptions.review();
      announce(kinds);
    };
    current.follow(this.announce);
  }

  get toolCount(): number {
    return this.current.launch.registry.snapshot.list('tools', undefined).length;
  }

  /** Swaps in new plugins, and then calls `onSwap`. If they fail, it throws and the old ones keep serving. */
  async reload(config: Config, onSwap?: () => void): Promise<void> {
    const sink = openSink(config, this.log);
    try {
      await this.swap(await RunningGeneration.load(config, this.environment, this.current));
    } catch (error) {
      await sink.close();
      throw error;
    }
    onSwap?.();
    // These change what a caller lists without changing any entry.
    const differs = (key: keyof Config) => !isDeepStrictEqual(config[key], this.config[key]);
    if (differs('unscoped') || (differs('auth') && this.current.snapshot.scopes.length > 0))
      this.announceAll();
    if (differs('search')) this.announce(['tool']);
    this.config = config;
    await this.audit.switchTo(sink);
  }

  /** Has clients list everything again, whether or not it has changed. */
  announceAll(): void {
    this.announce(KINDS);
  }

  /** Makes an audit file again that was rotated away. */
  async reopenAudit(): Promise<void> {
    await this.audit.switchTo(openSink(this.config, this.log));
  }

  private async swap(next: RunningGeneration): Promise<void> {
    const old = this.current;
    const lost = brokenSince(old.launch, next.launch);
    if (lost.length > 0) {
      await next.launch.stop();
      const reasons = lost.map((plugin) => `${describePlugin(plugin)} was rejected, as logged above.`);
      throw badPlugin('plugin-rejected', reasons.join(' '));
    }
    old.launch.registry.close();
    next.follow(this.announce);
    this.current = next;
    this.announce(changedKinds(old.snapshot, next.snapshot));
    const retired: Promise<void> = old.calls
      .idle()
      .then(() => old.launch.stop())
      .finally(() => this.retiring.delete(retired));
    this.retiring.add(retired);
  }

  /** Call it once the transports are closed, which ends every call. */
  async stop(): Promise<void> {
    this.health.stop();
    await this.tasks.close();
    this.openCalls.abandonAll();
    await within(1000, this.current.calls.idle(), () => {});
    await Promise.all([...this.retiring, this.current.launch.stop()]);
    await Promise.all([this.cluster.close(), this.audit.close()]);
  }
}

/** The plugins that were served and would now be left out, as they are not required. */
function brokenSince(old: Launch, next: Launch): LoadedPlugin[] {
  const served = (launch: Launch) =>
    new Set(
      launch.assembly.plugins.filter((plugin) => launch.isLive(plugin)).map(({ identity }) => identity),
    );
  const [before, after] = [served(old), served(next)];
  return next.assembly.plugins.filter(({ identity }) => before.has(identity) && !after.has(identity));
}
