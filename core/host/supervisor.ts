// The life of one config's plugins, from their start to their stop.
import { setTimeout as pause } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { StartMode } from '../authoring/host-services.js';
import { dependencyNames } from '../authoring/plugin.js';
import type { Config } from '../config/schema.js';
import { badPlugin, badSetup, StartupError } from '../diagnostics/startup-error.js';
import type { Container } from '../loader/container.js';
import type { PluginInstance } from '../loader/instance.js';
import type { Environment } from '../loader/instance-spec.js';
import { loadPlugins } from '../loader/load-plugins.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import { Registry } from '../registry/index.js';
import { within } from '../time/deadline.js';
import { assertAdmitted, reasonsToReject, rejection } from './admission.js';
import { canBeWithheld, whyWithheld, withholders } from './withheld-plugins.js';

const DISPOSE_MS = 3000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

export type PluginState =
  | { readonly state: 'starting' | 'up' }
  /** `rejected` is final. A plugin that is `down` may still come up. One that a hook withholds is `disabled`. */
  | { readonly state: 'down' | 'rejected' | 'disabled'; readonly reason: string };

/**
 * All but `serve` start only sources and what they inject, wait for all of them, and never retry. `check` and `lock`
 * also start the plugins that a hook withholds.
 */
export type Purpose = 'serve' | 'check' | 'list' | 'lock';

/** How a host that serves this config has its sources start. */
export function startModeOf({ transport }: Config): StartMode {
  return transport === 'stdio' ? 'lazy' : 'eager';
}

/** A reference count for each instance. During a reload, the old and the new plugins may share one. */
const references = new WeakMap<PluginInstance, number>();

