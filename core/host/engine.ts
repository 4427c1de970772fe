// Everything of a running host but its transports: it starts, reloads and stops the plugins and what they share.

import { randomBytes } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { createRequestStateCodec, type ServerEventBus } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import { Audit } from '../audit/index.js';
import { openSink } from '../audit/sinks.js';
import type { StartMode } from '../authoring/host-services.js';
import type { Provider } from '../authoring/plugin.js';
import { type Cluster, joinCluster } from '../cluster/index.js';
import { hiddenHeaders } from '../config/auth.js';
import type { Config } from '../config/schema.js';
import { fitForLog } from '../diagnostics/log.js';
import { badPlugin } from '../diagnostics/startup-error.js';
import type { Environment } from '../loader/instance-spec.js';
import { describePlugin, type LoadedPlugin } from '../loader/loaded-plugin.js';
import { KINDS } from '../model/entry.js';
import type { HookMethods } from '../model/hooks.js';
import { ANSWER_SECONDS } from '../model/invocation.js';
import { Links } from '../pipeline/links.js';
import { OpenCalls } from '../pipeline/open-calls.js';
import { Subscriptions } from '../pipeline/subscriptions.js';
import { ClientRoots } from '../protocol/roots.js';
import type { Runtime } from '../protocol/runtime.js';
import { changedKinds } from '../registry/changed-kinds.js';
import { type Database, Stores } from '../store/index.js';
import { within } from '../time/deadline.js';
import { rejection } from './admission.js';
import { Announcer } from './announcer.js';
import { Control } from './control.js';
import { credentialHost } from './credentials.js';
import { RunningGeneration } from './generation.js';
import { Health } from './health.js';
import { liveInventory } from './inventory/index.js';
import { hostServices } from './services.js';
import { HostSite } from './site.js';
import type { Supervisor } from './supervisor.js';
import { LazyTasks } from './tasks.js';

interface StartOptions {
  readonly overrides?: readonly Provider[];
  /** A test's own `credential` hook. */
  readonly credential?: HookMethods['credential'];
  readonly hasOneClient?: boolean;
  readonly startMode?: StartMode;
}

/** Running plugins, with no transport. */
export class Engine implements Runtime {
  readonly bus: ServerEventBus;
  readonly signer: Runtime['signer'];
  readonly claims: Runtime['claims'];
  readonly health: Health;
  readonly limiter: Runtime['limiter'];
  readonly log: Logger;
  readonly profile: string | undefined;
  readonly tasks: LazyTasks;
  readonly openCalls = new OpenCalls();
  readonly links = new Links();
  readonly subscriptions: Subscriptions = new Subscriptions(this);
  /** Set by `call`. */
  onDemand: Runtime['onDemand'];
  private readonly announce: Announcer['announce'];
  private readonly retiring = new Set<RunningGeneration>();

