import type { Logger } from 'pino';
import { pinnedGlobs } from '../config/features.js';
import { configMistake } from '../config/parse.js';
import type { Config } from '../config/schema.js';
import { nameMatcher, toolFilter } from '../config/tool-filter.js';
import { describePlugin, type LoadedPlugin } from '../loader/loaded-plugin.js';
import { accidentalCopies } from '../loader/plugin-dependencies.js';
import { isSamePlugin } from '../loader/plugin-module.js';
import { type Entry, KINDS, type Kind } from '../model/entry.js';
import type { Hooks } from '../model/hooks.js';
import type { Snapshot } from '../model/snapshot.js';
import { type Finding, judge, type RuleSettings } from '../rules/index.js';
import { changedKinds } from './changed-kinds.js';
import type { Withheld } from './findings.js';
import { GuardChecker } from './guard-checker.js';
import { hiddenBy } from './hidden-by.js';
import { Lock } from './lock/index.js';
import { instructionsPin, needsPin, type Pins, pinOf, toPins } from './lock/pins.js';
import { NameTable } from './name-table.js';
import { Registration } from './registration.js';
import { RuleCache } from './rule-cache.js';
import { checkEntries, findingsAbout, isPublished } from './rule-check.js';
import { ServedEntries } from './served-entries.js';
import { RegistrySnapshot } from './snapshot.js';
import type { IsTaken } from './tailoring.js';

/**
 * Turns the plugins' entries into snapshots: applies the operator's tailoring, the rules, the guards and the lock, and
 * keeps names unique. Each plugin calls `reserve` before it starts and `join` after; `open` makes the first snapshot.
 */
export class Registry {
  snapshot: RegistrySnapshot;
  /** Called with the kinds whose lists have changed, after each new snapshot. */
  onChange: ((kinds: readonly Kind[]) => void) | undefined;
  readonly lock: Lock;
  readonly guards: GuardChecker;
  /** Applies the config's top-level `tools`. */
  readonly isSelected: (entry: Entry) => boolean;
  isOpen = false;
  private readonly names = new NameTable();
  /** In the config's order. A plugin that failed to load has none. */
  private readonly registrations: readonly Registration[];
  /** The plugins that have joined, each with its listener for publications. */
  private readonly joined = new Map<Registration, () => void>();
  private readonly served: ServedEntries;
  private readonly siblingFindings: readonly Finding[];
  private readonly ruleSettings: RuleSettings;
  private readonly ruleCache?: RuleCache;

  /** Tailors and checks what the plugins declare. No name is claimed yet. */
  constructor(
    private readonly plugins: readonly LoadedPlugin[],
    private readonly config: Config,
    private readonly log: Logger,
    warnsOfServers: boolean,
    earlierLock?: Lock,
  ) {
    const { rules, siblings, preset, tools } = config;
    this.lock = new Lock(plugins, config, earlierLock);
    const isExcluded = (name: string) => this.registrations.some((one) => one.isExcluded(name));
    const others = { has: (name: string) => this.names.has('tool', name) };
    const ruleSettings = { rules, siblings, isExcluded, others };
    this.ruleSettings = ruleSettings;
    const isTwin = (name: string, of: LoadedPlugin) =>
      plugins.some((other) => other !== of && other.name === name && isSamePlugin(other, of));
    // Only a stdio host starts often enough to gain from it.
    if (config.transport === 'stdio' && !warnsOfServers)
      this.ruleCache = new RuleCache(config.file ?? config.folder);
    const shared = {
      names: this.names,
      lock: this.lock,
      ruleSettings,
      preset,
      warnsOfServers,
      isTwin,
      judge: this.ruleCache?.judge ?? judge,
    };
    this.registrations = plugins.flatMap((plugin) =>
      plugin.instance ? new Registration(plugin, plugin.instance, shared) : [],
    );
    // A pair in the config's `siblings` may name a tool that a source has yet to publish.
    const awaited = new Set(plugins.some(({ definition }) => definition?.sources) ? siblings.flat() : []);
    // The first publications are checked together, as one plugin's tool may name another's.
    this.siblingFindings = checkEntries(
      this.registrations.flatMap(({ offered }) => offered),
      { ...ruleSettings, isExcluded: (name) => isExcluded(name) || awaited.has(name) },
    );
    for (const { plugin, offered } of this.registrations) {
      if (this.registrations.find((other) => isSamePlugin(other.plugin, plugin))?.plugin === plugin) continue;
      // A plugin's second instance has the same descriptions as its first, by design.
      for (const one of offered) one.findings = one.findings?.filter(({ rule }) => rule !== 'similar-tools');
    }
    const unused = config.plugins.filter((entry) => !plugins.some(({ settings }) => settings === entry));
    this.guards = new GuardChecker(this.registrations, tools.exclude, unused);
    const keeps = toolFilter(tools);
    this.isSelected = ({ kind, listing, standsIn }) =>
      kind !== 'tool' ||
      standsIn === true ||
      (keeps(listing.name) && (!tools.readOnly || listing.annotations?.readOnlyHint === true));
    const { lock, guards, isSelected } = this;
    this.served = new ServedEntries({ config, lock, guards, isSelected }, log);
    for (const plugin of plugins) this.served.claimUris(plugin, this.registrationOf(plugin));
    this.snapshot = new RegistrySnapshot([], config);
  }

