import { type Naming, namesOf, namingOf } from '../config/names.js';
import type { Config } from '../config/schema.js';
import { describePlugin, type LoadedPlugin } from '../loader/assemble.js';
import type { PluginInstance } from '../loader/instance.js';
import type { Entry, Kind } from '../model/entry.js';
import { type Finding, type RuleSettings, runRules, type Subject } from '../rules/index.js';
import { clash, unusable, type Withheld, withholding } from './findings.js';
import type { Item } from './guards.js';
import { Holders, uniqueKey } from './holders.js';
import { type Case, isError } from './judging.js';
import { followIn } from './mentions.js';
import { type Fitted, Tailor } from './tailor.js';
import { neighbour, Verdicts } from './verdicts.js';

/** What the shelves of a registry, one for each plugin, have in common. */
export interface Stockroom {
  readonly holders: Holders;
  /** The tools that hold a name, for the rules that look at one tool's neighbours. */
  readonly tools: Map<string, Subject>;
  readonly ruleSettings: RuleSettings;
  /** Whether to look for warnings in what others wrote. An operator cannot mend their style, so only `check` does. */
  readonly wantsAdvice: boolean;
}

/** What one kind of a plugin's entries, the declared or the published, has come to. */
export interface Stock {
  readonly entries: readonly Entry[];
  readonly instructions?: string;
  readonly withheld: readonly Withheld[];
  /** Those of what is withheld too. */
  readonly findings: readonly Finding[];
}

const EMPTY: Stock = { entries: [], withheld: [], findings: [] };

/** A server that lists nothing still has an entry that reads its links. */
const isOffered = ({ readsLinks }: Entry) => !readsLinks;

/** One plugin's place in the registry: its entries tailored, judged and holding their names. */
export class Shelf {
  readonly cases: readonly Case[];
  readonly naming: Naming;
  /** All that it has now, for the guards to be matched against. A restock makes a new array. */
  items: readonly Item[];
  declared = EMPTY;
  published = EMPTY;
  /** Both together, after the config's filter, the guards, other plugins' URIs and the lock. */
  served = EMPTY;
  /** Whether it holds its plugin's name and those of its declared entries. */
  isReserved = false;
  /** Whether it has ever taken in a published entry. */
  isStocked = false;
  private readonly loadFailures: readonly string[];
  private readonly tailor: Tailor;
  private readonly preset: Subject['preset'];
  private readonly fitted: Fitted;
  private lastFitted: Fitted;
  /** A server's URIs are held here, as `UriClaims` settles which plugin has one. */
  private readonly ownUris = new Holders();
  private judged: readonly Finding[] = [];
  private readonly verdicts: Verdicts;
  /** Each tells whether a name that a withheld entry waits for has come free, or a sibling has come. */
  private waits: (() => boolean)[] = [];

  constructor(
    readonly plugin: LoadedPlugin,
    readonly instance: PluginInstance,
    config: Config,
    private readonly stockroom: Stockroom,
  ) {
    const isForeign = plugin.definition?.foreign === true;
    const { ruleSettings, tools, wantsAdvice } = stockroom;
    this.verdicts = new Verdicts({ ...ruleSettings, onlyErrors: isForeign && !wantsAdvice }, tools);
    this.loadFailures = plugin.failures;
    this.naming = namingOf(plugin.name, plugin.settings, isForeign);
    this.tailor = new Tailor(plugin.settings, this.naming);
    this.preset = plugin.settings.preset ?? config.preset ?? (isForeign ? 'essential' : 'standard');
    this.fitted = this.tailor.fit(instance.declared, () => false);
    this.lastFitted = this.fitted;
    this.cases = this.casesOf(this.fitted, instance.declared);
    this.items = this.itemsOf([]);
  }

  /** Whether it has said what it has: it has no source, or one that has published. */
  get isKnown(): boolean {
    return !this.plugin.definition?.sources || this.instance.hasPublished;
  }

  /** Whether its source has yet to publish its first entries. */
  get isAwaited(): boolean {
    return this.plugin.definition?.sources !== undefined && !this.isStocked && !this.isArriving;
  }

