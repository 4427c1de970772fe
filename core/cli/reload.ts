// Reloads the config of a running host, on SIGHUP, for --watch, or for a plugin.
import { isDeepStrictEqual } from 'node:util';
import type { ReloadResult } from '../authoring/host-control.js';
import { isCode } from '../config/file.js';
import { readAuth } from '../config/read.js';
import type { Config } from '../config/schema.js';
import { storeOwner } from '../config/store.js';
import { describeThrown } from '../diagnostics/location.js';
import { StartupError } from '../diagnostics/startup-error.js';
import type { RunningHost } from '../host/index.js';
import { beginGeneration } from '../loader/import.js';
import { upgradedPackages } from '../loader/packages.js';

// Any other limit needs a restart, since the transports and the rate limiter read it only once.
const RELOADED_LIMITS = new Set([
  'callMs',
  'checkMs',
  'resultBytes',
  'pageBytes',
  'listBytes',
  'downloadBytes',
  'loadMs',
  'joinMs',
]);

/** Runs one reload at a time. A bad config leaves the last good one serving. */
export class Reloader {
  /** The last config that could be read, whether or not its plugins loaded. */
  latest: Config;
  private isRunning = false;
  private reloading: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly host: RunningHost,
    private readonly first: Config,
    private readonly reread: () => Promise<Config>,
  ) {
    this.latest = first;
  }

  get isBroken(): boolean {
    return this.host.engine.control.lastReload?.ok === false;
  }

  reload(): Promise<ReloadResult> {
    const revoking = this.isRunning && this.revokeEarly();
    const result = Promise.all([this.reloading, revoking]).then(async () => {
      this.isRunning = true;
      const outcome = await this.reloadNow();
      this.isRunning = false;
      return this.host.engine.control.noteReload(outcome);
    });
    this.reloading = result;
    return result;
  }

  idle(): Promise<unknown> {
    return this.reloading;
  }

  /**
   * Revokes removed API keys without waiting for the running reload, which a slow plugin may hold up. A config that is
   * code is skipped, as it cannot be imported again until that reload has ended.
   */
  private async revokeEarly(): Promise<void> {
    const { file } = this.latest;
    if (!file || isCode(file)) return;
    // The reload that follows reports any failure.
    await this.host.revokeKeys(await readAuth(file, this.host.engine.auth)).catch(() => {});
  }

  /** If the config is bad, its `auth` is still applied, so that a revoked key stops working. */
  private async read(): Promise<Config> {
    try {
      return await this.reread();
    } catch (error) {
      const { file } = this.latest;
      if (file) await this.host.reloadAuth(await readAuth(file, this.host.engine.auth));
      throw error;
    }
  }

  private async reloadNow(): Promise<Omit<ReloadResult, 'time'>> {
    const { engine } = this.host;
    beginGeneration();
    try {
      this.latest = await this.read();
      await this.host.reload(this.latest);
      const changed = needingRestart(this.first, this.latest);
      if (changed.length > 0) engine.log.warn(`a change to ${changed.join(', ')} needs a restart`);
      const upgraded = upgradedPackages();
      if (upgraded.length === 0) engine.log.info({ tools: engine.toolCount }, 'reloaded');
      else
        engine.log.warn(
          `the config is in force, but the upgrade of ${upgraded.join(', ')} needs a restart: the old code keeps serving`,
        );
      return { ok: true, needsRestart: [...changed, ...upgraded] };
    } catch (error) {
      // Log rotation sends SIGHUP too, and must work even if the config is bad.
      await engine.reopenAudit().catch((err) => engine.log.error({ err }, 'the audit file was not reopened'));
      const cause = error instanceof StartupError ? error.message : describeThrown(error);
      engine.log.error(`not reloaded, so the last good version keeps serving. ${cause}`);
      const authChanged = this.host.hasAuthChanged() || undefined;
      return { ok: false, error: engine.mask(cause), authChanged, needsRestart: [] };
    }
  }
}

function needingRestart(first: Config, latest: Config): string[] {
  const fixedParts = ({
    transport,
    http,
    cluster,
    tasks,
    store,
    storeKey,
    log,
    limits,
    file,
    folder,
  }: Config): Record<string, unknown> => ({
    transport,
    // The certificate can change, but not whether there is one.
    http: { ...http, tls: http.tls !== undefined },
    cluster,
    tasks,
    // The default store goes by the config's path.
    store: store ?? storeOwner({ file, folder }),
    storeKey,
    log,
    ...Object.fromEntries(
      Object.entries(limits).flatMap(([key, value]) =>
        RELOADED_LIMITS.has(key) ? [] : [[`limits.${key}`, value]],
      ),
    ),
  });
  const [before, after] = [fixedParts(first), fixedParts(latest)];
  return Object.keys({ ...before, ...after }).filter((key) => !isDeepStrictEqual(before[key], after[key]));
}
