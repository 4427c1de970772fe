import type { Config } from '../config/schema.js';
import { nameMatcher } from '../config/tool-filter.js';
import { describePlugin, type LoadedPlugin } from '../loader/assemble.js';
import type { PluginInstance } from '../loader/instance.js';
import type { Entry, Kind } from '../model/entry.js';
import { type Finding, type RuleSettings, runRules, type Subject } from '../rules/index.js';
import { clash, strayGlob, strayOverride, strayPath, unusable, type Withheld } from './findings.js';
import { type Holders, uniqueKey } from './holders.js';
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

/** One plugin's place in the registry: its entries tailored, judged and holding their names. */
export class Shelf {
  readonly cases: readonly Case[];
  declared = EMPTY;
  published = EMPTY;
  /** Both together, after the config's filter and the lock. Its findings are the lock's alone. */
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
    this.tailor = new Tailor(plugin.name, plugin.settings, isForeign);
    this.preset = plugin.settings.preset ?? config.preset ?? (isForeign ? 'essential' : 'standard');
    this.fitted = this.tailor.fit(instance.declared, () => false);
    this.lastFitted = this.fitted;
    this.cases = this.casesOf(this.fitted, instance.declared);
  }

  /** Whether its source has yet to publish its first entries. */
  get isAwaited(): boolean {
    return this.plugin.definition?.sources !== undefined && !this.isStocked && !this.isArriving;
  }

  /** Whether its source's first entries are there to be taken in. */
  get isArriving(): boolean {
    return !this.isStocked && this.instance.published.entries.length > 0;
  }

  /** Whether a restock would now serve something that it has withheld. */
  get isWaitOver(): boolean {
    return this.waits.some((isOver) => isOver());
  }

  /** All that holds a name. What is declared may mention what is published, and follows its renames too. */
  entries(): Entry[] {
    const held = new Set(this.declared.entries);
    const { entries } = this.tailor.fit(this.instance.declared, () => false, this.lastFitted.renamed);
    const declared = entries.filter((_, index) => held.has(this.fitted.entries[index] as Entry));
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
    const { holders } = this.stockroom;
    const { entries: untailored, instructions, withheld: unmade } = this.instance.published;
    this.vacate();
    this.isStocked ||= untailored.length > 0;
    this.lastFitted = this.tailor.fit(
      untailored,
      (kind, name) => holders.get(kind, name) !== undefined || isPromised(kind, name),
      this.fitted.renamed,
    );
    const verdicts = this.verdicts.on(this.casesOf(this.lastFitted, untailored));
    this.waits = [];

    const entries: Entry[] = [];
    const withheld = unmade.map((one) => unusable(this.plugin.name, one));
    const warnings: Finding[] = [];
    for (const { entry, findings } of verdicts) {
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

  /** The overrides, the paths in them and the globs of `tools` that match nothing. */
  strays(): Finding[] {
    const { name: plugin, settings } = this.plugin;
    const written = Object.keys(settings.overrides);
    const globs = [...settings.tools.include, ...settings.tools.exclude].filter((glob) => glob !== '*');
    if (written.length + globs.length === 0) return [];
    const { declared, published, dropped } = this.instance;
    const names = [...declared, ...published.entries].map(({ listing }) => listing.name);
    const known = [...names, ...dropped, ...published.withheld.map(({ name }) => name)];
    const paths = new Set([...this.fitted.strayPaths, ...this.lastFitted.strayPaths]);
    return [
      ...written.filter((name) => !known.includes(name)).map((name) => strayOverride(plugin, name, names)),
      ...globs
        .filter((glob) => !known.some(nameMatcher([glob])))
        .map((glob) => strayGlob(plugin, glob, known)),
      ...[...paths].map(([name, path]) => strayPath(plugin, name, path)),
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

  private casesOf({ entries }: Fitted, untailored: readonly Entry[]): Case[] {
    const { rules } = this.plugin.settings;
    return entries.map((entry, index) => {
      const override = this.tailor.overrideOf(entry);
      return {
        entry,
        override,
        untailored: untailored[index] ?? entry,
        preset: this.preset,
        rules: override ? { ...rules, ...override.rules } : rules,
      };
    });
  }

  private claim(entry: Entry): void {
    this.stockroom.holders.claim(entry);
    if (entry.kind === 'tool') this.stockroom.tools.set(entry.listing.name, neighbour(entry));
  }

  private unclaim(entry: Entry): void {
    this.stockroom.holders.release(entry);
    if (entry.kind === 'tool') this.stockroom.tools.delete(entry.listing.name);
  }
}

function withholding(entry: Entry, findings: readonly Finding[]): Withheld {
  return { kind: entry.kind, name: entry.listing.name, findings, entry };
}
