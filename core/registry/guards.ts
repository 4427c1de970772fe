// A guard is an `exclude`, an override with `scopes` or `fixed`, or one of a plugin's `guards`. A typo in one must not
// leave a tool open, so this finds those that match nothing, and blocks the entries that they were probably meant for.
import { includeMatcher, type Names, type Naming, namesOf, patternMatcher } from '../config/names.js';
import { bare, nearMisses } from '../config/near-miss.js';
import { hasGuards, isGuard, type PluginEntry } from '../config/plugin-entry.js';
import { alternativesOf, nameMatcher } from '../config/tool-filter.js';
import { didYouMean } from '../diagnostics/suggest.js';
import type { Listing } from '../model/entry.js';
import type { ToolGuard } from '../model/hooks.js';
import { clip } from '../model/json.js';
import type { Finding } from '../rules/index.js';
import type { PathUse } from './override.js';
import type { TailoredEntry } from './tailoring.js';

const CORRECT = 'Correct or remove it. `flowforge-mcp list` shows the names.';

/** A tool, prompt or resource that a plugin has now. One that was dropped or could not be converted has only names. */
export type Item = Pick<TailoredEntry, 'kind' | 'names' | 'listed'> & Partial<TailoredEntry>;

type Guard = Partial<Pick<ToolGuard, 'rule' | 'withholds'>>;

export class GuardReport {
  readonly findings: Finding[] = [];
  /** What must not be served, by `Entry.original`. One with no finding is simply excluded by the config. */
  readonly blocked = new Map<Listing, readonly Finding[]>();
  /** What must not be served in some profiles, with their names. */
  readonly blockedIn = new Map<Listing, readonly string[]>();

  constructor(private readonly plugin?: string) {}

  block(items: readonly Item[], ...findings: Finding[]): void {
    for (const { entry } of items)
      if (entry) this.blocked.set(entry.original, [...(this.blocked.get(entry.original) ?? []), ...findings]);
  }

  add(
    isGuard: boolean,
    about: Pick<Finding, 'tool' | 'message' | 'fix' | 'param'> & Partial<Finding>,
  ): Finding {
    const { plugin } = this;
    const severity = isGuard ? 'error' : 'warn';
    const finding: Finding = {
      rule: 'override',
      severity,
      kind: 'tool',
      ...(plugin && { plugin }),
      ...about,
    };
    this.findings.push(finding);
    return finding;
  }

  /** Reports a name or glob that matches none of the items. If it is a guard, its near misses are blocked. */
  addUnmatched(
    isGuard: boolean,
    written: string,
    problem: string,
    items: readonly Item[],
    { rule = 'override', withholds }: Guard = {},
  ): void {
    const near = nearMisses(written, items, ({ names }) => names);
    const hint = near[0]
      ? ` Did you mean "${clip(near[0].listed)}"?`
      : didYouMean(
          written,
          items.map(({ listed }) => listed),
        );
    const finding = this.add(isGuard, { rule, tool: written, message: problem + hint, fix: CORRECT });
    if (isGuard) this.withhold(near, finding, withholds);
  }

  /** Reports and blocks tools that a guard would match if a name clash had not renamed them. */
  addClashed(guard: string, missed: readonly Item[], { rule = 'override', withholds }: Guard = {}): void {
    const message = `"${guard}" fits a name that several tools have come to, so that each now ends in a hash.`;
    const fix = `Name those that you mean: ${missed.map(({ listed }) => listed).join(', ')}.`;
    this.withhold(missed, this.add(true, { rule, tool: guard, message, fix }), withholds);
  }

  private withhold(items: readonly Item[], finding: Finding, where: Guard['withholds'] = true): void {
    if (typeof where === 'boolean') this.block(where ? items : [], finding);
    else
      for (const { original } of items.flatMap(({ entry }) => entry ?? []))
        this.blockedIn.set(original, [...(this.blockedIn.get(original) ?? []), ...where]);
  }
}

