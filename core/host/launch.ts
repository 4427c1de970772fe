import { setTimeout as pause } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import { badPlugin, badSetup, StartupError } from '../diagnostics/startup-error.js';
import type { Assembly, LoadedPlugin } from '../loader/assemble.js';
import type { PluginInstance } from '../loader/instance.js';
import { Registry } from '../registry/index.js';
import { within } from '../time/deadline.js';
import { admit, reasonsToReject, rejection } from './admission.js';

const DISPOSE_MS = 3000;
const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

export type PluginState =
  | { readonly state: 'starting' | 'up' }
  /** `rejected` is for good. A plugin that is `down` may come up. */
  | { readonly state: 'down' | 'rejected'; readonly reason: string };

/** Any but `serve` starts only sources and what they inject, waits for them all, and tries nothing twice. */
export type Purpose = 'serve' | 'check' | 'list';

/** How many launches use each instance. Across a reload, two may. */
const users = new WeakMap<PluginInstance, number>();

/** An assembly's plugins, from their start to their stop. */
export class Launch {
  readonly registry: Registry;
  private readonly states = new Map<LoadedPlugin, PluginState>();
  private readonly firstTries = new Map<LoadedPlugin, Promise<void>>();
  private readonly retries = new Map<LoadedPlugin, Promise<void>>();
  private readonly held = new Set<PluginInstance>();
  /** By identity. Their tools must not vanish for a while, so the start waits for them, required or not. */
  private readonly servedBefore: ReadonlySet<string>;
  private readonly stopping = new AbortController();
  private stopped: Promise<void> | undefined;

  constructor(
    readonly assembly: Assembly,
    private readonly config: Config,
    private readonly log: Logger,
    private readonly purpose: Purpose,
    /** In a reload: the launch that this one is to replace. */
    earlier?: Launch,
  ) {
    const served = [...(earlier?.states ?? [])].filter(([, { state }]) => state === 'up');
    this.servedBefore = new Set(served.map(([{ identity }]) => identity));
    this.registry = new Registry(assembly.plugins, config, log, purpose === 'check', earlier?.registry.lock);
    // `lock` has to start without the file, to write it.
    if (purpose !== 'list') this.registry.lock.assertPresent();
  }

  /** Throws with every reason if a plugin that is required may not be served. */
  admit(): LoadedPlugin[] {
    return admit(this.assembly.plugins, this.registry, this.config, this.log);
  }