/** Supervises the plugins of one config: starts them, retries those that fail, and stops them. */
export class Supervisor {
  readonly registry: Registry;
  /** The plugins that `awaitStart` has yet to be asked for. */
  private readonly deferred = new Set<LoadedPlugin>();
  private readonly states = new Map<LoadedPlugin, PluginState>();
  private readonly firstTries = new Map<LoadedPlugin, Promise<void>>();
  private readonly retries = new Map<LoadedPlugin, Promise<void>>();
  /** Each aborts when its plugin is disabled. */
  private readonly runs = new Map<LoadedPlugin, AbortController>();
  private readonly retained = new Set<PluginInstance>();
  /** The identities of the plugins served before this reload. It waits for them, so that their tools never vanish. */
  private readonly servedBefore: ReadonlySet<string>;
  /** The instances that were required before this reload. One that it keeps has started already, whatever its health. */
  private readonly requiredBefore: ReadonlySet<PluginInstance | undefined>;
  private readonly isReload: boolean;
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
    await supervisor.startAdmitted(startOrder, admitted);
    return supervisor;
  }

  private constructor(
    /** In the config's order. */
    readonly plugins: readonly LoadedPlugin[],
    /** The host's services and the config's `providers`. */
    readonly shared: Container,
    private readonly config: Config,
    private readonly log: Logger,
    private readonly purpose: Purpose,
    earlier: Supervisor | undefined,
  ) {
    this.isReload = earlier !== undefined;
    const served = [...(earlier?.states ?? [])].filter(([, { state }]) => state === 'up');
    this.servedBefore = new Set(served.map(([{ identity }]) => identity));
    this.requiredBefore = new Set(served.flatMap(([{ required, instance }]) => (required ? instance : [])));
    this.registry = new Registry(plugins, config, log, purpose === 'check', earlier?.registry.lock);
    // `lock` has to start without the file, to write it.
    if (purpose === 'serve' || purpose === 'check') this.registry.lock.assertPresent();
  }

  get livePlugins(): LoadedPlugin[] {
    return this.plugins.filter((plugin) => this.isLive(plugin));
  }

  /** Whether the plugin is served, or its first start is still under way. */
  isLive(plugin: LoadedPlugin): boolean {
    return ['starting', 'up'].includes(this.states.get(plugin)?.state ?? '');
  }

  isDisabled(plugin: LoadedPlugin): boolean {
    return this.states.get(plugin)?.state === 'disabled';
  }

  /** Starts the plugin if it was deferred. Resolves once it has started or failed to, however long after `limits.joinMs`. */
  async awaitStart(plugin: LoadedPlugin): Promise<void> {
    if (this.deferred.delete(plugin)) await this.startAll([plugin], true);
    await this.firstTries.get(plugin);
    await this.slowStartOf(plugin);
  }

  /** Asks the services of a plugin that has started for their health. */
  async stateOf(plugin: LoadedPlugin): Promise<PluginState> {
    const state = this.states.get(plugin) ?? { state: 'starting' };
    const isStarting = state.state === 'up' && plugin.instance?.report.pendingStart;
    if (isStarting && this.purpose === 'serve') return { state: 'starting' };
    const reason = state.state === 'up' ? await plugin.instance?.health() : undefined;
    return reason === undefined ? state : { state: 'down', reason };
  }

  /** Follows the `withholdPlugin` hooks. A plugin is unlisted at once, and stopped when `drained` resolves. */
  askWithholdHooks(drained: () => Promise<unknown>): void {
    for (const [plugin, { state }] of this.states) {
      if (state === 'rejected' || this.stopping.signal.aborted) continue;
      const reason = whyWithheld(plugin, this.plugins);
      if (reason !== undefined && state !== 'disabled') void this.disable(plugin, reason, drained());
      // A failure is logged.
      else if (reason === undefined && state === 'disabled') this.tryFirst(plugin).catch(() => {});
    }
  }

  private async disable(plugin: LoadedPlugin, reason: string, drained: Promise<unknown>): Promise<void> {
    const [run, instance] = [this.runs.get(plugin), plugin.instance as PluginInstance];
    run?.abort();
    this.states.set(plugin, { state: 'disabled', reason });
    this.registry.leave(plugin);
    await drained;
    if (this.runs.get(plugin) !== run || this.stopping.signal.aborted) return;
    if (this.release(instance)) await instance.suspend(DISPOSE_MS);
  }

  /** Says whether no config uses the instance any more. */
  private release(instance: PluginInstance): boolean {
    if (!this.retained.delete(instance)) return false;
    references.set(instance, (references.get(instance) ?? 1) - 1);
    return references.get(instance) === 0;
  }

  stop(): Promise<void> {
    this.stopped ??= this.stopAll();
    return this.stopped;
  }

  private async stopAll(): Promise<void> {
    this.stopping.abort();
    this.registry.close();
    const disposeMs = Math.min(DISPOSE_MS, this.config.limits.shutdownMs);
    const instances = [...this.retained].reverse().filter((instance) => this.release(instance));
    await Promise.all(this.plugins.map(({ instance }) => instance?.suspending));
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
      if (this.purpose === 'serve') {
        await this.shared.start(this.config.limits.loadMs).catch((error) => {
          throw badSetup('provider-failed', `In the config's providers: ${error.message}`);
        });
      }
      const first = this.purpose === 'serve' || this.purpose === 'list' ? withholders(admitted) : [];
      await this.startAll([...new Set(first)]);
      for (const { instance } of this.purpose === 'list' ? first : [])
        await instance?.startHooks('withholdPlugin');
      await this.startAll(
        startOrder.filter((plugin) => admitted.includes(plugin) && !first.includes(plugin)),
        first.length > 0,
      );
      await this.readmit(startOrder.filter((plugin) => !admitted.includes(plugin)));
      this.registry.open(this.deferred.size === 0);
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** Starts the plugins in order. Those with sources, and their dependents, start in parallel, as they may be slow. */
  private async startAll(plugins: readonly LoadedPlugin[], asksHooks = false): Promise<void> {
    const parallel: LoadedPlugin[] = [];
    for (const plugin of plugins) {
      if (this.deferred.has(plugin)) continue;
      const reason = asksHooks ? whyWithheld(plugin, this.plugins) : undefined;
      if (reason !== undefined) {
        this.states.set(plugin, { state: 'disabled', reason });
        continue;
      }
      const firstTry = this.tryFirst(plugin);
      this.firstTries.set(plugin, firstTry);
      // A failure is either awaited below or already logged.
      firstTry.catch(() => {});
      if (plugin.definition?.sources || plugin.dependencies.some((one) => parallel.includes(one)))
        parallel.push(plugin);
      else await firstTry;
    }
    const tries = (some: readonly LoadedPlugin[]) =>
      Promise.all(some.map((plugin) => this.firstTries.get(plugin)));
    const needed = parallel.filter(
      ({ required, identity }) => required || this.servedBefore.has(identity) || this.purpose !== 'serve',
    );
    await Promise.all([tries(needed), within<unknown>(this.config.limits.joinMs, tries(parallel), () => {})]);
  }

  /** Gives rejected plugins a second chance: a name that one of them lost is free again if the winner failed to start. */
  private async readmit(rejected: readonly LoadedPlugin[]): Promise<void> {
    if (rejected.length === 0) return;
    for (const [plugin, { state }] of this.states) if (state === 'down') this.registry.release(plugin);
    for (const plugin of rejected) {
      if (this.registry.reserve(plugin)) await this.startAll([plugin]);
      else this.reject(plugin, reasonsToReject(plugin, this.registry));
    }
  }

  private async tryFirst(plugin: LoadedPlugin): Promise<void> {
    this.states.set(plugin, { state: 'starting' });
    const instance = plugin.instance as PluginInstance;
    if (!this.retained.has(instance)) references.set(instance, (references.get(instance) ?? 0) + 1);
    this.retained.add(instance);
    const run = new AbortController();
    this.runs.set(plugin, run);
    const signal = AbortSignal.any([this.stopping.signal, run.signal]);
    await Promise.allSettled(plugin.dependencies.map((dependency) => this.firstTries.get(dependency)));
    try {
      await this.startOne(plugin, signal);
    } catch (error) {
      const { message, cause } = error as Error;
      if (signal.aborted) return;
      this.states.set(plugin, { state: 'down', reason: message });
      if (cause instanceof StartupError && cause.code === 'config') {
        const mistake = badSetup(cause.id, rejection(plugin, [cause.message]));
        if (this.registry.isOpen) this.reject(plugin, [cause.message]);
        throw mistake;
      }
      if (this.purpose !== 'serve') return;
      if (plugin.required && !this.registry.isOpen)
        throw badPlugin('plugin-start-failed', rejection(plugin, [message]));
      this.log.error(
        { plugin: plugin.name },
        `${rejection(plugin, [message])}\n  It ${plugin.required ? '' : 'is not required, and '}will be tried again.`,
      );
      this.retries.set(plugin, this.retry(plugin, signal));
    }
  }

  private async retry(plugin: LoadedPlugin, signal: AbortSignal): Promise<void> {
    // Wait for its dependencies first. Backing off while they are down would delay it long after they are up.
    await Promise.all(plugin.dependencies.map((dependency) => this.retries.get(dependency)));
    for (let ms = FIRST_RETRY_MS; !signal.aborted; ms = Math.min(2 * ms, LONGEST_RETRY_MS)) {
      try {
        await pause(ms, undefined, { signal, ref: false });
        if (!this.registry.reserve(plugin))
          return this.reject(plugin, reasonsToReject(plugin, this.registry));
        await this.startOne(plugin, signal);
        const version = plugin.definition?.version;
        return this.log.info({ plugin: plugin.name, version }, 'the plugin has started, and is served');
      } catch (error) {
        if (signal.aborted) return;
        this.states.set(plugin, { state: 'down', reason: (error as Error).message });
        this.log.debug({ plugin: plugin.name }, (error as Error).message);
      }
    }
  }

  private async startOne(plugin: LoadedPlugin, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    const missing = plugin.dependencies.find((dependency) => this.states.get(dependency)?.state !== 'up');
    if (missing) throw new Error(`It depends on "${missing.name}", which is not running.`);
    const instance = plugin.instance as PluginInstance;
    await instance.start(this.purpose === 'serve' ? 'all' : 'sources');
    // A reload does not wait, as it would hold up the next reload and the host's stop.
    if (this.purpose !== 'serve' || (plugin.required && !this.isReload)) await this.slowStartOf(plugin);
    // A source can start while its upstream is down, so a required one must also be healthy.
    const isNew = !this.requiredBefore.has(instance);
    if (plugin.required && isNew && plugin.definition?.sources && this.purpose === 'serve') {
      const reason = await instance.health();
      if (reason !== undefined) throw new Error(reason);
    }
    signal.throwIfAborted();
    this.states.set(plugin, { state: 'up' });
    this.registry.join(plugin);
  }

  /** The rest of a start that outlasts `init()`. A `limits.loadMs` that the config sets leaves no time for it. */
  private slowStartOf({ instance }: LoadedPlugin): Promise<void> | undefined {
    return this.config.setsLoadMs ? undefined : instance?.report.pendingStart;
  }

  private reject(plugin: LoadedPlugin, reasons: readonly string[]): void {
    this.states.set(plugin, { state: 'rejected', reason: reasons.join(' ') });
    this.log.error(rejection(plugin, reasons));
  }
}
