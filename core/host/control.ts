// Implements the `HostControl` service.

import type { HostControl, HostStatus, ReloadResult, ServedTool } from '../authoring/host-control.js';
import type { Site } from '../authoring/host-services.js';
import type { Config } from '../config/schema.js';
import { VERSION } from '../config/version.js';
import { perObject } from '../model/memoize.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Health } from './health.js';

/** What `Control` needs of the engine. */
interface Running {
  readonly health: Health;
  readonly current: { readonly unnarrowed: Snapshot };
}

const toolsIn = perObject(({ servedPlugins }: Snapshot): ServedTool[] =>
  servedPlugins.flatMap(({ plugin, entries }) =>
    entries.flatMap(({ kind, listing }) => (kind === 'tool' ? { tool: listing.name, plugin } : [])),
  ),
);

export class Control implements HostControl {
  readonly configFile: string | undefined;
  /** Set by the command that can read the config again. */
  reloader: { reload(): Promise<ReloadResult> } | undefined;
  lastReload: ReloadResult | undefined;
  failedReloads = 0;
  /** Replaced by a host that has transports. */
  serveRoutes: HostControl['serveRoutes'] = () => Promise.reject(new Error('No host is serving.'));
  /** Called once the plugins have started. A process that serves nobody passes `undefined`. */
  attach!: (running: Running | undefined) => void;
  markServing!: () => void;
  readonly serving: HostControl['serving'] = new Promise((resolve) => {
    this.markServing = resolve;
  });
  readonly running: Promise<Running | undefined> = new Promise<Running | undefined>((resolve) => {
    this.attach = resolve;
  });
  private readonly startedAt = Date.now();

  constructor(
    private readonly config: Pick<Config, 'name' | 'transport' | 'file'>,
    private readonly site: Site,
  ) {
    this.configFile = config.file;
  }

  async status(options?: { readonly cached?: boolean }): Promise<HostStatus> {
    const sources = (await (await this.running)?.health.statuses(options?.cached)) ?? [];
    const { configFile, startedAt, lastReload } = this;
    const { name, transport } = this.config;
    const url = transport === 'http' ? this.site.endpointUrl : undefined;
    return { name, version: VERSION, transport, url, configFile, startedAt, sources, lastReload };
  }

  async servedTools(): Promise<readonly ServedTool[]> {
    const snapshot = (await this.running)?.current.unnarrowed;
    return snapshot ? toolsIn(snapshot) : [];
  }

  async reload(): Promise<ReloadResult> {
    if (this.reloader) return this.reloader.reload();
    const error = 'There is nothing to reload: only a running `flowforge-mcp serve` reads its config again.';
    return { time: Date.now(), ok: false, error, needsRestart: [] };
  }

  noteReload(result: Omit<ReloadResult, 'time'>): ReloadResult {
    if (!result.ok) this.failedReloads++;
    this.lastReload = { time: Date.now(), ...result };
    return this.lastReload;
  }
}
