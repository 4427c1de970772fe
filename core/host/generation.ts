// A generation is one load of the config: its running plugins, its snapshot and its settings. A reload makes the next.
import type { Implementation } from '@modelcontextprotocol/server';
import type { Config } from '../config/schema.js';
import type { Environment } from '../loader/instance.js';
import type { Entry, Kind } from '../model/entry.js';
import { HOOK_NAMES, type Hooks, type PluginRoute } from '../model/hooks.js';
import type { Snapshot } from '../model/snapshot.js';
import { HookedSnapshot } from '../pipeline/hooked-snapshot.js';
import type { CallSettings } from '../pipeline/host.js';
import type { Generation } from '../protocol/runtime.js';
import { WorkCounter } from '../time/deadline.js';
import { Supervisor } from './supervisor.js';

/** One load of the config, with its plugins running. */
export class RunningGeneration implements Generation {
  readonly info: Implementation;
  readonly settings: CallSettings;
  readonly pageBytes: number;
  readonly calls = new WorkCounter();
  readonly routes: readonly PluginRoute[];
  snapshot: Snapshot;
  private readonly metaTools: readonly Entry[];

  static async load(
    config: Config,
    environment: Environment,
    earlier?: RunningGeneration,
  ): Promise<RunningGeneration> {
    return new RunningGeneration(
      await Supervisor.start(config, environment, 'serve', earlier?.supervisor),
      config,
    );
  }

  private constructor(
    readonly supervisor: Supervisor,
    { name, version, limits, tools, middleware, audit }: Config,
  ) {
    const extensions = supervisor.plugins.flatMap(({ instance }) => instance?.extensions ?? []);
    const all = extensions.flatMap((plugin) => plugin.hooks);
    const hooks = Object.fromEntries(
      HOOK_NAMES.map((kind) => [kind, all.filter((hook) => hook.name === kind)]),
    );
    this.routes = extensions.flatMap((plugin) => plugin.routes);
    this.metaTools = extensions.flatMap((plugin) => plugin.metaTools);
    this.info = { name, version };
    const { callMs, checkMs, depth, resultBytes } = limits;
    const { confirmDestructive, confirmByToken } = tools;
    this.settings = {
      callMs,
      checkMs,
      depth,
      resultBytes,
      middleware,
      hooks: hooks as Record<string, unknown> as Hooks,
      confirmDestructive,
      confirmByToken,
      auditsArguments: audit?.arguments === true,
    };
    this.pageBytes = limits.pageBytes;
    this.snapshot = this.withHooks(supervisor.registry.snapshot);
  }

  /** From now on, serves what the sources publish and announces it. */
  follow(announce: (kinds: readonly Kind[]) => void): void {
    const { registry } = this.supervisor;
    registry.onChange = (kinds) => {
      this.snapshot = this.withHooks(registry.snapshot);
      announce(kinds);
    };
    registry.onChange([]);
  }

  private withHooks(snapshot: Snapshot): Snapshot {
    const { hooks, depth } = this.settings;
    const isPlain = hooks.listTools.length + hooks.redirect.length + this.metaTools.length === 0;
    return isPlain ? snapshot : new HookedSnapshot(snapshot, hooks, this.metaTools, depth);
  }
}
