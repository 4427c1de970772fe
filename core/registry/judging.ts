import type { Override } from '../config/plugin-entry.js';
import type { Entry } from '../model/entry.js';
import { type Finding, judge, type RuleSettings, type Subject } from '../rules/index.js';

/** An entry after tailoring, with how the operator wants it judged. */
export interface Case extends Pick<Subject, 'preset' | 'rules'> {
  readonly entry: Entry;
  /** The same before tailoring. */
  readonly untailored: Entry;
  readonly override: Override | undefined;
}

/** The findings of each case that has any. Under `undefined` are those about the config's `siblings`. */
export function judgeCases(cases: readonly Case[], settings: RuleSettings): Map<Case | undefined, Finding[]> {
  const findings = judgeAs(cases, ({ entry }) => entry, settings);
  const hasErrors = [...findings.values()].some((some) => some.some(isError));
  if (!hasErrors || cases.every(({ entry, untailored }) => entry === untailored)) return findings;

  // Tailoring must not make a valid entry invalid, as a prefix that reads like a verb would.
  const before = judgeAs(cases, ({ untailored }) => untailored, { ...settings, siblings: [] });
  const pairs = new Set(settings.siblings?.flat());
  for (const [one, own] of findings) {
    if (!one) continue;
    const stands = (finding: Finding) =>
      !isError(finding) ||
      isOperators(finding, one, pairs) ||
      before.get(one)?.some(({ rule, severity }) => rule === finding.rule && severity === 'error');
    findings.set(one, own.filter(stands));
  }
  return findings;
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

/** Whether a finding may be about the operator's own words, which are judged like any others. */
function isOperators({ rule }: Finding, { entry, override }: Case, pairs: ReadonlySet<string>): boolean {
  const { name, title, description, params, annotations } = override ?? {};
  if (rule === 'sibling-reference') return description !== undefined || pairs.has(entry.listing.name);
  return [name, title, description, params, annotations].some((written) => written !== undefined);
}

function judgeAs(
  cases: readonly Case[],
  entryOf: (one: Case) => Entry,
  settings: RuleSettings,
): Map<Case | undefined, Finding[]> {
  const subjects = new Map(cases.map((one) => [subjectOf(entryOf(one), one), one]));
  const findings = judge([...subjects.keys()], { ...settings, areNamesUnique: true });
  return new Map([...findings].map(([subject, own]) => [subject && subjects.get(subject), own]));
}