/** Checks one entry of the config's `plugins` against the items of all the plugins that it loads. */
export function checkConfigEntry(settings: PluginEntry, naming: Naming, items: readonly Item[]): GuardReport {
  const report = new GuardReport(naming.plugin);
  const tools = items.filter(({ kind }) => kind === 'tool');
  const unhashed = namesBeforeClash(naming, tools);
  /** Blocks the tools that this guard would match if a name clash had not renamed them. Returns whether there are any. */
  const blockClashed = (guard: string) => {
    const matches = patternMatcher(guard);
    const missed = [...unhashed].flatMap(([item, names]) =>
      matches(names) && !matches(item.names) ? item : [],
    );
    if (missed.length > 0) report.addClashed(guard, missed);
    return missed.length > 0;
  };
  for (const [written, override] of Object.entries(settings.overrides)) {
    for (const key of items.some(({ names }) => names.includes(written))
      ? [written]
      : alternativesOf(written)) {
      const matches = patternMatcher(key);
      if (isGuard(override) && blockClashed(key)) continue;
      if (!items.some(({ names }) => matches(names)))
        report.addUnmatched(isGuard(override), key, `The override "${key}" matches nothing.`, items);
    }
  }
  for (const glob of settings.tools.include.filter((one) => one !== '*')) {
    const matches = includeMatcher(naming, glob);
    if (!tools.some(({ names }) => matches(names)))
      report.addUnmatched(false, glob, `In \`tools.include\`, "${glob}" matches no tool.`, tools);
  }
  const mayBeClients = naming.isForeign ? " It may come from a mounted client's file or settings." : '';
  for (const glob of settings.tools.exclude.filter((one) => one !== '*').flatMap(alternativesOf)) {
    const matches = patternMatcher(glob);
    const matched = tools.filter(({ names }) => matches(names));
    // The loader applied `exclude` before names were hashed, so a glob on a hashed name takes effect only here.
    report.block(matched);
    if (!blockClashed(glob) && matched.length === 0)
      report.addUnmatched(
        true,
        glob,
        `In \`tools.exclude\`, "${glob}" matches no tool.${mayBeClients}`,
        tools,
      );
  }
  if (settings.scopes.length > 0 && items.length === 0) {
    const message = 'Its `scopes` guard nothing, as it has no tool, prompt or resource.';
    report.add(true, {
      tool: naming.plugin,
      message,
      fix: 'Give them to the plugins that they are meant for.',
    });
  }
  checkPaths(report, items);
  for (const item of items) {
    const { conflict, fixedUri } = item;
    if (conflict)
      report.block([item], report.add(true, { tool: item.listed, message: conflict, fix: 'Remove one.' }));
    // A server may also list the URIs of a template one by one.
    if (fixedUri && naming.isForeign) {
      const isExcluded = (uri?: string) => uri !== undefined && fixedUri.excludes(uri);
      report.block(items.filter(({ entry }) => isExcluded(entry?.listing.uri)));
    }
  }
  return report;
}

/** Checks the config's entries whose `use` is a glob that has loaded no plugin. */
export function checkUnused(entries: readonly PluginEntry[]): Finding[] {
  const report = new GuardReport();
  for (const { use } of entries.filter(hasGuards)) {
    const message = `The entry "${use}" has guards, and loads no plugin.`;
    report.add(true, { tool: String(use), message, fix: 'Correct or remove it.' });
  }
  return report.findings;
}

/** Checks the config's top-level `tools.exclude`, which matches listed names only. */
export function checkExclusions(globs: readonly string[], items: readonly Item[]): GuardReport {
  const report = new GuardReport();
  const tools = items.filter(({ kind }) => kind === 'tool');
  for (const glob of globs.filter((one) => one !== '*').flatMap(alternativesOf)) {
    const matches = nameMatcher([glob]);
    if (!tools.some(({ listed }) => matches(listed)))
      report.addUnmatched(true, glob, `In the config's \`tools.exclude\`, "${glob}" matches no tool.`, tools);
  }
  return report;
}

/** When two operations of an API get the same name, both get a hash suffix. This gives their names without it. */
export function namesBeforeClash(naming: Naming, tools: readonly Item[]): Map<Item, Names> {
  const groups = new Map<string, Item[]>();
  for (const tool of naming.isForeign ? tools : []) {
    const stem = /^(.+)_[\da-f]{6}$/.exec(tool.names[0] ?? '')?.[1];
    if (stem) (groups.get(stem) ?? groups.set(stem, []).get(stem))?.push(tool);
  }
  const clashes = [...groups].filter(([, group]) => group.length > 1);
  return new Map(clashes.flatMap(([stem, group]) => group.map((tool) => [tool, namesOf(naming, stem)])));
}

/** Checks the dotted paths in `params` and `fixed`. Under a glob, one item with that parameter is enough. */
function checkPaths(report: GuardReport, items: readonly Item[]): void {
  const groups = new Map<string, { item: Item; use: PathUse }[]>();
  for (const item of items) {
    for (const use of item.paths ?? []) {
      const id = JSON.stringify([use.match.key, use.dotted, use.isFixed]);
      (groups.get(id) ?? groups.set(id, []).get(id))?.push({ item, use });
    }
  }
  for (const uses of groups.values()) {
    const { match, dotted, isFixed } = (uses[0] as { use: PathUse }).use;
    const isFound = uses.some(({ use }) => !use.miss);
    const meant = uses.flatMap(({ item, use: { miss, match: own } }) => {
      const { step = '', choices = [], elsewhere } = miss ?? {};
      if (elsewhere && isFixed) return { item, name: elsewhere };
      const [name] =
        isFound && own.by !== 'name'
          ? choices.filter((choice) => bare(choice) === bare(step))
          : nearMisses(step, choices, (choice) => [choice]);
      return name === undefined ? [] : { item, name };
    });
    if (isFound && meant.length === 0) continue;
    // A schema that declares no parameters accepts the fixed value under any key, so the guard still works.
    const holds = uses.some(({ use: { miss } }) => miss?.isSent && miss.choices.length === 0);
    const hint = meant[0] ? ` of ${meant[0].item.listed}. Did you mean "${clip(meant[0].name)}"?` : '.';
    const finding = report.add(isFixed && (!holds || meant.length > 0), {
      tool: match.key,
      param: dotted,
      message: `In the override "${match.key}", "${dotted}" matches no parameter${hint}`,
      fix: meant[0]
        ? 'Correct it, or fix that parameter as well.'
        : 'Write a dotted path, such as "filter.state".',
    });
    if (isFixed)
      report.block(
        meant.map(({ item }) => item),
        finding,
      );
  }
}
