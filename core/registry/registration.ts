import { type Naming, namesOf, namingOf } from '../config/names.js';
import type { PluginInstance, Published } from '../loader/instance.js';
import type { LoadedPlugin } from '../loader/loaded-plugin.js';
import type { Entry, Kind } from '../model/entry.js';
import { type Finding, type Preset, type RuleSettings, runRules } from '../rules/index.js';
import type { Item } from './guards.js';
import { isError } from './judging.js';
import { renameInText } from './mentions.js';
import { NameTable } from './name-table.js';
import { Publication } from './publication.js';
import { type IsTaken, Tailoring } from './tailoring.js';

/** A mounted server always has an entry that reads its links, even when it lists nothing. That one does not count. */
const isListable = ({ readsLinks }: Entry) => !readsLinks;

/** One plugin in the registry: what it declares and what its source has published, tailored and checked. */
export class Registration {
  readonly naming: Naming;
  readonly declared: Publication;
  readonly published: Publication;
  /** All that it has now, for the guards to be matched against. Each publication makes a new array. */
  items: readonly Item[] = [];
  /** Whether it holds its plugin's name and those of its declared entries. */
  isReserved = false;
  /** Whether the registry has ever taken in an entry from its source. */
  hasSourceEntries = false;
  private readonly loadFailures: readonly string[];
  private readonly tailoring: Tailoring;
  /** The listed name of each renamed entry, by the name that the plugin gave. */
  private renamed: ReadonlyMap<string, string> = new Map();
  private readonly renamedDeclared: ReadonlyMap<string, string>;

  constructor(
    readonly plugin: LoadedPlugin,
    readonly instance: PluginInstance,
    names: NameTable,
    private readonly ruleSettings: RuleSettings,
    defaultPreset: Preset | undefined,
  ) {
    const { name, settings, definition, failures } = plugin;
    const isForeign = definition?.foreign === true;
    const preset = settings.preset ?? defaultPreset ?? (isForeign ? 'essential' : 'standard');
    this.loadFailures = failures;
    this.naming = namingOf(name, settings, isForeign);
    this.tailoring = new Tailoring(settings, this.naming, preset);
    // A server's URIs need only be unique among themselves. `UriClaims` decides between servers.
    const serverUris = isForeign ? new NameTable() : names;
    this.declared = new Publication(name, () => names, ruleSettings);
    this.published = new Publication(
      name,
      ({ kind }) => (kind === 'resource' ? serverUris : names),
      ruleSettings,
    );
    this.receive(this.declared, {
      entries: instance.declared,
      withheld: [],
      instructions: definition?.instructions,
    });
    this.renamedDeclared = this.renamed;
  }

  /** Whether all its names are known: it has no source, or one that has published. */
  get isKnown(): boolean {
    return !this.plugin.definition?.sources || this.instance.hasPublished;
  }

  /** Whether its source has published its first entries, and the registry has yet to take them in. */
  get isArriving(): boolean {
    return !this.hasSourceEntries && this.instance.published.entries.some(isListable);
  }

  /** Whether its source has yet to publish any entry, as when a server is down. */
  get isAbsent(): boolean {
    return this.plugin.definition?.sources !== undefined && !this.hasSourceEntries && !this.isArriving;
  }

  /** The entries that hold a name. A declared one may mention a published one, so it is tailored again. */
  entries(): Entry[] {
    const { accepted, offer } = this.declared;
    const held = new Set(accepted);
    const declared = this.tailoring
      .apply(this.instance.declared, this.renamed)
      .entries.filter((_, index) => held.has(offer.entries[index]?.entry as Entry));
    return [...declared.map(({ entry }) => entry), ...this.published.accepted];
  }

  /** Its declared instructions, then these published ones. */
  instructions(published: string | undefined): string | undefined {
    const text = [this.declared.instructions, published].filter(Boolean).join('\n\n');
    return renameInText(text, (name) => this.renamed.get(name)) || undefined;
  }

  /** Whether another tool may name this one although it is not served: it is dropped, renamed or yet to be taken in. */
  overlooks(name: string): boolean {
    const { dropped, published } = this.instance;
    return dropped.has(name) || this.renamed.has(name) || published.toolNames.has(name);
  }

  /**
   * Claims the names of its declared entries: all of them, or none if the plugin has any error. `nameClash` is such an
   * error. `isOwnTwin` tells whether an entry belongs to another instance of the same plugin.
   */
  reserve(nameClash: string | undefined, isOwnTwin: (rival: Entry) => boolean): boolean {
    this.plugin.failures = [...this.loadFailures, ...(nameClash ? [nameClash] : [])];
    if (nameClash) return false;
    this.declared.claim(({ entry: { kind, listing }, rules }, rival) => {
      // With the rule relaxed the plugin loads, but one name still has only one entry.
      const isRelaxed =
        (rules?.['tool-name'] ?? this.ruleSettings.rules?.['tool-name'] ?? 'error') !== 'error';
      const isAlias = listing.name !== rival.listing.name && listing.uri !== rival.listing.uri;
      return isRelaxed || (kind === 'resource' && (isAlias || isOwnTwin(rival))) ? 'warn' : 'error';
    });
    this.isReserved = this.plugin.failures.length === 0 && !this.declared.findings.some(isError);
    if (!this.isReserved) this.release();
    return this.isReserved;
  }

  release(): void {
    this.declared.release();
    this.isReserved = false;
  }

  /** Takes in what its source last published. A server's tool whose name `isTaken` gets a hashed one. */
  refresh(isTaken: IsTaken, onlyErrors: boolean): void {
    const { published, instance } = this;
    published.release();
    this.hasSourceEntries ||= this.isArriving;
    this.receive(published, instance.published, isTaken);
    Publication.check([published], { ...this.ruleSettings, onlyErrors });
    published.claim(() => 'error');
  }

  private receive(publication: Publication, offered: Omit<Published, 'toolNames'>, isTaken?: IsTaken): void {
    const { entries, renamed } = this.tailoring.apply(offered.entries, this.renamedDeclared, isTaken);
    const instructionFindings = this.checkInstructions(offered.instructions, publication === this.published);
    publication.offer = { ...offered, entries, instructionFindings };
    this.renamed = renamed;
    const notEntries = [
      ...this.instance.published.withheld,
      ...[...this.instance.dropped].map((name) => ({ name })),
    ];
    this.items = [
      ...this.declared.offer.entries,
      ...this.published.offer.entries.filter(({ entry }) => isListable(entry)),
      ...notEntries.map(({ kind = 'tool', name }: { kind?: Kind; name: string }) => {
        const names = namesOf(this.naming, name);
        return { kind, names, listed: names.at(-1) ?? name };
      }),
    ];
  }

  private checkInstructions(description: string | undefined, onlyErrors: boolean): Finding[] {
    const { name, settings } = this.plugin;
    const { preset } = this.tailoring;
    const subject = {
      kind: 'instructions',
      name,
      plugin: name,
      description,
      preset,
      rules: settings.rules,
    } as const;
    return description ? runRules([subject], { rules: this.ruleSettings.rules, onlyErrors }) : [];
  }
}
