import { randomBytes } from 'node:crypto';
import { createRequestStateCodec, type ServerEventBus } from '@modelcontextprotocol/server';
import type { Logger } from 'pino';
import { Notifier } from '../authoring/host-services.js';
import type { Provider } from '../authoring/plugin.js';
import { Audit } from '../call/audit.js';
import { type Cluster, joinCluster } from '../cluster/index.js';
import type { Config } from '../config/schema.js';
import { badPlugin } from '../diagnostics/startup-error.js';
import {
  type Assembly,
  assemble,
  describePlugin,
  type Environment,
  type LoadedPlugin,
} from '../loader/assemble.js';
import { type Launch, launch } from '../loader/launch.js';
import { ANSWER_SECONDS, type Generation, type RequestState, type Runtime } from '../protocol/runtime.js';
import { Workload, within } from '../time/deadline.js';

type Running = Generation & Launch & { readonly assembly: Assembly };

/** Running plugins, with no transport. */
export class Engine implements Runtime {
  readonly audit: Audit;
  readonly bus: ServerEventBus;
  readonly states: Runtime['states'];
  readonly log: Logger;
  private readonly retiring = new Set<Promise<void>>();

  static async start(config: Config, log: Logger, overrides?: readonly Provider[]): Promise<Engine> {
    const { name, cluster: shared, limits } = config;
    const cluster = await joinCluster({
      name,
      log,
      redisUrl: shared.redisUrl,
      callsPerMinute: limits.callsPerMinute,
    });
    const environment = { log, overrides, notifier: notifierOn(cluster.bus) };
    try {
      return new Engine(await load(config, environment), config, cluster, environment);
    } catch (error) {
      await cluster.close();
      throw error;
    }
  }

  private constructor(
    public current: Running,
    config: Config,
    readonly cluster: Cluster,
    private readonly environment: Environment,
  ) {
    this.log = environment.log;
    this.audit = new Audit(this.log);
    this.bus = cluster.bus;
    this.states = createRequestStateCodec<RequestState>({
      key: config.cluster.secret ?? randomBytes(32),
      ttlSeconds: ANSWER_SECONDS,
    });
  }

  /** Swaps in new plugins. If they fail, it throws and the old ones keep serving. */
  async reload(config: Config): Promise<void> {
    const old = this.current;
    const next = await load(config, this.environment);
    const lost = brokenSince(old, next);
    if (lost.length > 0) {
      await next.stop();
      throw badPlugin(
        'plugin-rejected',
        lost.map((plugin) => `${describePlugin(plugin)} was rejected, as logged above.`).join(' '),
      );
    }
    this.current = next;
    for (const list of ['tools', 'prompts', 'resources'] as const)
      this.bus.publish({ kind: `${list}_list_changed` });
    const retired: Promise<void> = old.calls
      .idle()
      .then(old.stop)
      .finally(() => this.retiring.delete(retired));
    this.retiring.add(retired);
  }

  /** Call it once the transports are closed, which ends every call. */
  async stop(): Promise<void> {
    await within(1000, this.current.calls.idle(), () => {});
    await Promise.all([...this.retiring, this.current.stop()]);
    await this.cluster.close();
  }
}

/** The plugins that were served, and that `onInvalidPlugin: 'skip'` would now leave out. */
function brokenSince(old: Running, next: Running): LoadedPlugin[] {
  const serves = ({ plugins }: Running, { source }: LoadedPlugin) =>
    plugins.some((one) => one.source === source);
  return next.assembly.plugins.filter((plugin) => serves(old, plugin) && !serves(next, plugin));
}

export function notifierOn(bus: Pick<ServerEventBus, 'publish'>): Provider {
  const notifier: Notifier = {
    resourceUpdated: (uri) => bus.publish({ kind: 'resource_updated', uri }),
    listChanged: (list) => bus.publish({ kind: `${list}_list_changed` }),
  };
  return { token: Notifier, useValue: notifier };
}

async function load(config: Config, environment: Environment): Promise<Running> {
  const assembly = await assemble(config, environment);
  const { name, version, limits, tools } = config;
  return {
    ...(await launch(assembly, config, environment.log)),
    assembly,
    info: { name, version },
    settings: { ...limits, confirmDestructive: tools.confirmDestructive },
    calls: new Workload(),
  };
}
