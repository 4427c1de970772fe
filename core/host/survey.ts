// Loads a config without serving it, for the commands `check`, `list` and `lock`.

import type { Logger } from 'pino';
import type { StartMode } from '../authoring/host-services.js';
import type { Config } from '../config/schema.js';
import type { Environment } from '../loader/instance-spec.js';
import type { Caller } from '../model/caller.js';
import { type Entry, KINDS, type Listing } from '../model/entry.js';
import { type Joined, joinExtensions } from '../model/hooks.js';
import { Failure } from '../model/outcome.js';
import type { Profile } from '../model/profile.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Withheld } from '../registry/findings.js';
import type { Finding } from '../rules/index.js';
import { Stores } from '../store/index.js';
import { runCheckHooks } from './check-hooks.js';
import { Control } from './control.js';
import { offlineInventory } from './inventory/index.js';
import { type PinnedPlugin, pinnedPlugin } from './inventory/pins.js';
import { OnDemand } from './on-demand.js';
import { EndpointSnapshots, type Endpoints, endpointsOf, requireProfile } from './profiles.js';
import { hostServices } from './services.js';
import { HostSite } from './site.js';
import { type Purpose, Supervisor } from './supervisor.js';

export interface SurveyedPlugin extends PinnedPlugin {
  /** Every entry that the rules checked and did not withhold, whether or not it is served. */
  readonly judged: readonly Entry[];
  readonly withheld: readonly Withheld[];
}

/** What `list` asks for. */
interface ListOptions {
  readonly caller: Caller | undefined;
  readonly startMode?: StartMode;
  /** Only the entry or the plugin of this name is wanted, so other servers need not start. */
  readonly only?: string;
}

export interface Survey {
  readonly plugins: readonly SurveyedPlugin[];
  readonly snapshot: Snapshot;
  readonly endpoints: Endpoints;
  readonly findings: readonly Finding[];
  /** What `tools/list` would give the client, if one was given. */
  readonly clientTools?: readonly Listing[];
}

/**
 * What `serve` would offer. It starts the sources and what they inject, and stops them again. A rejected
 * plugin stops it as it would stop `serve`, except for `check`, which reports it. For a `client`, it also
 * starts and runs the `withhold` and `listTools` hooks, and gives that client's snapshot, in `config.profile` if that is set.
 */
export async function survey(
  config: Config,
  log: Logger,
  purpose: Exclude<Purpose, 'serve'>,
  client?: ListOptions,
): Promise<Survey> {
  const stores = new Stores(config, log);
  const isOnDemand = client !== undefined && (client.only ?? config.profile) !== undefined;
  const environment = {
    ...offlineEnvironment(config, log, stores),
    startMode: client?.startMode,
    isOnDemand,
  };
  const supervisor = await Supervisor.start(config, environment, purpose);
  const { registry, plugins: loaded } = supervisor;
  try {
    const ofHooks = purpose === 'check' ? await runCheckHooks(supervisor) : [];
    const extensions = await listExtensions(supervisor, client !== undefined, log);
    if (client) registry.withholdBy(extensions.hooks.withhold);
    const endpoints = endpointsOf(extensions, config);
    requireProfile(endpoints.keys(), config);
    if (client) await startShown(supervisor, endpoints.get(config.profile)?.mayInclude, client.only);
    const plugins = await Promise.all(
      loaded
        .filter(({ settings }) => !settings.isHidden)
        .map(async (plugin) => ({
          ...(await pinnedPlugin(supervisor, plugin)),
          judged: registry.checkedOf(plugin),
          withheld: registry.withheldOf(plugin),
        })),
    );
    const { findings, snapshot: whole } = registry;
    const viewer = client && { caller: client.caller, profile: config.profile };
    const snapshot = viewer ? new EndpointSnapshots(whole, endpoints, config).snapshotFor(viewer) : whole;
    const clientTools = client && snapshot.list('tools', client.caller);
    return { plugins, findings: [...findings, ...ofHooks], snapshot, endpoints, clientTools };
  } finally {
    await supervisor.stop();
    await stores.close();
  }
}

/** Starts what `list` shows, and has a remembered listing refreshed if it hides something. */
async function startShown(
  supervisor: Supervisor,
  mayInclude: Profile['mayInclude'],
  only?: string,
): Promise<void> {
  const { registry } = supervisor;
  const onDemand = new OnDemand(supervisor, mayInclude);
  const plugins = supervisor.plugins.filter(({ name }) => only === undefined || name === only);
  if (only !== undefined && plugins.length === 0)
    return onDemand.startOwner(only, () => {
      const [entry] = KINDS.flatMap((kind) => registry.snapshot.get(kind, only) ?? []);
      return entry ? { entry, args: {} } : new Failure('not_found', only);
    });
  await onDemand.startAll(plugins);
  await Promise.all(
    plugins.map(
      (one) => one.instance?.published.remembered && registry.whatHides(one) && onDemand.refresh(one),
    ),
  );
}

/** For plugins in a process that serves nobody. */
export function offlineEnvironment(config: Config, log: Logger, stores: Stores): Environment {
  const site = new HostSite(config);
  const control = new Control(config, site);
  control.attach(undefined);
  const environment: Environment = {
    log,
    isSurvey: true,
    transport: config.transport,
    hostServices: [
      ...hostServices({ publish() {} }, site, control),
      offlineInventory(config, () => environment),
    ],
    pluginServices: stores.providersFor,
  };
  return environment;
}

/** A plugin whose `listTools` hooks cannot start here, as without its database, is passed over with a warning. */
async function listExtensions({ livePlugins }: Supervisor, hasClient: boolean, log: Logger): Promise<Joined> {
  const extensions = [];
  for (const { name, instance } of livePlugins) {
    if (!instance) continue;
    await instance.startHooks('profiles');
    await instance.startHooks('activeIn');
    if (hasClient) await instance.startHooks('withhold');
    try {
      if (hasClient) await instance.startHooks('listTools');
      extensions.push(instance.extensions);
    } catch (error) {
      log.warn(
        { plugin: name },
        `its listTools hooks are left out of the count: ${(error as Error).message}`,
      );
      const hooks = instance.extensions.hooks.filter(({ name }) => name !== 'listTools');
      extensions.push({ ...instance.extensions, hooks });
    }
  }
  return joinExtensions(extensions);
}
