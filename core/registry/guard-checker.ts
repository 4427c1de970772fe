// Finds the operator's `exclude`, `scopes` and `fixed`, and the plugins' `guards`, that match nothing, or nearly match.
import type { PluginEntry } from '../config/plugin-entry.js';
import { mayMatchPrefix } from '../config/tool-filter.js';
import { guardMatcher } from '../config/tool-guard.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import type { Entry } from '../model/entry.js';
import type { ToolGuard } from '../model/hooks.js';
import type { Finding } from '../rules/index.js';
import { checkConfigEntry, checkExclusions, checkUnused, GuardReport, type Item } from './guards.js';
import type { Registration } from './registration.js';
import { checkToolGuards } from './tool-guards.js';

/** The plugins that one entry of the config loads: several if its `use` is a glob. */
interface Group {
  readonly members: [Registration, ...Registration[]];
  /** The items of each member that `report` is about. */
  checked?: readonly (readonly Item[])[];
  report?: GuardReport;
}

/** Keeps the checks of `guards.ts` up to date as plugins publish, running only those whose items have changed. */
export class GuardChecker {
  private readonly groups = new Map<PluginEntry, Group>();
  private exclusions = new GuardReport();
  private readonly toolGuards: readonly ToolGuard[];
  private readonly asking: readonly ((entry: Entry) => boolean)[];
  private ofToolGuards = new GuardReport();
  private aboutUnused: readonly Finding[] = [];

  constructor(
    private readonly registrations: readonly Registration[],
    /** The config's top-level `tools.exclude`. */
    private readonly excluded: readonly string[],
    /** The config's entries that loaded no plugin. */
    private readonly unused: readonly PluginEntry[],
  ) {
    this.toolGuards = registrations.flatMap(({ instance }) => instance.extensions.guards);
    this.asking = this.toolGuards.flatMap(({ asks, tools }) => (asks ? guardMatcher(tools) : []));
    for (const one of registrations) {
      const group = this.groups.get(one.plugin.settings);
      if (group) group.members.push(one);
      else this.groups.set(one.plugin.settings, { members: [one] });
    }
  }

  /** The findings about no one plugin. Until every source has published, an exclusion may still find its tool. */
  get ownFindings(): readonly Finding[] {
    const isComplete = this.registrations.every(({ isKnown }) => isKnown);
    return [
      ...this.aboutUnused,
      ...(isComplete ? this.exclusions.findings : []),
      ...this.ofToolGuards.findings.filter(({ tool }) => this.isComplete(tool)),
    ];
  }

  /** Whether a glob that is about all plugins has matched nothing, and so blocks the tools that it nearly matches. */
  get blocksNearMisses(): boolean {
    return [this.exclusions, this.ofToolGuards].some(
      ({ blocked, blockedIn }) => blocked.size + blockedIn.size > 0,
    );
  }

  /** Whether every plugin that may have a tool which fits this glob has published. */
  isComplete(glob: string): boolean {
    return this.registrations.every(
      ({ isKnown, naming: { prefix } }) => isKnown || !mayMatchPrefix(glob, prefix && `${prefix}_`),
    );
  }

  /** Whether a plugin's guard may ask for consent before this tool. */
  mayAsk(entry: Entry): boolean {
    return this.asking.some((matches) => matches(entry));
  }

  update(): void {
    this.aboutUnused = checkUnused(this.unused);
    for (const [settings, group] of this.groups) {
      if (group.members.every(({ items }, index) => items === group.checked?.[index])) continue;
      group.checked = group.members.map(({ items }) => items);
      group.report = checkConfigEntry(settings, group.members[0].naming, group.checked.flat());
    }
    if (this.excluded.length + this.toolGuards.length === 0) return;
    // While the server `b` is down, `b_delete` must not count as a typo of `a_delete`.
    const awaited = this.registrations.flatMap(({ isKnown, naming: { prefix } }) =>
      isKnown ? [] : prefix || [],
    );
    const isDue = (glob: string) => !awaited.some((prefix) => glob.startsWith(`${prefix}_`));
    this.ofToolGuards = checkToolGuards(this.toolGuards, this.registrations, isDue);
    this.exclusions = checkExclusions(
      this.excluded.filter(isDue),
      this.registrations.flatMap(({ items }) => items),
    );
  }

  /** A group's findings are reported once, with its first plugin. */
  findingsOf(plugin: LoadedPlugin): readonly Finding[] {
    const { members, report } = this.groups.get(plugin.settings) ?? {};
    return report && members?.[0].plugin === plugin && members.every(({ isKnown }) => isKnown)
      ? report.findings
      : [];
  }

  /** The findings that block an entry: none if the config simply excludes it, and `undefined` if it may be served. */
  blocking({ plugin }: Registration, { original }: Entry): readonly Finding[] | undefined {
    return (
      this.groups.get(plugin.settings)?.report?.blocked.get(original) ??
      this.exclusions.blocked.get(original) ??
      this.ofToolGuards.blocked.get(original)
    );
  }

  /** The profiles in which an entry must not be served, if there are any. */
  blockedIn({ original }: Entry): readonly string[] | undefined {
    return this.ofToolGuards.blockedIn.get(original);
  }

  /** Has other elements whenever `blocking` or `blockedIn` may answer differently for one of the plugin's entries. */
  cacheKeyFor({ plugin, items }: Registration): unknown[] {
    const own = [this.exclusions, this.ofToolGuards].flatMap(({ blocked }) =>
      blocked.size > 0 ? items.filter(({ entry }) => entry && blocked.has(entry.original)) : [],
    );
    const hasSome = this.ofToolGuards.blockedIn.size > 0;
    const profiles = hasSome
      ? items
          .map(({ entry }) => entry && this.blockedIn(entry))
          .join(' ')
          .trimEnd()
      : '';
    return [this.groups.get(plugin.settings)?.report, profiles, ...own];
  }
}