  /** Starts the admitted plugins and makes the first snapshot. If that fails, it leaves nothing running. */
  async start(admitted: readonly LoadedPlugin[]): Promise<void> {
    const { shared, startOrder } = this.assembly;
    try {
      if (this.purpose === 'serve') {
        await shared.start(this.config.limits.loadMs).catch((error) => {
          throw badSetup('provider-failed', `In the config's providers: ${error.message}`);
        });
      }
      await this.startAll(startOrder.filter((plugin) => admitted.includes(plugin)));
      await this.reconsider(startOrder.filter((plugin) => !admitted.includes(plugin)));
      this.registry.open();
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** Whether it is served, or still may be without another try. */
  isLive(plugin: LoadedPlugin): boolean {
    return ['starting', 'up'].includes(this.states.get(plugin)?.state ?? '');
  }

  /** Resolves once each plugin has started or failed to, however long after `limits.joinMs`. */
  tried(): Promise<unknown> {
    return Promise.allSettled(this.firstTries.values());
  }

  /** Asks the services of a plugin that has started for their health. */
  async stateOf(plugin: LoadedPlugin): Promise<PluginState> {
    const state = this.states.get(plugin) ?? { state: 'starting' };
    const reason = state.state === 'up' ? await plugin.instance?.health() : undefined;
    return reason === undefined ? state : { state: 'down', reason };
  }

  stop(): Promise<void> {
    this.stopped ??= this.stopAll();
    return this.stopped;
  }

  private async stopAll(): Promise<void> {
    this.stopping.abort();
    this.registry.close();
    const disposeMs = Math.min(DISPOSE_MS, this.config.limits.shutdownMs);
    const instances = [...this.held].reverse().filter((instance) => this.letGo(instance));
    // Sources started together, and one that hangs must not hold up the others.
    const isApart = ({ recipe: { definition } }: PluginInstance) =>
      definition.sources && !definition.exports && !definition.dependsOn;
    await Promise.all(instances.filter(isApart).map((instance) => instance.stop(disposeMs)));
    for (const instance of instances.filter((one) => !isApart(one))) await instance.stop(disposeMs);
    await this.assembly.shared.services.stop(disposeMs);
  }

  private async startAll(plugins: readonly LoadedPlugin[]): Promise<void> {
    const apart: LoadedPlugin[] = [];
    for (const plugin of plugins) {
      const firstTry = this.tryFirst(plugin);
      this.firstTries.set(plugin, firstTry);
      // It is awaited below, or else has been logged.
      firstTry.catch(() => {});
      if (plugin.definition?.sources || plugin.dependencies.some((one) => apart.includes(one)))
        apart.push(plugin);
      else await firstTry;
    }
    const tries = (some: readonly LoadedPlugin[]) =>
      Promise.all(some.map((plugin) => this.firstTries.get(plugin)));
    const needed = apart.filter(
      ({ required, identity }) => required || this.servedBefore.has(identity) || this.purpose !== 'serve',
    );
    await Promise.all([tries(needed), within<unknown>(this.config.limits.joinMs, tries(apart), () => {})]);
  }

  /** A plugin that lost a name to one that then failed to start gets it after all. */
  private async reconsider(rejected: readonly LoadedPlugin[]): Promise<void> {
    if (rejected.length === 0) return;
    for (const [plugin, { state }] of this.states) if (state === 'down') this.registry.release(plugin);
    for (const plugin of rejected) {
      if (this.registry.reserve(plugin)) await this.startAll([plugin]);
      else this.reject(plugin, reasonsToReject(plugin, this.registry));
    }
  }

  private async tryFirst(plugin: LoadedPlugin): Promise<void> {
    this.states.set(plugin, { state: 'starting' });
    this.hold(plugin.instance as PluginInstance);
    await Promise.allSettled(plugin.dependencies.map((dependency) => this.firstTries.get(dependency)));
    try {
      await this.bringUp(plugin);
    } catch (error) {
      const { message, cause } = error as Error;
      if (this.stopping.signal.aborted) return;
      this.states.set(plugin, { state: 'down', reason: message });
      if (cause instanceof StartupError && cause.code === 'config') {
        const mistake = badSetup(cause.id, rejection(plugin, [cause.message]));
        if (this.registry.isOpen) this.reject(plugin, [cause.message]);
        throw mistake;
      }
      if (this.purpose !== 'serve') return;
      if (plugin.required) throw badPlugin('plugin-start-failed', rejection(plugin, [message]));
      this.log.error(
        { plugin: plugin.name },
        `${rejection(plugin, [message])}\n  It is not required, and will be tried again.`,
      );
      this.retries.set(plugin, this.retry(plugin));
    }
  }

  private async retry(plugin: LoadedPlugin): Promise<void> {
    const { signal } = this.stopping;
    // Backing off meanwhile would make it join long after them.
    await Promise.all(plugin.dependencies.map((dependency) => this.retries.get(dependency)));
    for (let ms = FIRST_RETRY_MS; !signal.aborted; ms = Math.min(2 * ms, LONGEST_RETRY_MS)) {
      try {
        await pause(ms, undefined, { signal, ref: false });
        if (!this.registry.reserve(plugin))
          return this.reject(plugin, reasonsToReject(plugin, this.registry));
        await this.bringUp(plugin);
        const version = plugin.definition?.version;
        return this.log.info({ plugin: plugin.name, version }, 'the plugin has started, and is served');
      } catch (error) {
        this.states.set(plugin, { state: 'down', reason: (error as Error).message });
        this.log.debug({ plugin: plugin.name }, (error as Error).message);
      }
    }
  }

  private async bringUp(plugin: LoadedPlugin): Promise<void> {
    this.stopping.signal.throwIfAborted();
    const missing = plugin.dependencies.find((dependency) => this.states.get(dependency)?.state !== 'up');
    if (missing) throw new Error(`It depends on "${missing.name}", which is not running.`);
    const instance = plugin.instance as PluginInstance;
    await instance.start(this.purpose === 'serve' ? 'all' : 'sources');
    // A source may start although what it reads from is down.
    if (plugin.required && plugin.definition?.sources && this.purpose === 'serve') {
      const reason = await instance.health();
      if (reason !== undefined) throw new Error(reason);
    }
    this.stopping.signal.throwIfAborted();
    this.states.set(plugin, { state: 'up' });
    this.registry.join(plugin);
  }

  private reject(plugin: LoadedPlugin, reasons: readonly string[]): void {
    this.states.set(plugin, { state: 'rejected', reason: reasons.join(' ') });
    this.log.error(rejection(plugin, reasons));
  }

  private hold(instance: PluginInstance): void {
    this.held.add(instance);
    users.set(instance, (users.get(instance) ?? 0) + 1);
  }

  /** Whether no other launch uses it. */
  private letGo(instance: PluginInstance): boolean {
    this.held.delete(instance);
    users.set(instance, (users.get(instance) ?? 1) - 1);
    return users.get(instance) === 0;
  }
}
