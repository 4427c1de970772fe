// Runs the rules of `core/rules` on tailored entries.
import type { Entry } from '../model/entry.js';
import { type Finding, judge, type RuleSettings, type Subject } from '../rules/index.js';
import type { TailoredEntry } from './tailoring.js';

/** By entry, for those that have any. The findings about the config's `siblings` are under `undefined`. */
type Findings = Map<TailoredEntry | undefined, Finding[]>;

export function checkEntries(entries: readonly TailoredEntry[], settings: RuleSettings): Findings {
  const findings = checkAs(entries, ({ entry }) => entry, settings);
  const hasErrors = [...findings.values()].some((some) => some.some(isError));
  if (!hasErrors || entries.every(({ entry, untailored }) => entry === untailored)) return findings;

  // Tailoring must not make a valid entry invalid, as the prefix `delete` would. So an error counts only if the
  // untailored entry has it too, or the operator wrote the text.
  const before = checkAs(entries, ({ untailored }) => untailored, { ...settings, siblings: [] });
  const pairs = new Set(settings.siblings?.flat());
  for (const [one, own] of findings) {
    if (!one) continue;
    const counts = (finding: Finding) =>
      !isError(finding) ||
      isAboutOverride(finding, one, pairs) ||
      before.get(one)?.some(({ rule, severity }) => rule === finding.rule && severity === 'error');
    findings.set(one, own.filter(counts));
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

/** Whether a finding may be about text that the operator wrote in an override. */
function isAboutOverride(
  { rule }: Finding,
  { entry, override }: TailoredEntry,
  pairs: ReadonlySet<string>,
): boolean {
  const { name, title, description, params, annotations } = override ?? {};
  if (rule === 'sibling-reference') return description !== undefined || pairs.has(entry.listing.name);
  return [name, title, description, params, annotations].some((written) => written !== undefined);
}

function checkAs(
  entries: readonly TailoredEntry[],
  entryOf: (one: TailoredEntry) => Entry,
  settings: RuleSettings,
): Findings {
  const subjects = new Map(entries.map((one) => [subjectOf(entryOf(one), one), one]));
  const findings = judge([...subjects.keys()], { ...settings, areNamesUnique: true });
  return new Map([...findings].map(([subject, own]) => [subject && subjects.get(subject), own]));
}