  /** Every finding, about a plugin or about the config. */
  get findings(): Finding[] {
    const ofPlugins = this.plugins.flatMap((plugin) => this.findingsOf(plugin));
    return [...ofPlugins, ...this.ownFindings, ...accidentalCopies(this.plugins)];
  }

  /** The findings that are about the config and no plugin. */
  get ownFindings(): Finding[] {
    return [...this.siblingFindings, ...this.guards.ownFindings];
  }

  /** Whether something is withheld that a plugin which has yet to publish may free: by a guard's glob, or a sibling. */
  get awaitsOthers(): boolean {
    const lacksSibling = ({ findings }: Withheld) =>
      findings.some(({ rule }) => rule === 'sibling-reference');
    return (
      this.guards.blocksNearMisses || this.registrations.some(({ withheld }) => withheld.some(lacksSibling))
    );
  }

  /** Claims the names that a plugin declares. `false` if it is rejected; `findingsOf` and its `failures` say why. */
  reserve(plugin: LoadedPlugin): boolean {
    this.release(plugin);
    const namesake = this.registrations.find(
      (other) => other.isReserved && other.plugin.name === plugin.name,
    );
    const nameClash =
      namesake &&
      `${describePlugin(namesake.plugin)} has the same name. Rename or remove one of them, or give one a \`name\` in the config.`;
    return this.registrationOf(plugin)?.reserve(nameClash) ?? false;
  }

  /** Frees the names of a plugin that has not joined. */
  release(plugin: LoadedPlugin): void {
    this.registrationOf(plugin)?.release();
  }

  /** Serves a plugin that has reserved its names and started, and from now on whatever it publishes. */
  join(plugin: LoadedPlugin): void {
    const registration = this.registrationOf(plugin) as Registration;
    const update = () => this.isOpen && this.update(registration);
    this.joined.set(registration, update);
    registration.instance.listeners.add(update);
    update();
  }

  /** Stops serving a plugin until it joins again. It keeps its names, so that no other's tool takes their calls. */
  leave(plugin: LoadedPlugin): void {
    const registration = this.registrationOf(plugin) as Registration;
    const [listener, before] = [this.joined.get(registration), this.snapshot];
    if (!listener) return;
    registration.instance.listeners.delete(listener);
    this.joined.delete(registration);
    this.served.forget(plugin);
    if (!this.isOpen) return;
    this.makeSnapshot();
    this.announceSince(before);
  }

  /** Makes the first snapshot. Waiting until now lets the config's order, not the quickest source, decide a clash. */
  open(hasAllPlugins = true): void {
    this.isOpen = true;
    // Servers come last, as they do when they are slow or a command defers them.
    const inOrder = this.registrations.toSorted(
      (a, b) => Number(a.naming.isForeign) - Number(b.naming.isForeign),
    );
    for (const one of inOrder) if (this.joined.has(one)) this.refresh(one);
    for (const { plugin, items } of this.registrations) {
      const { conflict, listed } = items.find((item) => item.conflict) ?? {};
      const message = `For ${listed} of "${plugin.name}": ${conflict} Remove one.`;
      if (conflict) throw configMistake(this.config, 'fixed-conflict', message);
    }
    this.makeSnapshot();
    this.ruleCache?.save();
    if (!hasAllPlugins) return;
    const names = this.registrations
      .flatMap(({ accepted }) => accepted)
      .flatMap(({ kind, listing }) => (kind === 'tool' ? listing.name : []));
    for (const glob of [...this.config.tools.include, ...pinnedGlobs(this.config)]) {
      if (glob !== '*' && !names.some(nameMatcher([glob]))) this.log.warn(`no tool matches "${glob}"`);
    }
  }

  /** Asks these `withhold` hooks about every tool, now and at each publication. `check` and `lock` never call it. */
  withholdBy(hooks: Hooks['withhold']): void {
    if (hooks.length === 0 || !this.isOpen) return;
    const before = this.snapshot;
    if (!this.served.hooks.askAgain(hooks, [...this.joined.keys()])) return;
    this.makeSnapshot();
    this.announceSince(before);
  }

