// The life of one config's plugins: which of them start, in what order, and their stop.
import type { Logger } from 'pino';
import type { StartMode } from '../authoring/host-services.js';
import { dependencyNames } from '../authoring/plugin.js';
import type { Config } from '../config/schema.js';
import { badSetup } from '../diagnostics/startup-error.js';
import type { Container } from '../loader/container.js';
import type { PluginInstance } from '../loader/instance.js';
import type { Environment } from '../loader/instance-spec.js';
import { loadPlugins } from '../loader/load-plugins.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import { Registry } from '../registry/index.js';
import { within } from '../time/deadline.js';
import { assertAdmitted } from './admission.js';
import { PluginRunner, type PluginState, type RunContext } from './plugin-runner.js';
import { canBeWithheld, whyWithheld, withholders } from './withheld-plugins.js';

const DISPOSE_MS = 3000;

/**
 * All but `serve` start only sources and what they inject, wait for all of them, and never retry. `check` and `lock`
 * also start the plugins that a hook withholds.
 */
export type Purpose = 'serve' | 'check' | 'list' | 'lock';

/** How a host that serves this config has its sources start. */
export function startModeOf({ transport }: Config): StartMode {
  return transport === 'stdio' ? 'lazy' : 'eager';
}

/** Supervises the plugins of one config. */
export class Supervisor {
  readonly registry: Registry;
  private readonly context: RunContext;
  private readonly runners: ReadonlyMap<LoadedPlugin, PluginRunner>;
  /** In the order of their first start. */
  private readonly started = new Set<PluginRunner>();
  /** The plugins that `awaitStart` has yet to be asked for. */
  private readonly deferred = new Set<LoadedPlugin>();
  /** The identities of the plugins served before this reload. It waits for them, so that their tools never vanish. */
  private readonly servedBefore: ReadonlySet<string>;
  /** The running plugins that have a `withholdPlugin` hook, and those that they depend on. */
  private withholders: readonly LoadedPlugin[] = [];
  private readonly stopping = new AbortController();
  private stopped: Promise<void> | undefined;

  /**
   * Loads the config's plugins, starts those that pass the rules, and makes the first snapshot. If that fails, it
   * leaves nothing running. In a reload, `earlier` has the plugins that these are to replace.
   */
  static async start(
    config: Config,
    environment: Environment,
    purpose: Purpose,
    earlier?: Supervisor,
  ): Promise<Supervisor> {
    for (const warning of config.warnings) environment.log.warn(warning);
    const running = earlier?.livePlugins.flatMap(({ instance }) => instance ?? []);
    const { plugins, shared, startOrder } = await loadPlugins(config, environment, running);
    // The report of `check` has everything that would be logged.
    const log = purpose === 'check' ? environment.log.child({}, { level: 'silent' }) : environment.log;
    const supervisor = new Supervisor(plugins, shared, config, log, purpose, earlier);
    const admitted = plugins.filter((plugin) => supervisor.registry.reserve(plugin));
    if (purpose !== 'check') assertAdmitted(plugins, admitted, supervisor.registry, config, log);
    for (const plugin of environment.isOnDemand ? admitted : [])
      if (plugin.definition?.foreign && plugin.definition.sources && canBeWithheld(plugin, plugins))
        supervisor.deferred.add(plugin);
    environment.supervisors?.add(supervisor);
    supervisor.stopping.signal.addEventListener('abort', () => environment.supervisors?.delete(supervisor));
    await supervisor.startAdmitted(startOrder, admitted);
    return supervisor;
  }

  private constructor(
    /** In the config's order. */
    readonly plugins: readonly LoadedPlugin[],
    /** The host's services and the config's `providers`. */
    readonly shared: Container,
    private readonly config: Config,
    log: Logger,
    private readonly purpose: Purpose,
    earlier: Supervisor | undefined,
  ) {
    const served = earlier?.plugins.filter((plugin) => earlier.runnerOf(plugin).status?.state === 'up') ?? [];
    this.servedBefore = new Set(served.map(({ identity }) => identity));
    this.registry = new Registry(plugins, config, log, purpose === 'check', earlier?.registry.lock);
    this.context = {
      registry: this.registry,
      log,
      isServing: purpose === 'serve',
      isReload: earlier !== undefined,
      setsLoadMs: config.setsLoadMs,
      requiredBefore: new Set(served.flatMap(({ required, instance }) => (required ? instance : []))),
      callMs: config.limits.callMs,
      disposeMs: Math.min(DISPOSE_MS, config.limits.shutdownMs),
      stopping: this.stopping.signal,
      runnerOf: (plugin) => this.runnerOf(plugin),
    };
    this.runners = new Map(plugins.map((plugin) => [plugin, new PluginRunner(plugin, this.context)]));
    // `lock` has to start without the file, to write it.
    if (purpose === 'serve' || purpose === 'check') this.registry.lock.assertPresent();
  }

  get livePlugins(): LoadedPlugin[] {
    return this.plugins.filter((plugin) => this.isLive(plugin));
  }

  /** Whether the plugin is served, or its first start is still under way. */
  isLive(plugin: LoadedPlugin): boolean {
    return ['starting', 'up'].includes(this.runnerOf(plugin).status?.state ?? '');
  }

  isStarting(plugin: LoadedPlugin): boolean {
    const { status, slowStart } = this.runnerOf(plugin);
    return status?.state === 'starting' || (status?.state === 'up' && slowStart !== undefined);
  }

