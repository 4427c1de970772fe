// Works out which of each plugin's accepted entries are served, and makes a snapshot of them.
import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import { keyOf } from '../model/entry.js';
import type { ServedPlugin } from '../model/snapshot.js';
import type { Finding } from '../rules/index.js';
import { applyFilters, type Filtered, type Filters } from './filters.js';
import type { Withheld } from './findings.js';
import { FindingsLog } from './findings-log.js';
import type { Registration } from './registration.js';
import { isError, isPublished } from './rule-check.js';
import { RegistrySnapshot } from './snapshot.js';
import { UriClaims } from './uri-claims.js';
import { WithholdHooks } from './withhold-hooks.js';

export class ServedEntries {
  readonly hooks: WithholdHooks = new WithholdHooks();
  /** What each plugin serves. It is made again only when one of its `inputs` is another object. */
  private readonly served = new Map<LoadedPlugin, Filtered & { readonly inputs: readonly unknown[] }>();
  private readonly uriClaims = new Map<LoadedPlugin, UriClaims>();
  private readonly findingsLog: FindingsLog;

  constructor(
    private readonly filters: Omit<Filters, 'priorClaims' | 'byHooks'> & { readonly config: Config },
    log: Logger,
  ) {
    this.findingsLog = new FindingsLog(log);
  }

  has(plugin: LoadedPlugin): boolean {
    return this.served.has(plugin);
  }

  forget(plugin: LoadedPlugin): void {
    this.served.delete(plugin);
  }

  findingsOf(plugin: LoadedPlugin): readonly Finding[] {
    return this.served.get(plugin)?.findings ?? [];
  }

  /** The accepted entries that a filter or a `withhold` hook keeps back, each once. */
  withheldOf(registration: Registration): Withheld[] {
    const served = this.served.get(registration.plugin);
    if (!served) return [];
    const filtered = new Set(served.withheld.map(({ entry }) => entry));
    const byHooks = this.hooks
      .withheldOf(registration)
      .filter(({ entry }) => !filtered.has(entry) && (entry.isMeta || this.filters.isSelected(entry)));
    return [...served.withheld, ...byHooks];
  }

  /** A plugin keeps its URIs even while it is rejected or down, or they are withheld. */
  claimUris(plugin: LoadedPlugin, registration: Registration | undefined): void {
    const keys = (registration?.items ?? [])
      .flatMap(({ kind, entry }) => (kind === 'resource' ? entry : entry?.page) ?? [])
      .map(keyOf)
      .concat(this.filters.lock.urisOf(plugin));
    if (!isDeepStrictEqual(keys, this.uriClaims.get(plugin)?.keys))
      this.uriClaims.set(plugin, new UriClaims(plugin.name, plugin.definition?.foreign === true, keys));
  }

  /** Also logs the findings that are new. `joined` is in the config's order. */
  snapshotOf(joined: readonly Registration[]): RegistrySnapshot {
    const { config, guards } = this.filters;
    const claims = [...this.uriClaims.values()];
    const servedPlugins = joined.map((one) => this.servedPluginOf(one, claims));
    const snapshot = new RegistrySnapshot(servedPlugins, config, claims);
    this.findingsLog.update(undefined, [], guards.ownFindings);
    return snapshot;
  }

  private servedPluginOf(registration: Registration, claims: readonly UriClaims[]): ServedPlugin {
    const { guards } = this.filters;
    const { plugin, items, withheld } = registration;
    const own = this.uriClaims.get(plugin) as UriClaims;
    const place = claims.indexOf(own);
    const priorClaims =
      own.isForeign && own.keys.length > 0 ? claims.filter((one, i) => !one.isForeign || i < place) : [];
    const byHooks = this.hooks.withheldOf(registration);
    const inputs = [items, byHooks, ...guards.cacheKeyFor(registration), ...priorClaims];
    const known = this.served.get(plugin);
    if (known?.inputs.length === inputs.length && inputs.every((one, i) => one === known.inputs[i]))
      return known.servedPlugin;

    const filtered = applyFilters(registration, { ...this.filters, priorClaims, byHooks });
    this.served.set(plugin, { ...filtered, inputs });
    // The findings about declared entries were logged at startup.
    this.findingsLog.update(
      plugin.name,
      [...withheld.filter(({ entry }) => !entry || isPublished(entry)), ...filtered.withheld],
      [
        ...registration.sourceWarnings,
        ...filtered.findings.filter((one) => !isError(one)),
        ...guards.findingsOf(plugin),
      ],
    );
    return filtered.servedPlugin;
  }
}
