// The one path by which entries enter the registry: tailor them, check them with the rules, claim their names.
// A plugin's first publication is what it declares. Each later one is that, plus what its source has published.
import { type Naming, namesOf, namingOf } from '../config/names.js';
import type { Config } from '../config/schema.js';
import type { PluginInstance } from '../loader/instance.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import type { Published } from '../loader/members.js';
import type { Entry, Kind } from '../model/entry.js';
import { clip } from '../model/json.js';
import type { Finding, judge, RuleSettings, Severity } from '../rules/index.js';
import { clash, unusable, type Withheld, withholding } from './findings.js';
import type { Item } from './guards.js';
import type { Lock } from './lock/index.js';
import { renameInText } from './mentions.js';
import { NameTable } from './name-table.js';
import { checkEntries, isError, isPublished } from './rule-check.js';
import { type IsTaken, type TailoredEntry, Tailoring } from './tailoring.js';

/** What all registrations share. */
export interface Shared extends Pick<Config, 'preset'> {
  readonly names: NameTable;
  readonly lock: Lock;
  readonly ruleSettings: RuleSettings;
  /** Runs the rules, or takes their verdict from the cache. */
  readonly judge: typeof judge;
  /** Whether to run the rules that only warn on what servers publish. An operator cannot fix it, so only `check` does. */
  readonly warnsOfServers: boolean;
  /** Whether the plugin of this name is another instance of that one. */
  isTwin(name: string, of: LoadedPlugin): boolean;
}

/** A mounted server has an entry that reads its links even when it lists nothing. That one does not count, nor does a stand-in. */
const isListable = ({ readsLinks, standsIn }: Entry) => !readsLinks && !standsIn;

/** One plugin in the registry. */
export class Registration {
  readonly naming: Naming;
  /** The entries of its latest publication, the declared ones first. */
  offered: readonly TailoredEntry[] = [];
  /** The same, and the names that never became entries, for the guards. Each publication makes a new array. */
  items: readonly Item[] = [];
  /** The entries that hold their names. */
  accepted: Entry[] = [];
  withheld: Withheld[] = [];
  /** Its source's instructions, unless a rule withholds them. */
  acceptedInstructions: string | undefined;
  /** Whether it holds its plugin's name and those of its declared entries. */
  isReserved = false;
  /** Whether the registry has ever taken in an entry from its source. */
  hasSourceEntries = false;
  private readonly loadFailures: readonly string[];
  private readonly tailoring: Tailoring;
  /** The listed name of each renamed entry, by the name that the plugin gave. */
  private renamed: ReadonlyMap<string, string> = new Map();
  private readonly renamedDeclared: ReadonlyMap<string, string>;
  /** A server's URIs need only be unique among themselves. `UriClaims` decides between servers. */
  private readonly serverUris = new NameTable();
  private readonly refusedTexts = new Map<string, string>();
  private partlyWithheld = '';
  private readonly instructionFindings: readonly Finding[];
  /** The findings of `withheld`. They outlive `release`, to say why a plugin was rejected. */
  private reasonsWithheld: Finding[] = [];
  /** Each tells whether a withheld entry could now be accepted: its name is free, or its sibling has appeared. */
  private unblockers: (() => boolean)[] = [];

  constructor(
    readonly plugin: LoadedPlugin,
    readonly instance: PluginInstance,
    private readonly shared: Shared,
  ) {
    const { name, settings, definition, failures } = plugin;
    const isForeign = definition?.foreign === true;
    const preset = settings.preset ?? shared.preset ?? (isForeign ? 'essential' : 'standard');
    this.loadFailures = failures;
    this.naming = namingOf(name, settings, isForeign);
    this.tailoring = new Tailoring(settings, this.naming, preset);
    this.renamedDeclared = this.tailoring.apply(instance.declared, this.renamed).renamed;
    this.instructionFindings = this.checkInstructions(definition?.instructions);
    this.tailor([]);
  }

  get findings(): Finding[] {
    const ofDeclared = this.offered.flatMap(({ entry, findings = [] }) =>
      isPublished(entry) ? [] : findings,
    );
    return [...ofDeclared, ...this.instructionFindings, ...this.reasonsWithheld, ...this.sourceWarnings];
  }

  get sourceWarnings(): Finding[] {
    const findings = this.offered.flatMap(({ entry, findings = [] }) => (isPublished(entry) ? findings : []));
    return findings.filter((finding) => !isError(finding));
  }