  static async start(
    config: Config,
    log: Logger,
    { overrides, credential, hasOneClient = false, startMode = 'eager' }: StartOptions = {},
  ): Promise<Engine> {
    const { name, cluster: shared, limits } = config;
    const audit = new Audit(openSink(config, log), log);
    const cluster = await joinCluster({
      name,
      log,
      redisUrl: shared.redisUrl,
      callsPerMinute: limits.callsPerMinute,
    });
    const roots = new ClientRoots(hasOneClient);
    const stores = new Stores(config, log);
    let engine: Engine | undefined;
    const site = new HostSite(config, (profile) => engine?.current.profiles.has(profile) ?? false);
    const control = new Control(config, site);
    const supervisors = new Set<Supervisor>();
    const environment = {
      supervisors,
      credentials: credentialHost(() => engine?.current, credential),
      log,
      overrides,
      startMode,
      transport: config.transport,
      isOnDemand: startMode === 'onCall',
      hostServices: [
        ...hostServices(cluster.bus, site, control, roots),
        liveInventory(control.running, () => engine, stores, supervisors),
      ],
      pluginServices: stores.providersFor,
    };
    try {
      engine = new Engine(
        await RunningGeneration.load(config, environment),
        config,
        cluster,
        audit,
        environment,
        roots,
        site,
        stores,
        control,
      );
      control.attach(engine);
      await engine.tasks.resume();
      return engine;
    } catch (error) {
      await (engine?.stop() ?? Promise.all([cluster.close(), audit.close(), stores.close()]));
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
    readonly site: HostSite,
    private readonly stores: Stores,
    readonly control: Control,
  ) {
    this.log = environment.log;
    this.profile = config.profile;
    audit.settings = current.audit;
    this.claims = cluster;
    this.health = new Health(() => this.current.supervisor, this.log);
    this.tasks = new LazyTasks(this, config, this.log);
    this.bus = cluster.bus;
    this.limiter = cluster.limiter;
    const codec = createRequestStateCodec<object>({
      key: config.cluster.secret ?? randomBytes(32),
      ttlSeconds: ANSWER_SECONDS,
    });
    // The codec needs no request context: the pipeline itself binds a state to its caller and call.
    this.signer = {
      sign: (payload) => codec.mint(payload),
      verify: (text) => codec.verify(text, undefined as never).catch(() => undefined),
    };
    this.bus.subscribe(
      (event) => event.kind === 'resource_updated' && this.subscriptions.announce(event.uri),
    );
    const announcer = new Announcer(cluster, () => this.current.snapshots);
    this.announce = (kinds, toAll) => {
      this.subscriptions.review();
      announcer.announce(kinds, toAll);
    };
    current.follow(this.announce, !environment.isOnDemand);
  }

  /** The `auth` setting that is in force. */
  get auth(): Config['auth'] {
    return this.config.auth;
  }

  /** The database that the config's `store` names, or its default. */
  get store(): Database {
    return this.stores.host;
  }

  get toolCount(): number {
    return this.current.snapshotFor(this).selectedFor(undefined).list('tools', undefined).length;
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
    this.noteHiddenHeaders(config.auth);
    // These change what a caller lists without changing any entry.
    const differs = (key: keyof Config) => !isDeepStrictEqual(config[key], this.config[key]);
    if (differs('unscoped') || (differs('auth') && this.current.scopes.length > 0)) this.announceAll();
    this.config = config;
    await this.audit.switchTo(sink);
  }

  /** Logs what was thrown outside any call. It may be any plugin's, and hold that plugin's secrets. */
  logStray(err: unknown): void {
    const { plugins } = this.current.supervisor;
    const log = plugins.reduce((outer, { instance }) => instance?.secrets.masking(outer) ?? outer, this.log);
    log.error({ err }, 'an error was thrown outside any call');
  }

  /** Masks the secrets of every plugin. */
  mask(text: string): string {
    const { plugins } = this.current.supervisor;
    return fitForLog(
      plugins.reduce((all, { instance }) => instance?.secrets.unlogged.mask(all) ?? all, text),
    );
  }

  /** Has clients list everything again, whether or not it has changed. */
  announceAll(): void {
    this.announce(KINDS, true);
  }

  /** Reopens the audit file, which creates it again after a log rotation. */
  async reopenAudit(): Promise<void> {
    await this.audit.switchTo(openSink(this.config, this.log));
  }

  /** Records an `auth` that the transport applied from a reload whose other settings were refused. */
  noteAuth(auth: Config['auth']): void {
    this.config = { ...this.config, auth };
    this.noteHiddenHeaders(auth);
    if (this.current.scopes.length > 0) this.announceAll();
  }

  private noteHiddenHeaders(auth: Config['auth']): void {
    const plugins = [this.current, ...this.retiring].flatMap(({ supervisor }) => supervisor.plugins);
    for (const { instance } of plugins) if (instance) instance.hiddenHeaders = hiddenHeaders(auth);
  }

  private async swap(next: RunningGeneration): Promise<void> {
    const old = this.current;
    const reasons = await lossesSince(old.supervisor, next.supervisor);
    if (reasons.length > 0) {
      await next.supervisor.stop();
      throw badPlugin('plugin-rejected', reasons.join(' '));
    }
    old.supervisor.registry.close();
    next.follow(this.announce, true);
    this.health.keepErrors();
    this.current = next;
    this.audit.settings = next.audit;
    this.announce(changedKinds(old.unnarrowed, next.unnarrowed));
    if (this.profile !== undefined && !next.profiles.has(this.profile))
      this.log.error(`the config no longer has the profile "${this.profile}", so nothing is served`);
    this.retiring.add(old);
    void old.calls
      .idle()
      .then(() => old.supervisor.stop())
      .finally(() => this.retiring.delete(old));
  }

  /** Call it once the transports are closed, which ends every call. */
  async stop(): Promise<void> {
    this.health.stop();
    await this.tasks.close();
    this.openCalls.abandonAll();
    const generations = [...this.retiring, this.current];
    // Calls have been aborted by now, but `audit` hooks may still be writing their lines.
    const waitMs =
      this.current.settings.hooks.audit.length > 0 ? Math.max(1000, this.config.limits.shutdownMs) : 1000;
    await within<unknown>(waitMs, Promise.all(generations.map(({ calls }) => calls.idle())), () => {});
    await Promise.all(generations.map(({ supervisor }) => supervisor.stop()));
    await Promise.all([this.cluster.close(), this.audit.close()]);
    await this.stores.close();
  }
}

/** Why a reload must be refused: one sentence for each optional plugin that works now and would not afterwards. */
async function lossesSince(old: Supervisor, next: Supervisor): Promise<string[]> {
  const served = old.plugins.filter((plugin) => old.isLive(plugin));
  const lossOf = async (plugin: LoadedPlugin) => {
    const namesakes = (plugins: readonly LoadedPlugin[]) =>
      plugins.filter(({ identity }) => identity === plugin.identity);
    const [before] = namesakes(served);
    if (!before || plugin.settings.isKeptDown || next.isDisabled(plugin)) return [];
    if (!namesakes(next.plugins).some((one) => next.isLive(one)))
      return rejection(plugin, [Object(await next.stateOf(plugin)).reason]);
    // A source starts even if its upstream is down, as after a typo in `command`, so compare their health too.
    if (!plugin.definition?.sources || served.some(({ instance }) => instance === plugin.instance)) return [];
    const now = await next.stateOf(plugin);
    const isLost = now.state === 'down' && (await old.stateOf(before)).state === 'up';
    return isLost ? `${describePlugin(plugin)} is down with its new entry: ${now.reason}` : [];
  };
  return (await Promise.all(next.plugins.map(lossOf))).flat();
}
