// Health checks of the running plugins, and the status of each.
import type { Logger } from 'pino';
import type { PluginStatus } from '../authoring/host-control.js';
import { fitForLog } from '../diagnostics/log.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import { reasonFor } from '../registry/findings.js';
import type { PluginState } from './plugin-runner.js';
import type { Supervisor } from './supervisor.js';

const POLL_MS = 5000;
// Probes come without authentication, and must not become load on a plugin's database.
const CACHE_MS = 500;
const PROVIDERS = '(providers)';

/** What a poll is for. The poll on the timer has no asker. */
type Asker = 'status' | 'ready';
type Checked = Pick<PluginStatus, 'name' | 'required' | 'state' | 'reason'> & { plugin?: LoadedPlugin };

/** Polls each plugin's health, at intervals and for `/ready`, and logs each change. */
export class Health {
  private readonly timer: NodeJS.Timeout;
  private last = new Map<string, Checked>();
  /** By the plugin's name, so that they last through reloads. */
  private readonly errors = new Map<string, NonNullable<PluginStatus['lastError']>>();
  private latest:
    | {
        readonly supervisor: Supervisor;
        readonly asker?: Asker;
        readonly checks: Promise<Checked[]>;
        until: number;
      }
    | undefined;

  constructor(
    private readonly supervisor: () => Supervisor,
    private readonly log: Logger,
  ) {
    this.timer = setInterval(() => void this.states(), POLL_MS).unref();
  }

  states(asker?: Asker): Promise<Checked[]> {
    const supervisor = this.supervisor();
    const { latest } = this;
    const isFresh = latest?.supervisor === supervisor && performance.now() < latest.until;
    if (isFresh && (!asker || asker === latest.asker)) return latest.checks;
    const next = { supervisor, asker, checks: this.poll(supervisor, asker), until: Infinity };
    this.latest = next;
    return next.checks.finally(() => {
      next.until = performance.now() + CACHE_MS;
    });
  }

  async isReady(): Promise<boolean> {
    const checks = await this.states('ready');
    return checks.every(
      ({ plugin, state }) => ['up', 'disabled'].includes(state) || (plugin && !decidesReadiness(plugin)),
    );
  }

  /** With `isCached`, the last poll will do. */
  async statuses(isCached?: boolean): Promise<PluginStatus[]> {
    const supervisor = this.supervisor();
    const { registry } = supervisor;
    const cached = isCached && this.latest?.supervisor === supervisor ? this.latest.checks : undefined;
    const checks = await (cached ?? this.states(isCached ? undefined : 'status'));
    this.keepErrors();
    return checks.map(({ plugin, reason, ...check }) => {
      const stderr = plugin?.instance?.report.lines ?? [];
      const served = registry.snapshot.servedPlugins.find((one) => one.plugin === check.name);
      const mask = (text: string) => plugin?.instance?.secrets.unlogged.mask(text) ?? text;
      return {
        ...check,
        type: plugin?.definition?.name ?? check.name,
        isBuiltIn: plugin?.settings.isFeature === true,
        isIdle: check.state === 'up' && plugin?.instance?.published.remembered ? true : undefined,
        reason: reason && shownReason(reason, plugin),
        lastError: this.errors.get(check.name),
        stderr,
        stderrMayHavePayloads: plugin?.instance?.report.mayHavePayloads,
        tools: check.state === 'rejected' ? 0 : (served?.entries.filter(isTool).length ?? 0),
        withheld: (plugin ? registry.withheldOf(plugin) : []).map((one) => ({
          kind: one.kind,
          name: mask(one.name),
          rule: one.findings[0]?.rule ?? 'withheld',
          reason: mask(reasonFor(one)),
        })),
      };
    });
  }

  /** Takes in the errors that the plugins have reported. Call it before they are replaced. */
  keepErrors(): void {
    for (const { name, instance } of this.supervisor().plugins) {
      const reported = instance?.report.lastError;
      if (reported && reported.time >= (this.errors.get(name)?.time ?? 0)) this.errors.set(name, reported);
    }
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private async poll(supervisor: Supervisor, asker: Asker | undefined): Promise<Checked[]> {
    const { shared } = supervisor;
    const plugins = supervisor.plugins.filter(({ settings }) => !settings.isHidden);
    const [sharedReason, ...states] = await Promise.all([
      shared.services.health(),
      ...plugins.map((plugin) => {
        const isWatched = asker === 'status' || (asker === 'ready' && decidesReadiness(plugin));
        if (plugin.instance) plugin.instance.report.isWatched = isWatched;
        return supervisor.stateOf(plugin);
      }),
    ]);
    const all: Checked[] = plugins.map((plugin, index) => ({
      plugin,
      name: plugin.name,
      required: plugin.required,
      ...(states[index] as PluginState),
    }));
    if (sharedReason !== undefined)
      all.push({ name: PROVIDERS, required: true, state: 'down', reason: sharedReason });
    else if (this.last.has(PROVIDERS)) all.push({ name: PROVIDERS, required: true, state: 'up' });
    for (const check of all) this.noteChange(check, this.last.get(check.name));
    this.last = new Map(all.map((check) => [check.name, check]));
    for (const name of this.errors.keys()) if (!this.last.has(name)) this.errors.delete(name);
    return all;
  }

  private noteChange({ name, state, reason, plugin }: Checked, before: Checked | undefined): void {
    if (reason !== undefined && reason !== before?.reason && state !== 'disabled')
      this.errors.set(name, { time: Date.now(), message: shownReason(reason, plugin) });
    if (state === 'down' && before?.state !== 'down')
      this.log.warn({ plugin: name, state }, `the plugin is down: ${reason}`);
    if (state === 'up' && before?.state === 'down')
      this.log.info({ plugin: name, state }, 'the plugin is up again');
  }
}

function decidesReadiness({ required, settings, definition }: LoadedPlugin): boolean {
  return definition?.readiness === false ? settings.required === true : required;
}

const isTool = ({ kind }: { readonly kind: string }) => kind === 'tool';

/** Leaves out the plugin's output, which a reason quotes after its first line. A status has that in `stderr`. */
function shownReason(reason: string, plugin: LoadedPlugin | undefined): string {
  return fitForLog(plugin?.instance?.report.lines.length ? reason.replace(/\n.*/s, '') : reason);
}
