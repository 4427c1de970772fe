// A generation is one load of the config: its running plugins, its snapshot and its settings. A reload makes the next.
import type { Implementation } from '@modelcontextprotocol/server';
import type { Config } from '../config/schema.js';
import type { Environment } from '../loader/instance-spec.js';
import type { Kind } from '../model/entry.js';
import { type Joined, joinExtensions, type PluginRoute } from '../model/hooks.js';
import type { Snapshot } from '../model/snapshot.js';
import { withHooks } from '../pipeline/hooked-snapshot.js';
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
  private readonly extensions: Joined;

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
    private readonly config: Config,
  ) {
    const { name, version, limits, tools, middleware, audit } = config;
    this.extensions = joinExtensions(
      supervisor.plugins.flatMap(({ instance }) => instance?.extensions ?? []),
    );
    this.routes = this.extensions.routes;
    this.info = { name, version };
    const { callMs, checkMs, depth, resultBytes } = limits;
    const { confirmDestructive, confirmByToken } = tools;
    this.settings = {
      callMs,
      checkMs,
      depth,
      resultBytes,
      middleware,
      hooks: this.extensions.hooks,
      confirmDestructive,
      confirmByToken,
      auditsArguments: audit?.arguments === true,
    };
    this.pageBytes = limits.pageBytes;
    this.snapshot = withHooks(supervisor.registry.snapshot, this.extensions, config);
  }

  /** From now on, serves what the sources publish and announces it. */
  follow(announce: (kinds: readonly Kind[]) => void): void {
    const { registry } = this.supervisor;
    registry.onChange = (kinds) => {
      this.snapshot = withHooks(registry.snapshot, this.extensions, this.config);
      announce(kinds);
    };
    registry.onChange([]);
  }
}
