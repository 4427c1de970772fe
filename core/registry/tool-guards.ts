// Checks the globs of the plugins' `guards` against every plugin's tools.
import { prefixed } from '../config/names.js';
import { alternativesOf } from '../config/tool-filter.js';
import { type GuardedTool, guardMatcher } from '../config/tool-guard.js';
import type { ToolGuard } from '../model/hooks.js';
import { GuardReport, type Item, namesBeforeClash } from './guards.js';
import type { Registration } from './registration.js';

/** For each glob of a guard, the tool that it matched last time. Trying that first saves a search at each publish. */
const lastMatches = new WeakMap<ToolGuard, Map<string, Item | undefined>>();

/** `isDue` is `false` for a glob that names a server which has yet to publish. */
export function checkToolGuards(
  guards: readonly ToolGuard[],
  registrations: readonly Registration[],
  isDue: (glob: string) => boolean,
): GuardReport {
  const report = new GuardReport();
  const tools = new Map<Item, GuardedTool>();
  /** The tools that a clash within an API has hashed, as a guard would see them if they had a former name. */
  const clashed = new Map<Item, GuardedTool>();
  for (const { items, naming, instance } of guards.length > 0 ? registrations : []) {
    const own = items.filter(({ kind }) => kind === 'tool');
    for (const item of own) tools.set(item, item.entry ?? { listing: { name: item.listed } });
    for (const [item, [stem = '']] of namesBeforeClash(naming, own))
      clashed.set(item, { listing: { name: item.listed }, formerName: prefixed(naming, stem) });
    for (const tool of instance.extensions.metaTools)
      tools.set({ kind: 'tool', names: [tool.listing.name], listed: tool.listing.name }, tool);
  }
  for (const guard of guards) {
    const isGuarded = guardMatcher(guard.tools);
    const missed = [...clashed].filter(
      ([item, tool]) => isGuarded(tool) && !isGuarded(tools.get(item) as GuardedTool),
    );
    const last = lastMatches.get(guard) ?? new Map<string, Item | undefined>();
    lastMatches.set(guard, last);
    for (const written of guard.tools.filter((glob) => glob !== '*')) {
      // A `!glob` that matches nothing exempts nothing, which leaves no tool open.
      const isExemption = written.startsWith('!');
      for (const glob of alternativesOf(written.slice(Number(isExemption))).filter(isDue)) {
        const matches = guardMatcher([glob]);
        const meant = missed.flatMap(([item, tool]) => (!isExemption && matches(tool) ? item : []));
        const problem = `In ${guard.name}, "${glob}" matches no tool.`;
        const fits = (item?: Item) => item && tools.has(item) && matches(tools.get(item) as GuardedTool);
        if (!fits(last.get(glob))) last.set(glob, [...tools.keys()].find(fits));
        if (meant.length > 0) report.addClashed(glob, meant, guard);
        else if (!last.get(glob)) report.addUnmatched(!isExemption, glob, problem, [...tools.keys()], guard);
      }
    }
  }
  return report;
}