  /** Whether all its names are known: it has no source, or one that has published, and has had something to read. */
  get isKnown(): boolean {
    const { hasPublished, published } = this.instance;
    const isUnread = published.audience?.unread !== undefined && !published.entries.some(isListable);
    return !this.plugin.definition?.sources || (hasPublished && !isUnread);
  }

  /** Whether its source has published its first entries, and the registry has yet to take them in. */
  get isArriving(): boolean {
    return !this.hasSourceEntries && this.instance.published.entries.some(isListable);
  }

  /** Whether its source has yet to publish any entry, as when a server is down. */
  get isAbsent(): boolean {
    return this.plugin.definition?.sources !== undefined && !this.hasSourceEntries && !this.isArriving;
  }

  /** Whether `refresh` would now accept an entry that is withheld. */
  get isUnblocked(): boolean {
    return this.unblockers.some((isUnblocked) => isUnblocked());
  }

  /** Its declared instructions, then these published ones. */
  instructions(published: string | undefined): string | undefined {
    const text = [this.isReserved && this.plugin.definition?.instructions, published]
      .filter(Boolean)
      .join('\n\n');
    return renameInText(text, (name) => this.renamed.get(name)) || undefined;
  }

  /** Whether the rules would accept this text as its instructions. If not, the log says so, once for each text. */
  passesRules(what: 'description' | 'tags', text: string): boolean {
    const rules = [...new Set(this.checkInstructions(text, true).map(({ rule }) => rule))];
    if (rules.length === 0) return true;
    if (this.refusedTexts.get(what) !== text)
      this.instance.entryContext.owner.log.warn(
        `Models are not shown this plugin's ${what}, because of the rule ${rules.join(' and ')}.`,
      );
    this.refusedTexts.set(what, text);
    return false;
  }

  /** Whether another tool may name this one although it is not served: it is dropped, renamed or yet to be taken in. */
  isExcluded(name: string): boolean {
    const { dropped, published } = this.instance;
    return dropped.has(name) || this.renamed.has(name) || published.toolNames.has(name);
  }

  /** Accepts its first publication whole, or rejects the plugin if there is any error. `failure` is one more error. */
  reserve(failure: string | undefined): boolean {
    this.plugin.failures = this.loadFailures.concat(failure ?? []);
    if (!failure) this.claim({ withheld: [] });
    this.isReserved = this.plugin.failures.length === 0 && !this.findings.some(isError);
    if (!this.isReserved) this.release();
    return this.isReserved;
  }

  /** Takes in what its source last published. A server's tool whose name `isTaken` gets a hashed one. */
  refresh(isTaken: IsTaken): void {
    const { offered: previous, instance, naming, shared } = this;
    this.releaseNames(isPublished);
    this.hasSourceEntries ||= this.isArriving;
    this.tailor(instance.published.entries, isTaken);
    this.preferLocked(isTaken);
    const onlyErrors = naming.isForeign && !shared.warnsOfServers;
    checkEntries(this.offered, { ...shared.ruleSettings, onlyErrors }, previous, shared.judge);
    this.claim(instance.published);
  }

  release(): void {
    this.releaseNames();
    this.withheld = [];
    this.isReserved = false;
  }

  /** Frees the names of these entries until the next publication. */
  releaseNames(which = (_: Entry) => true): void {
    for (const entry of this.accepted) if (which(entry)) this.tableFor(entry).release(entry);
    this.accepted = this.accepted.filter((entry) => !which(entry));
  }

  /** Puts a version that the lock accepts in the place of each entry that it would withhold. */
  private preferLocked(isTaken: IsTaken): void {
    const { plugin, instance, shared, tailoring, renamed } = this;
    const { entries, audience } = instance.published;
    if (!audience || !shared.lock.isEnforcedOn(plugin)) return;
    const isAccepted = (one?: TailoredEntry) =>
      one && !shared.lock.checkEntry(plugin, shared.lock.asLocked(plugin, one.entry));
    const tailored = this.offered.slice(instance.declared.length);
    const chosen = entries.map((entry, at) => {
      const versions = isAccepted(tailored[at]) ? [] : (audience.versionsOf?.(entry) ?? []);
      return versions.find((one) => isAccepted(tailoring.apply([one], renamed, isTaken).entries[0])) ?? entry;
    });
    const names = tailored.flatMap(({ listed }, at) => (chosen[at] === entries[at] ? [] : listed));
    const told = clip(names.join(', '), 300);
    if (told && told !== this.partlyWithheld)
      instance.entryContext.owner.log.warn(
        `Withheld from the callers whose version differs from the lock file: ${told}. Review it with: flowforge-mcp lock --check`,
      );
    this.partlyWithheld = told;
    if (told) this.tailor(chosen, isTaken);
  }

