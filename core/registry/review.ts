import type { PluginEntry } from '../config/plugin-entry.js';
import type { Entry } from '../model/entry.js';
import type { Finding } from '../rules/index.js';
import { GuardReport, type Item, reviewEntry, reviewExclusions, reviewUnused } from './guards.js';
import type { Shelf } from './shelf.js';

/** What the config's guards come to, given all that the plugins have now. */
export class GuardReview {
  /** One entry of the config loads several plugins if its `use` is a glob. */
  private readonly entries = new Map<
    PluginEntry,
    { shelves: Shelf[]; seen: (readonly Item[])[]; report: GuardReport }
  >();
  private exclusions = new GuardReport();
  private aboutUnused: readonly Finding[] = [];

  constructor(
    private readonly shelves: readonly Shelf[],
    private readonly excluded: readonly string[],
    private readonly unused: readonly PluginEntry[],
  ) {
    for (const shelf of shelves) {
      const { settings } = shelf.plugin;
      const entry = this.entries.get(settings) ?? { shelves: [], seen: [], report: new GuardReport() };
      entry.shelves.push(shelf);
      this.entries.set(settings, entry);
    }
  }

  /** Until every source has published, a name may be meant for what is to come. */
  get ownFindings(): readonly Finding[] {
    const isComplete = this.shelves.every(({ isKnown }) => isKnown);
    return [...this.aboutUnused, ...(isComplete ? this.exclusions.findings : [])];
  }

  update(): void {
    this.aboutUnused = reviewUnused(this.unused);
    for (const [settings, entry] of this.entries) {
      const { shelves } = entry;
      if (shelves.every(({ items }, index) => items === entry.seen[index])) continue;
      entry.seen = shelves.map(({ items }) => items);
      entry.report = reviewEntry(settings, (shelves[0] as Shelf).naming, entry.seen.flat());
    }
    if (this.excluded.length === 0) return;
    // While the server `b` is down, `b_delete` is no near miss of `a_delete`.
    const awaited = this.shelves.flatMap(({ isKnown, naming: { prefix } }) => (isKnown ? [] : prefix || []));
    this.exclusions = reviewExclusions(
      this.excluded.filter((glob) => !awaited.some((prefix) => glob.startsWith(`${prefix}_`))),
      this.shelves.flatMap(({ items }) => items),
    );
  }

  findingsOf(shelf: Shelf): readonly Finding[] {
    const entry = this.entries.get(shelf.plugin.settings);
    return entry?.shelves[0] === shelf && entry.shelves.every(({ isKnown }) => isKnown)
      ? entry.report.findings
      : [];
  }

  /** Why an entry must not be served, if it must not. No findings: the operator has asked for that. */
  objectionTo(shelf: Shelf, { original }: Entry): readonly Finding[] | undefined {
    return (
      this.entries.get(shelf.plugin.settings)?.report.barred.get(original) ??
      this.exclusions.barred.get(original)
    );
  }

  /** Differs whenever `objectionTo` may answer differently for one of the shelf's entries. */
  versionFor(shelf: Shelf): unknown[] {
    const { barred } = this.exclusions;
    const own =
      barred.size > 0
        ? shelf.items.filter((one) => one.tailored && barred.has(one.tailored.entry.original))
        : [];
    return [this.entries.get(shelf.plugin.settings)?.report, ...own];
  }
}
