// Runs one plugin: starts it, tries again if that fails, and stops it while it is disabled.
import { setTimeout as pause } from 'node:timers/promises';
import type { Logger } from 'pino';
import { badPlugin, badSetup, StartupError } from '../diagnostics/startup-error.js';
import type { PluginInstance } from '../loader/instance.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import type { Registry } from '../registry/index.js';
import { within } from '../time/deadline.js';
import { reasonsToReject, rejection } from './admission.js';

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

export type PluginState =
  | { readonly state: 'starting' | 'up' }
  /** `rejected` is final. A plugin that is `down` may still come up. One that a hook withholds is `disabled`. */
  | { readonly state: 'down' | 'rejected' | 'disabled'; readonly reason: string };

/** What the runners of one config share. */
export interface RunContext {
  readonly registry: Registry;
  readonly log: Logger;
  /** Otherwise only sources and what they inject are started, and nothing is tried again. */
  readonly isServing: boolean;
  readonly isReload: boolean;
  /** A `limits.loadMs` that the config sets leaves no time for a start that outlasts `init()`. */
  readonly setsLoadMs: boolean | undefined;
  /** The instances that were required before this reload. One that it keeps has started already, whatever its health. */
  readonly requiredBefore: ReadonlySet<PluginInstance | undefined>;
  readonly callMs: number;
  readonly disposeMs: number;
  readonly stopping: AbortSignal;
  runnerOf(plugin: LoadedPlugin): PluginRunner;
}

/** A reference count for each instance. During a reload, the old and the new plugins may share one. */
const references = new WeakMap<PluginInstance, number>();

export class PluginRunner {
  /** Missing until it is started, disabled or rejected. */
  status: PluginState | undefined;
  /** Rejects if the failure must stop the host's start. */
  firstTry: Promise<void> | undefined;
  private retries: Promise<void> | undefined;
  /** Aborts when the plugin is disabled. Each start has its own. */
  private run = new AbortController();
  private isRetained = false;

  constructor(
    readonly plugin: LoadedPlugin,
    private readonly context: RunContext,
  ) {}

  /** The rest of a start that outlasts `init()`. */
  get slowStart(): Promise<void> | undefined {
    return this.context.setsLoadMs ? undefined : this.plugin.instance?.report.pendingStart;
  }

  start(): void {
    this.status = { state: 'starting' };
    if (!this.isRetained) references.set(this.instance, (references.get(this.instance) ?? 0) + 1);
    this.isRetained = true;
    this.run = new AbortController();
    this.firstTry = this.tryFirst(AbortSignal.any([this.context.stopping, this.run.signal]));
    // A failure is either awaited by the supervisor or already logged.
    this.firstTry.catch(() => {});
  }

  /** Unlists the plugin at once, and stops it when its calls have ended, unless it has been started again by then. */
  async disable(reason: string): Promise<void> {
    const { run, context } = this;
    run.abort();
    this.status = { state: 'disabled', reason };
    context.registry.leave(this.plugin);
    if (this.isRetained) await within(context.callMs, this.instance.calls.idle(), () => {});
    if (run === this.run && this.release()) await this.instance.stop(context.disposeMs);
  }

  reject(reasons: readonly string[] = reasonsToReject(this.plugin, this.context.registry)): void {
    this.status = { state: 'rejected', reason: reasons.join(' ') };
    this.context.log.error(rejection(this.plugin, reasons));
  }

  /** Gives up the instance, and says whether it must now be stopped. */
  release(): boolean {
    if (!this.isRetained) return false;
    this.isRetained = false;
    references.set(this.instance, (references.get(this.instance) ?? 1) - 1);
    return references.get(this.instance) === 0;
  }

  private get instance(): PluginInstance {
    return this.plugin.instance as PluginInstance;
  }

  private get dependencies(): PluginRunner[] {
    return this.plugin.dependencies.map(this.context.runnerOf);
  }

  private async tryFirst(signal: AbortSignal): Promise<void> {
    const { plugin } = this;
    const { registry, log, isServing } = this.context;
    await Promise.allSettled(this.dependencies.map(({ firstTry }) => firstTry));
    try {
      await this.tryOnce(signal);
    } catch (error) {
      const { message, cause } = error as Error;
      if (signal.aborted) return;
      this.status = { state: 'down', reason: message };
      if (cause instanceof StartupError && cause.code === 'config') {
        if (registry.isOpen) this.reject([cause.message]);
        throw badSetup(cause.id, rejection(plugin, [cause.message]));
      }
      if (!isServing) return;
      if (plugin.required && !registry.isOpen)
        throw badPlugin('plugin-start-failed', rejection(plugin, [message]));
      log.error(
        { plugin: plugin.name },
        `${rejection(plugin, [message])}\n  It ${plugin.required ? '' : 'is not required, and '}will be tried again.`,
      );
      this.retries = this.retry(signal);
    }
  }

  private async retry(signal: AbortSignal): Promise<void> {
    const { plugin } = this;
    const { registry, log } = this.context;
    // Wait for its dependencies first. Backing off while they are down would delay it long after they are up.
    await Promise.all(this.dependencies.map((runner) => runner.retries));
    for (let ms = FIRST_RETRY_MS; !signal.aborted; ms = Math.min(2 * ms, LONGEST_RETRY_MS)) {
      try {
        await pause(ms, undefined, { signal, ref: false });
        if (!registry.reserve(plugin)) return this.reject();
        await this.tryOnce(signal);
        const version = plugin.definition?.version;
        return log.info({ plugin: plugin.name, version }, 'the plugin has started, and is served');
      } catch (error) {
        if (signal.aborted) return;
        this.status = { state: 'down', reason: (error as Error).message };
        log.debug({ plugin: plugin.name }, (error as Error).message);
      }
    }
  }

  private async tryOnce(signal: AbortSignal): Promise<void> {
    const { plugin, instance } = this;
    const { registry, isServing, isReload, requiredBefore } = this.context;
    signal.throwIfAborted();
    const missing = this.dependencies.find(({ status }) => status?.state !== 'up');
    if (missing) throw new Error(`It depends on "${missing.plugin.name}", which is not running.`);
    await instance.start(isServing ? 'all' : 'sources');
    // A reload does not wait, as it would hold up the next reload and the host's stop.
    if (!isServing || (plugin.required && !isReload)) await this.slowStart;
    // A source can start while its upstream is down, so a required one must also be healthy.
    if (isServing && plugin.required && plugin.definition?.sources && !requiredBefore.has(instance)) {
      const reason = await instance.health();
      if (reason !== undefined) throw new Error(reason);
    }
    signal.throwIfAborted();
    this.status = { state: 'up' };
    registry.join(plugin);
  }
}