  private tailor(entries: readonly Entry[], isTaken?: IsTaken): void {
    const { tailoring, instance, naming } = this;
    // Each may mention the other's renamed entries, but a published entry never changes a declared one's name.
    const published = tailoring.apply(entries, this.renamedDeclared, isTaken);
    this.renamed = published.renamed;
    this.offered = [...tailoring.apply(instance.declared, this.renamed).entries, ...published.entries];
    const notEntries = [...instance.published.withheld, ...[...instance.dropped].map((name) => ({ name }))];
    this.items = [
      ...this.offered.filter((one) => !isPublished(one.entry) || isListable(one.entry)),
      ...notEntries.map(({ kind = 'tool', name }: { kind?: Kind; name: string }) => {
        const names = namesOf(naming, name);
        return { kind, names, listed: names.at(-1) ?? name };
      }),
    ];
  }

  /** Accepts each offered entry that has no error and whose name is free, and withholds the others. */
  private claim({ withheld, instructions }: Pick<Published, 'withheld' | 'instructions'>): void {
    const { name } = this.plugin;
    const errors = this.checkInstructions(instructions, true);
    this.acceptedInstructions = errors.length > 0 ? undefined : instructions;
    this.withheld = withheld.map((one) => unusable(name, one));
    if (errors.length > 0) this.withheld.push({ kind: 'instructions', name, findings: errors });
    this.unblockers = [];
    this.releaseNames();
    for (const one of this.offered) {
      const { entry, findings = [] } = one;
      const table = this.tableFor(entry);
      const rival = table.rivalOf(entry);
      if (rival) {
        this.withheld.push(withholding(entry, [clash(entry, rival, this.severityOfClash(one, rival))]));
        if (isPublished(entry)) this.unblockers.push(() => !table.rivalOf(entry));
      } else if (isPublished(entry) && findings.some(isError)) {
        this.withheld.push(withholding(entry, findings.filter(isError)));
        this.unblockers.push(...this.awaitSiblings(entry));
      } else {
        // A declared entry with an error gets here too, so that any clash is reported with it. `reserve` then rejects.
        this.accepted.push(entry);
        table.claim(entry);
      }
    }
    this.reasonsWithheld = this.withheld.flatMap(({ findings }) => findings);
  }

  /** With a warning the plugin still loads, though only one entry gets the name. */
  private severityOfClash(one: TailoredEntry, rival: Entry): Severity {
    const { kind, listing } = one.entry;
    const isRelaxed =
      (one.rules?.['tool-name'] ?? this.shared.ruleSettings.rules?.['tool-name'] ?? 'error') !== 'error';
    const isAlias = listing.name !== rival.listing.name && listing.uri !== rival.listing.uri;
    const isExpected = kind === 'resource' && (isAlias || this.shared.isTwin(rival.owner.name, this.plugin));
    return !isPublished(one.entry) && (isRelaxed || isExpected) ? 'warn' : 'error';
  }

  private awaitSiblings({ siblings = [], listing }: Entry): (() => boolean)[] {
    const { others, isExcluded, siblings: pairs = [] } = this.shared.ruleSettings;
    const exists = (name: string) => Boolean(others?.has(name) || isExcluded?.(name));
    const paired = pairs.filter((pair) => pair.includes(listing.name)).flat();
    return [...siblings, ...paired].filter((name) => !exists(name)).map((name) => () => exists(name));
  }

  private tableFor(entry: Entry): NameTable {
    const isServerUri = this.naming.isForeign && entry.kind === 'resource' && isPublished(entry);
    return isServerUri ? this.serverUris : this.shared.names;
  }

  private checkInstructions(description: string | undefined, onlyErrors = false): Finding[] {
    if (!description) return [];
    const { name, settings } = this.plugin;
    const subject = { kind: 'instructions', name, plugin: name, description, rules: settings.rules } as const;
    const { judge, ruleSettings } = this.shared;
    const { preset } = this.tailoring;
    const findings = judge([subject], {
      preset,
      rules: ruleSettings.rules,
      onlyErrors,
      areNamesUnique: true,
    });
    return findings.get(subject) ?? [];
  }
}
