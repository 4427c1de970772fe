// A generation is one load of the config: its running plugins, its snapshot and its settings. A reload makes the next.

import type { Implementation } from '@modelcontextprotocol/server';
import type { AuditSettings } from '../audit/index.js';
import { auditSettings } from '../audit/settings.js';
import { startOfNames } from '../config/names.js';
import type { Config } from '../config/schema.js';
import type { Environment } from '../loader/instance-spec.js';
import { extensionsOf, type LoadedPlugin, mayPublish, namingFor } from '../loader/loaded-plugin.js';
import type { Kind } from '../model/entry.js';
import type { Joined, PluginRoute } from '../model/hooks.js';
import { perObject } from '../model/memoize.js';
import type { Snapshot, Snapshots, Viewer } from '../model/snapshot.js';
import type { CallSettings, PendingStart } from '../pipeline/host.js';
import type { Generation } from '../protocol/runtime.js';
import { WorkCounter } from '../time/deadline.js';
import { EndpointSnapshots, type Endpoints, endpointsOf, mayEnter, requireProfile } from './profiles.js';
import { recheckHidden } from './remembered.js';
import { Supervisor } from './supervisor.js';

/** One load of the config, with its plugins running. */
export class RunningGeneration implements Generation {
  readonly info: Implementation;
  readonly settings: CallSettings;
  readonly pageBytes: number;
  readonly routes: readonly PluginRoute[];
  readonly profiles: Endpoints;
  /** Replaced whenever a source publishes. */
  snapshots: Snapshots;
  readonly endpoints: Endpoints;
  private readonly settingsByProfile: ReadonlyMap<string | undefined, CallSettings>;

  static async load(
    config: Config,
    environment: Environment,
    earlier?: RunningGeneration,
  ): Promise<RunningGeneration> {
    const supervisor = await Supervisor.start(config, environment, 'serve', earlier?.supervisor);
    try {
      const extensions = extensionsOf(supervisor.plugins);
      const calls = new WorkCounter();
      const audit = {
        ...(await auditSettings(config, extensions, calls)),
        whyWithheld: whyWithheld(supervisor),
      };
      const generation = new RunningGeneration(supervisor, config, extensions, calls, audit);
      // A reload may remove the one profile that is served. Refusing it would leave that profile open.
      if (!earlier) requireProfile(generation.endpoints.keys(), config);
      return generation;
    } catch (error) {
      await supervisor.stop();
      throw error;
    }
  }

  private constructor(
    readonly supervisor: Supervisor,
    readonly config: Config,
    extensions: Joined,
    readonly calls: WorkCounter,
    readonly audit: AuditSettings,
  ) {
    const { name, version, limits, tools, middleware } = config;
    this.routes = extensions.routes;
    this.info = { name, version };
    const { callMs, checkMs, depth, resultBytes } = limits;
    const { confirmDestructive, confirmByToken } = tools;
    this.settings = {
      callMs,
      checkMs,
      depth,
      resultBytes,
      middleware,
      hooks: extensions.hooks,
      confirmDestructive,
      confirmByToken,
      holdsOptionalTasks: !config.keepsTasksApart,
    };
    this.pageBytes = limits.pageBytes;
    this.endpoints = endpointsOf(extensions, config);
    this.profiles = new Map([...this.endpoints].filter(([name]) => name !== undefined));
    this.settingsByProfile = new Map(
      [...this.endpoints].map(([name, one]) => [name, { ...this.settings, hooks: one.extensions.hooks }]),
    );
    this.snapshots = new EndpointSnapshots(supervisor.registry.snapshot, this.endpoints, config);
  }

  get unnarrowed(): Snapshot {
    return this.snapshots.unnarrowed;
  }

  get scopes(): readonly string[] {
    return [this.unnarrowed, ...this.profiles.values()].flatMap(({ scopes }) => scopes);
  }

  mayEnter(viewer: Viewer): boolean {
    return mayEnter(this.endpoints, viewer);
  }

  snapshotFor(viewer: Viewer): Snapshot {
    return this.snapshots.snapshotFor(viewer);
  }

  settingsFor({ profile }: Viewer): CallSettings {
    return this.settingsByProfile.get(profile) ?? this.settings;
  }

  startsFor(viewer: Viewer, name?: string): PendingStart[] {
    const { supervisor } = this;
    const { includes, inactive } = this.endpoints.get(viewer.profile) ?? {};
    const isInProfile = (plugin: string, start: string) => {
      const listing = { name: start, inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } };
      const standsInFor = name === undefined ? start : undefined;
      return includes?.({ kind: 'tool', listing, plugin, standsInFor }) !== false;
    };
    const isOffered = (plugin: LoadedPlugin) => {
      const naming = namingFor(plugin);
      const names = name === undefined ? [startOfNames(naming), ...naming.renames.values()] : [name];
      return (
        names.some((one) => mayPublish(plugin, one) && isInProfile(plugin.name, one)) &&
        !inactive?.has(plugin.name) &&
        this.mayEnter(viewer) &&
        this.unnarrowed.allows(viewer.caller, { scopes: plugin.settings.scopes })
      );
    };
    return supervisor.plugins
      .filter((plugin) => supervisor.isStarting(plugin) && isOffered(plugin))
      .map((plugin) => ({
        plugin: plugin.name,
        hasPrefix: !mayPublish(plugin, ''),
        done: supervisor.awaitStart(plugin).catch(() => {}),
      }));
  }

  askWithholdHooks(): void {
    this.supervisor.askWithholdHooks();
    this.supervisor.registry.withholdBy(this.settings.hooks.withhold);
  }

  /** From now on, serves what the sources publish and announces it. For `rechecks`, see `recheckHidden`. */
  follow(announce: (kinds: readonly Kind[]) => void, rechecks: boolean): void {
    const { registry } = this.supervisor;
    this.askWithholdHooks();
    const recheck = recheckHidden(this.supervisor.plugins, registry);
    registry.onChange = (kinds) => {
      if (rechecks) recheck();
      this.snapshots = new EndpointSnapshots(registry.snapshot, this.endpoints, this.config);
      announce(kinds);
    };
    registry.onChange([]);
  }
}

/** Gives the reason for which a tool is withheld. The tools are indexed once for each snapshot, since anyone can ask for names at any rate. */
function whyWithheld({ plugins, registry }: Supervisor): (name: string) => string | undefined {
  const rulesIn = perObject(
    (_: Snapshot) =>
      new Map(
        plugins
          .flatMap((plugin) => registry.withheldOf(plugin))
          .filter(({ kind }) => kind === 'tool')
          .map(({ name, findings }) => [name, findings[0]?.rule]),
      ),
  );
  return (name) => {
    const rule = rulesIn(registry.snapshot).get(name);
    return rule && `A tool of this name is withheld, under the rule "${rule}".`;
  };
}
