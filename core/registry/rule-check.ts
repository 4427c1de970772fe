// Runs the rules of `core/rules` on tailored entries.

import { isDeepStrictEqual } from 'node:util';
import { type Entry, keyOf } from '../model/entry.js';
import { perObject } from '../model/memoize.js';
import { type Finding, judge, type RuleSettings, type Subject } from '../rules/index.js';
import type { TailoredEntry } from './tailoring.js';

/**
 * Sets the `findings` of each entry, and returns those about the config's `siblings`. An entry that is unchanged since
 * the `previous` publication keeps its findings, and the rules do not read it again.
 */
export function checkEntries(
  entries: readonly TailoredEntry[],
  settings: RuleSettings,
  previous: readonly TailoredEntry[] = [],
  run: typeof judge = judge,
): readonly Finding[] {
  const earlier = new Map(previous.map((one) => [idOf(one), one]));
  const unchangedTools = new Set<string>();
  for (const one of entries) {
    const last = earlier.get(idOf(one));
    one.findings = last && canReuse(last, one) ? last.findings : undefined;
    if (one.findings && one.kind === 'tool') unchangedTools.add(one.listed);
  }
  const changed = entries.filter(({ findings }) => !findings);
  const others = { has: (name: string) => unchangedTools.has(name) || settings.others?.has(name) === true };
  const findings = runOn(changed, 'entry', { ...settings, others }, run);

  // Tailoring must not make a valid entry invalid, as the prefix `delete` would. So an error counts only if the
  // untailored entry has it too, or the operator wrote the text.
  const hasErrors = [...findings.values()].some((some) => some.some(isError));
  const isTailored = changed.some(({ entry, untailored }) => entry !== untailored);
  const before =
    hasErrors && isTailored && runOn(changed, 'untailored', { ...settings, others, siblings: [] }, run);
  for (const one of changed) {
    const counts = (finding: Finding) =>
      !before ||
      !isError(finding) ||
      isAboutOverride(finding, one, settings) ||
      before.get(one)?.some(({ rule, severity }) => rule === finding.rule && severity === 'error');
    one.findings = findings.get(one)?.filter(counts) ?? [];
  }
  return findings.get(undefined) ?? [];
}

/** How many entries are checked again at once. A rule that compares tools sees only these, and more would hold up calls. */
const GROUP = 500;
const placesIn = perObject(
  (offered: readonly TailoredEntry[]) => new Map(offered.map((one, at) => [one.entry.original, at])),
);
const rechecked = new WeakMap<TailoredEntry, TailoredEntry>();

/** The findings of one of `offered`. With `settings` the rules run on its group again, once. */
export function findingsAbout(
  { original }: Entry,
  offered: readonly TailoredEntry[],
  settings: RuleSettings | undefined,
): readonly Finding[] {
  const place = placesIn(offered).get(original) ?? -1;
  const one = offered[place];
  if (one && settings && !rechecked.has(one)) {
    const start = place - (place % GROUP);
    const copies = new Map(offered.slice(start, start + GROUP).map((each) => [each, { ...each }]));
    checkEntries([...copies.values()], settings);
    for (const [each, copy] of copies) rechecked.set(each, copy);
  }
  return (one && (rechecked.get(one) ?? one).findings) ?? [];
}

/** Whether a source published it, as opposed to its plugin declaring it. */
export function isPublished({ origin }: Entry): boolean {
  return origin === 'source';
}

export function isError({ severity }: Finding): boolean {
  return severity === 'error';
}

/** The entry as the rules see it. */
export function subjectOf(entry: Entry, { preset, rules }: Pick<Subject, 'preset' | 'rules'> = {}): Subject {
  const { kind, listing, siblings, input, owner, locate } = entry;
  return {
    kind,
    name: listing.name,
    title: listing.title,
    description: listing.description,
    inputSchema: listing.inputSchema ?? input.advertised,
    outputSchema: listing.outputSchema,
    annotations: listing.annotations as Subject['annotations'],
    uri: listing.uri ?? listing.uriTemplate,
    plugin: owner.name,
    listing,
    siblings,
    preset,
    rules,
    locate,
  };
}

/** Names one entry across publications. A source may publish an equal entry as a new object. */
function idOf({ untailored, kind, listed, entry }: TailoredEntry): Entry | string {
  return isPublished(entry) ? `${kind} ${listed} ${keyOf(entry)}` : untailored;
}

function canReuse(last: TailoredEntry, { entry }: TailoredEntry): boolean {
  // Declared entries are checked once, at startup.
  if (!isPublished(entry)) return true;
  // A sibling that was missing may have appeared since.
  if (last.findings?.some(({ rule }) => rule === 'sibling-reference')) return false;
  const checkedParts = ({ listing, siblings, input }: Entry) => [listing, siblings, input.advertised];
  return last.entry === entry || isDeepStrictEqual(checkedParts(last.entry), checkedParts(entry));
}

/** Whether a finding may be about text that the operator wrote in the config. */
function isAboutOverride({ rule }: Finding, one: TailoredEntry, { siblings = [] }: RuleSettings): boolean {
  const { name, title, description, params, annotations } = one.override ?? {};
  if (rule === 'sibling-reference') return description !== undefined || siblings.flat().includes(one.listed);
  return [name, title, description, params, annotations].some((written) => written !== undefined);
}

function runOn(
  entries: readonly TailoredEntry[],
  form: 'entry' | 'untailored',
  settings: RuleSettings,
  run: typeof judge,
): Map<TailoredEntry | undefined, Finding[]> {
  const subjects = new Map(entries.map((one) => [subjectOf(one[form], one), one]));
  const findings = run([...subjects.keys()], { ...settings, areNamesUnique: true });
  return new Map([...findings].map(([subject, own]) => [subject && subjects.get(subject), own]));
}
