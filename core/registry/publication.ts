// The one path by which entries enter the registry: tailor them, check them with the rules, claim their names.
import { isDeepStrictEqual } from 'node:util';
import type { Published } from '../loader/instance.js';
import type { Entry } from '../model/entry.js';
import type { Finding, RuleSettings, Severity } from '../rules/index.js';
import { clash, unusable, type Withheld, withholding } from './findings.js';
import { checkEntries, isError } from './judging.js';
import type { NameTable } from './name-table.js';
import type { TailoredEntry } from './tailoring.js';

/** What a plugin has offered, after the operator's tailoring. */
export interface Offer extends Pick<Published, 'withheld' | 'instructions'> {
  readonly entries: readonly TailoredEntry[];
  readonly instructionFindings: readonly Finding[];
}

/** One set of a plugin's entries. What it declares is its first publication; what its source publishes is the second. */
export class Publication {
  offer: Offer = { entries: [], withheld: [], instructionFindings: [] };
  /** The entries that hold their names. */
  accepted: Entry[] = [];
  withheld: Withheld[] = [];
  /** Set by `claim`, unless a rule withholds them. */
  instructions: string | undefined;
  private ruleFindings = new Map<TailoredEntry, readonly Finding[]>();
  /** The findings that `claim` adds to those of the rules: name clashes, and what a source could not convert. */
  private claimFindings: Finding[] = [];
  /** Each tells whether a withheld entry could now be accepted: its name is free, or its sibling has appeared. */
  private unblockers: (() => boolean)[] = [];

  constructor(
    private readonly plugin: string,
    private readonly tableFor: (entry: Entry) => NameTable,
    private readonly settings: RuleSettings,
  ) {}

  /**
   * Runs the rules on the entries that are new or have changed since the last check. Publications that are checked
   * together can name each other's tools. Returns the findings about the config's `siblings`.
   */
  static check(publications: readonly Publication[], settings: RuleSettings): readonly Finding[] {
    const changed = publications.flatMap((publication) => publication.reuseFindings());
    const unchangedTools = new Set(
      publications
        .flatMap(({ ruleFindings }) => [...ruleFindings.keys()])
        .flatMap(({ entry }) => (entry.kind === 'tool' ? entry.listing.name : [])),
    );
    const others = { has: (name: string) => unchangedTools.has(name) || settings.others?.has(name) === true };
    const findings = checkEntries(changed, { ...settings, others });
    for (const publication of publications) {
      const { offer, ruleFindings: kept } = publication;
      publication.ruleFindings = new Map(
        offer.entries.map((one) => [one, kept.get(one) ?? findings.get(one) ?? []]),
      );
    }
    return findings.get(undefined) ?? [];
  }

  get findings(): Finding[] {
    return [...this.ruleFindings.values(), this.offer.instructionFindings, this.claimFindings].flat();
  }

  /** Whether checking and claiming again would accept an entry that is withheld now. */
  get isUnblocked(): boolean {
    return this.unblockers.some((isUnblocked) => isUnblocked());
  }

  ignoreRule(id: string): void {
    for (const [one, findings] of this.ruleFindings)
      this.ruleFindings.set(
        one,
        findings.filter(({ rule }) => rule !== id),
      );
  }

  /** Accepts each checked entry that has no error and whose name is free, and withholds the others. */
  claim(severityOfClash: (one: TailoredEntry, rival: Entry) => Severity): void {
    const { plugin, offer } = this;
    this.withheld = offer.withheld.map((one) => unusable(plugin, one));
    this.claimFindings = this.withheld.flatMap(({ findings }) => findings);
    this.unblockers = [];
    for (const one of offer.entries) {
      const { entry } = one;
      const table = this.tableFor(entry);
      const rival = table.rivalOf(entry);
      // A declared entry's error rejects the whole plugin. It takes its name first, so that any clash is reported too.
      const errors = entry.origin === 'source' ? (this.ruleFindings.get(one) ?? []).filter(isError) : [];
      if (rival) {
        const finding = clash(entry, rival, severityOfClash(one, rival));
        this.claimFindings.push(finding);
        this.withheld.push(withholding(entry, [finding]));
        this.unblockers.push(() => !table.rivalOf(entry));
      } else if (errors.length > 0) {
        this.withheld.push(withholding(entry, errors));
        this.unblockers.push(...this.missingSiblings(entry).map((name) => () => this.exists(name)));
      } else {
        this.accepted.push(entry);
        table.claim(entry);
      }
    }
    const errors = offer.instructionFindings.filter(isError);
    if (errors.length > 0) this.withheld.push({ kind: 'instructions', name: plugin, findings: errors });
    else this.instructions = offer.instructions;
  }

  /** Gives up its names until the next `claim`. The findings stay, as they say why a plugin was rejected. */
  release(): void {
    for (const entry of this.accepted) this.tableFor(entry).release(entry);
    this.accepted = [];
    this.withheld = [];
    this.instructions = undefined;
  }

  /** Keeps the findings of the entries that are as they were at the last check, and returns the other entries. */
  private reuseFindings(): TailoredEntry[] {
    const earlier = new Map(
      [...this.ruleFindings].map(([{ entry }, findings]) => [idOf(entry), { entry, findings }]),
    );
    this.ruleFindings = new Map();
    for (const one of this.offer.entries) {
      const last = earlier.get(idOf(one.entry));
      // A sibling that was missing may have appeared since, so that finding is never reused.
      if (
        last &&
        looksAlike(last.entry, one.entry) &&
        !last.findings.some(({ rule }) => rule === 'sibling-reference')
      )
        this.ruleFindings.set(one, last.findings);
    }
    return this.offer.entries.filter((one) => !this.ruleFindings.has(one));
  }

  private missingSiblings({ siblings = [], listing }: Entry): string[] {
    const paired = this.settings.siblings?.filter((pair) => pair.includes(listing.name)).flat() ?? [];
    return [...siblings, ...paired].filter((name) => !this.exists(name));
  }

  private exists(tool: string): boolean {
    return this.settings.others?.has(tool) === true || this.settings.overlooks?.(tool) === true;
  }
}

function idOf({ kind, listing }: Entry): string {
  return `${kind} ${listing.name} ${listing.uri ?? listing.uriTemplate}`;
}

/** Whether the rules would see no difference between two entries. */
function looksAlike(one: Entry, other: Entry): boolean {
  const checkedParts = ({ listing, siblings, input }: Entry) => [listing, siblings, input.advertised];
  return one === other || isDeepStrictEqual(checkedParts(one), checkedParts(other));
}