  close(): void {
    this.isOpen = false;
    this.ruleCache?.save();
    for (const [{ instance }, listener] of this.joined) instance.listeners.delete(listener);
  }

  findingsOf(plugin: LoadedPlugin): Finding[] {
    const own = this.registrationOf(plugin)?.findings ?? [];
    return [...own, ...this.served.findingsOf(plugin), ...this.guards.findingsOf(plugin)];
  }

  withheldOf(plugin: LoadedPlugin): Withheld[] {
    const own = this.registrationOf(plugin);
    return own ? [...own.withheld, ...this.served.withheldOf(own)] : [];
  }

  /** What keeps back part of a plugin, where another listing from its source could change that. */
  whatHides(plugin: LoadedPlugin): 'lock' | 'rules' | undefined {
    const byHooks = this.snapshot.servedPlugins.find((one) => one.plugin === plugin.name)?.withheldByHooks;
    return hiddenBy({
      registration: this.registrationOf(plugin),
      withheld: this.withheldOf(plugin).filter(({ name }) => !byHooks?.has(name)),
      locked: this.lock.locked?.get(plugin.name),
      guardFindings: this.guards.findingsOf(plugin),
      ownInclude: plugin.settings.tools.include,
      include: this.config.tools.include,
    });
  }

  /** What the rules find in one entry. That includes the warnings about a server's, which serving skips. */
  findingsAbout(plugin: LoadedPlugin, entry: Entry): readonly Finding[] {
    const { offered = [], naming } = this.registrationOf(plugin) ?? {};
    return findingsAbout(entry, offered, naming?.isForeign ? this.ruleSettings : undefined);
  }

  /** Whether the plugin has been in a snapshot. */
  hasJoined(plugin: LoadedPlugin): boolean {
    return this.served.has(plugin);
  }

  /** What the lock file would hold of a plugin. That includes what a rule withholds, so that a new rule changes no pin. */
  pinsOf(plugin: LoadedPlugin): Pins {
    const own = this.registrationOf(plugin);
    if (!own) return new Map();
    const entries = [
      ...own.accepted,
      ...own.withheld.flatMap(({ entry }) => entry ?? []).filter(isPublished),
    ];
    const instructions = own.instructions(own.instance.published.instructions);
    return toPins([
      ...entries.filter((entry) => this.isSelected(entry) && needsPin(entry)).map(pinOf),
      ...(instructions ? [instructionsPin(instructions)] : []),
    ]);
  }

  /** A plugin's declared entries and the published ones that the rules accepted, whether or not they are served. */
  checkedOf(plugin: LoadedPlugin): Entry[] {
    const { offered = [], accepted } = this.registrationOf(plugin) ?? {};
    const held = new Set(accepted);
    return offered.flatMap((one) => (!isPublished(one.entry) || held.delete(one.entry) ? one.entry : []));
  }

  private registrationOf(plugin: LoadedPlugin): Registration | undefined {
    return this.registrations.find((one) => one.plugin === plugin);
  }

  private update(changed: Registration): void {
    const before = this.snapshot;
    // A server that starts late takes the names that the config's order gives it. No other publish takes one in use.
    const servers = this.registrations.filter(({ naming }) => naming.isForeign);
    const later =
      changed.isArriving && changed.naming.isForeign ? servers.slice(servers.indexOf(changed) + 1) : [];
    const outranked = later.filter(({ hasSourceEntries }) => hasSourceEntries);
    for (const one of outranked) one.releaseNames(isPublished);
    for (const one of [changed, ...outranked]) this.refresh(one);
    // Another plugin's entry may be waiting for a name that this one has given up, or a sibling that it has added.
    for (const other of this.joined.keys()) if (other !== changed && other.isUnblocked) this.refresh(other);
    this.makeSnapshot();
    this.announceSince(before);
  }

  private announceSince(before: Snapshot): void {
    // The same entries may now be for other callers, which only each caller's own lists can tell.
    const mayDiffer = before.hasAudiences || this.snapshot.hasAudiences;
    this.onChange?.(mayDiffer ? KINDS : changedKinds(before, this.snapshot));
  }

  private refresh(registration: Registration): void {
    if (!registration.plugin.definition?.sources) return;
    // The names that the lock has for a server that is down stay reserved, so that no name depends on who is up.
    const absent = this.registrations.filter((other) => other !== registration && other.isAbsent);
    const isLocked: IsTaken = (kind, name) => absent.some(({ plugin }) => this.lock.has(plugin, kind, name));
    registration.refresh((kind, name) => this.names.has(kind, name) || isLocked(kind, name));
    this.served.claimUris(registration.plugin, registration);
  }

  private makeSnapshot(): void {
    this.guards.update();
    this.snapshot = this.served.snapshotOf(this.registrations.filter((one) => this.joined.has(one)));
  }
}
