// A generation is one load of the config: its running plugins, its snapshot and its settings. A reload makes the next.
import { isDeepStrictEqual } from 'node:util';
import type { Implementation } from '@modelcontextprotocol/server';
import type { Config } from '../config/schema.js';
import type { Environment } from '../loader/instance.js';
import type { Kind } from '../model/entry.js';
import type { Snapshot } from '../model/snapshot.js';
import type { CallSettings } from '../pipeline/run.js';
import type { Generation } from '../protocol/runtime.js';
import { Workload } from '../time/deadline.js';
import { Launch } from './launch.js';

/** The default of `limits.pageBytes`. The SDK's clients refuse a line over 10 MiB on stdio. */
const PAGE_BYTES = 8 * 1024 * 1024;

const toolsOf = (snapshot: Snapshot) => snapshot.list('tools', undefined);

/** One load of the config, with its plugins running. */
export class RunningGeneration implements Generation {
  readonly info: Implementation;
  readonly settings: CallSettings;
  readonly pageBytes: number;
  readonly calls = new Workload();
  snapshot: Snapshot;

  static async load(
    config: Config,
    environment: Environment,
    earlier?: RunningGeneration,
  ): Promise<RunningGeneration> {
    const behindSearch = config.search
      ? (await import('../search/index.js')).withSearch(config.search, config.limits, environment.log)
      : undefined;
    const launch = await Launch.start(config, environment, 'serve', earlier?.launch);
    return new RunningGeneration(launch, config, behindSearch);
  }

  private constructor(
    readonly launch: Launch,
    { name, version, limits, tools, middleware, audit }: Config,
    /** With search: makes the registry's snapshot into the one that requests see. */
    private readonly behindSearch: ((snapshot: Snapshot) => Snapshot) | undefined,
  ) {
    this.info = { name, version };
    const { callMs, checkMs, depth, resultBytes } = limits;
    const { confirmDestructive, confirmByToken } = tools;
    this.settings = {
      callMs,
      checkMs,
      depth,
      resultBytes,
      middleware,
      confirmDestructive,
      confirmByToken,
      auditsArguments: audit?.arguments === true,
    };
    this.pageBytes = limits.pageBytes ?? PAGE_BYTES;
    this.snapshot = behindSearch?.(launch.registry.snapshot) ?? launch.registry.snapshot;
  }

  /** From now on, serves what the sources publish and announces it. */
  follow(announce: (kinds: readonly Kind[]) => void): void {
    const { registry } = this.launch;
    registry.onChange = (kinds) => {
      const earlier = this.snapshot;
      this.snapshot = this.behindSearch?.(registry.snapshot) ?? registry.snapshot;
      // Behind search, most tools come and go without changing what clients list.
      const isUnseen = this.behindSearch && isDeepStrictEqual(toolsOf(earlier), toolsOf(this.snapshot));
      announce(isUnseen ? kinds.filter((kind) => kind !== 'tool') : kinds);
    };
    registry.onChange([]);
  }
}