  isDisabled(plugin: LoadedPlugin): boolean {
    return this.runnerOf(plugin).status?.state === 'disabled';
  }

  /** Starts the plugin if it was deferred. Resolves once it has started or failed to, however long after `limits.joinMs`. */
  async awaitStart(plugin: LoadedPlugin): Promise<void> {
    if (this.deferred.delete(plugin)) await this.startAll([plugin]);
    const runner = this.runnerOf(plugin);
    await runner.firstTry;
    await runner.slowStart;
  }

  /** Asks the services of a plugin that has started for their health. */
  async stateOf(plugin: LoadedPlugin): Promise<PluginState> {
    const state = this.runnerOf(plugin).status ?? { state: 'starting' };
    const isStarting = state.state === 'up' && plugin.instance?.report.pendingStart;
    if (isStarting && this.context.isServing) return { state: 'starting' };
    const reason = state.state === 'up' ? await plugin.instance?.health() : undefined;
    return reason === undefined ? state : { state: 'down', reason };
  }

  /** Follows the `withholdPlugin` hooks. It starts no plugin before these are served, or once a reload has replaced them. */
  askWithholdHooks(): void {
    for (const [plugin, runner] of this.stopping.signal.aborted ? [] : this.runners) {
      if (!runner.status || runner.status.state === 'rejected') continue;
      const reason = whyWithheld(plugin, this.plugins, this.withholders);
      if (reason !== undefined && !this.isDisabled(plugin)) void runner.disable(reason);
      else if (reason === undefined && this.isDisabled(plugin) && this.registry.isOpen) this.startOne(runner);
    }
  }

  stop(): Promise<void> {
    this.stopped ??= this.stopAll();
    return this.stopped;
  }

  private runnerOf(plugin: LoadedPlugin): PluginRunner {
    return this.runners.get(plugin) as PluginRunner;
  }

  private async stopAll(): Promise<void> {
    this.stopping.abort();
    this.registry.close();
    const { disposeMs } = this.context;
    const released = [...this.started].reverse().filter((runner) => runner.release());
    const instances = released.flatMap(({ plugin }) => plugin.instance ?? []);
    await Promise.all(this.plugins.map(({ instance }) => instance?.stopping));
    // Sources started together, and one that hangs must not hold up the others.
    const isIndependent = ({ spec: { definition } }: PluginInstance) =>
      definition.sources && !definition.exports && dependencyNames(definition).length === 0;
    await Promise.all(instances.filter(isIndependent).map((instance) => instance.stop(disposeMs)));
    for (const instance of instances.filter((one) => !isIndependent(one))) await instance.stop(disposeMs);
    await this.shared.services.stop(disposeMs);
  }

  private async startAdmitted(
    startOrder: readonly LoadedPlugin[],
    admitted: readonly LoadedPlugin[],
  ): Promise<void> {
    try {
      if (this.context.isServing) {
        await this.shared.start(this.config.limits.loadMs).catch((error) => {
          throw badSetup('provider-failed', `In the config's providers: ${error.message}`);
        });
      }
      if (this.purpose === 'serve' || this.purpose === 'list') await this.startWithholders(admitted);
      await this.startAll(
        startOrder.filter((plugin) => admitted.includes(plugin) && !this.withholders.includes(plugin)),
      );
      await this.readmit(startOrder.filter((plugin) => !admitted.includes(plugin)));
      this.registry.open(this.deferred.size === 0);
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  private async startWithholders(admitted: readonly LoadedPlugin[]): Promise<void> {
    const plugins = withholders(admitted);
    await this.startAll(plugins);
    if (!this.context.isServing)
      for (const { instance } of plugins) await instance?.startHooks('withholdPlugin');
    this.withholders = plugins;
  }

  /** Starts the plugins in order. Those with sources, and their dependents, start in parallel, as they may be slow. */
  private async startAll(plugins: readonly LoadedPlugin[]): Promise<void> {
    const parallel: LoadedPlugin[] = [];
    for (const plugin of plugins.filter((one) => !this.deferred.has(one))) {
      const runner = this.runnerOf(plugin);
      const reason = whyWithheld(plugin, this.plugins, this.withholders);
      if (reason === undefined) this.startOne(runner);
      else await runner.disable(reason);
      if (plugin.definition?.sources || plugin.dependencies.some((one) => parallel.includes(one)))
        parallel.push(plugin);
      else await runner.firstTry;
    }
    const tries = (some: readonly LoadedPlugin[]) =>
      Promise.all(some.map((plugin) => this.runnerOf(plugin).firstTry));
    const needed = parallel.filter(
      ({ required, identity }) => required || this.servedBefore.has(identity) || !this.context.isServing,
    );
    await Promise.all([tries(needed), within<unknown>(this.config.limits.joinMs, tries(parallel), () => {})]);
  }

  private startOne(runner: PluginRunner): void {
    this.started.add(runner);
    runner.start();
  }

  /** Gives rejected plugins a second chance: a name that one of them lost is free again if the winner failed to start. */
  private async readmit(rejected: readonly LoadedPlugin[]): Promise<void> {
    if (rejected.length === 0) return;
    for (const [plugin, { status }] of this.runners)
      if (status?.state === 'down') this.registry.release(plugin);
    for (const plugin of rejected) {
      if (this.registry.reserve(plugin)) await this.startAll([plugin]);
      else this.runnerOf(plugin).reject();
    }
  }
}