  /** Whether its source's first entries are there to be taken in. */
  get isArriving(): boolean {
    return !this.isStocked && this.instance.published.entries.some(isOffered);
  }

  /** Whether a restock would now serve something that it has withheld. */
  get isWaitOver(): boolean {
    return this.waits.some((isOver) => isOver());
  }

  /** All that holds a name. What is declared may mention what is published, and follows its renames too. */
  entries(): Entry[] {
    const held = new Set(this.declared.entries);
    const { items } = this.tailor.fit(this.instance.declared, () => false, this.lastFitted.renamed);
    const declared = items.flatMap(({ entry }, i) => (held.has(this.cases[i]?.entry as Entry) ? entry : []));
    return [...declared, ...this.published.entries];
  }

  /** Whether naming this tool is no mistake, although no tool holds the name. */
  overlooks(name: string): boolean {
    const { dropped, published } = this.instance;
    // What another source has published may be taken in later than the tool that names it.
    return dropped.has(name) || this.lastFitted.renamed.has(name) || published.toolNames.has(name);
  }

  /** Takes the findings of its declared entries, which are judged together with every other plugin's. */
  take(findings: readonly Finding[]): void {
    this.judged = [...findings, ...this.judgeInstructions(this.plugin.definition?.instructions)];
    this.declared = { ...EMPTY, findings: this.judged };
  }

  /** Claims the names of its declared entries: all of them, or none if any finding is an error. */
  reserve(isRepeat: (rival: Entry) => boolean, namesake: LoadedPlugin | undefined): boolean {
    this.plugin.failures = [...this.loadFailures];
    if (namesake) {
      this.plugin.failures.push(
        `${describePlugin(namesake)} has the same name. Rename or remove one of them, or give one a \`name\` in the config.`,
      );
      return false;
    }
    const { holders, ruleSettings } = this.stockroom;
    const entries: Entry[] = [];
    const withheld: Withheld[] = [];
    for (const { entry, rules } of this.cases) {
      const rival = holders.rivalOf(entry);
      if (!rival) {
        entries.push(entry);
        this.claim(entry);
        continue;
      }
      // With the rule relaxed the plugin loads, but one name still has only one entry.
      const isRelaxed = (rules?.['tool-name'] ?? ruleSettings.rules?.['tool-name'] ?? 'error') !== 'error';
      const isAlias = entry.listing.name !== rival.listing.name && entry.listing.uri !== rival.listing.uri;
      const isSpared = isRelaxed || (entry.kind === 'resource' && (isAlias || isRepeat(rival)));
      withheld.push(withholding(entry, [clash(entry, rival, isSpared ? 'warn' : 'error')]));
    }
    const findings = [...this.judged, ...withheld.flatMap((one) => one.findings)];
    this.declared = {
      entries,
      withheld,
      findings,
      instructions: this.plugin.definition?.instructions,
    };
    this.isReserved = this.plugin.failures.length === 0 && !findings.some(isError);
    if (!this.isReserved) this.release();
    return this.isReserved;
  }

  release(): void {
    for (const entry of [...this.declared.entries, ...this.published.entries]) this.unclaim(entry);
    this.declared = { ...EMPTY, findings: this.declared.findings };
    this.published = EMPTY;
    this.served = EMPTY;
    this.waits = [];
    this.isReserved = false;
  }

  /** Gives up the names of its published entries, until the next restock. */
  vacate(): void {
    for (const entry of this.published.entries) this.unclaim(entry);
    this.published = EMPTY;
  }

  /** Takes in what its source last published. Only entries that are new or have changed are judged. */
  restock(isPromised: (kind: Kind, name: string) => boolean): void {
    const { entries: untailored, instructions, withheld: unmade } = this.instance.published;
    this.vacate();
    this.isStocked ||= untailored.some(isOffered);
    this.lastFitted = this.tailor.fit(
      untailored,
      (kind, name) => this.stockroom.holders.get(kind, name) !== undefined || isPromised(kind, name),
      this.fitted.renamed,
    );
    this.items = this.itemsOf(this.lastFitted.items);
    const verdicts = this.verdicts.on(this.casesOf(this.lastFitted, untailored));
    this.waits = [];

    const entries: Entry[] = [];
    const withheld = unmade.map((one) => unusable(this.plugin.name, one));
    const warnings: Finding[] = [];
    for (const { entry, findings } of verdicts) {
      const holders = this.holdersOf(entry);
      const rival = holders.rivalOf(entry) ?? (holders.get(entry.kind, uniqueKey(entry)) && entry);
      const errors = rival ? [clash(entry, rival, 'error')] : findings.filter(isError);
      warnings.push(...findings.filter((finding) => !isError(finding)));
      if (errors.length === 0) {
        entries.push(entry);
        this.claim(entry);
        continue;
      }
      withheld.push(withholding(entry, errors));
      this.waits.push(
        ...(rival ? [() => !holders.rivalOf(entry) && rival !== entry] : this.siblingWaits(entry)),
      );
    }
    const errors = this.judgeInstructions(instructions).filter(isError);
    if (errors.length > 0) withheld.push({ kind: 'instructions', name: this.plugin.name, findings: errors });
    this.published = {
      entries,
      withheld,
      findings: [...withheld.flatMap((one) => one.findings), ...warnings],
      instructions: errors.length > 0 ? undefined : instructions,
    };
  }

  /** Its instructions. With `isWhole`, even those that a rule withholds. */
  instructions(isWhole = false): string | undefined {
    const { instructions: published } = isWhole ? this.instance.published : this.published;
    const text = [this.declared.instructions, published].filter(Boolean).join('\n\n');
    return followIn(text, (name) => this.lastFitted.renamed.get(name)) || undefined;
  }

  private itemsOf(published: Fitted['items']): Item[] {
    const unmade = [
      ...this.instance.published.withheld,
      ...[...this.instance.dropped].map((name) => ({ name })),
    ];
    return [
      ...[...this.fitted.items, ...published.filter(({ entry }) => isOffered(entry))].map((tailored) => {
        const { kind, listing } = tailored.entry;
        return { kind, names: tailored.names, listed: listing.name, tailored };
      }),
      ...unmade.map(({ kind = 'tool', name }: { kind?: Kind; name: string }) => {
        const names = namesOf(this.naming, name);
        return { kind, names, listed: names.at(-1) ?? name };
      }),
    ];
  }

  private siblingWaits({ siblings = [], listing }: Entry): (() => boolean)[] {
    const { tools, ruleSettings } = this.stockroom;
    const exists = (name: string) => tools.has(name) || ruleSettings.overlooks?.(name) === true;
    const paired = ruleSettings.siblings?.filter((pair) => pair.includes(listing.name)).flat() ?? [];
    return [...siblings, ...paired].filter((name) => !exists(name)).map((name) => () => exists(name));
  }

  private judgeInstructions(description: string | undefined): Finding[] {
    if (!description) return [];
    const { name, settings } = this.plugin;
    const subject: Subject = {
      kind: 'instructions',
      name,
      plugin: name,
      description,
      preset: this.preset,
      rules: settings.rules,
    };
    return runRules([subject], { rules: this.stockroom.ruleSettings.rules });
  }

  private casesOf({ items }: Fitted, untailored: readonly Entry[]): Case[] {
    const { rules } = this.plugin.settings;
    return items.map(({ entry, override }, index) => ({
      entry,
      override,
      untailored: untailored[index] ?? entry,
      preset: this.preset,
      rules: override ? { ...rules, ...override.rules } : rules,
    }));
  }

  private holdersOf({ kind, origin }: Entry): Holders {
    return this.naming.isForeign && kind === 'resource' && origin === 'source'
      ? this.ownUris
      : this.stockroom.holders;
  }

  private claim(entry: Entry): void {
    this.holdersOf(entry).claim(entry);
    if (entry.kind === 'tool') this.stockroom.tools.set(entry.listing.name, neighbour(entry));
  }

  private unclaim(entry: Entry): void {
    this.holdersOf(entry).release(entry);
    if (entry.kind === 'tool') this.stockroom.tools.delete(entry.listing.name);
  }
}
