import { Catalog } from './catalog.js';
import { RULES } from './checks/index.js';
import type { RuleId } from './presets.js';
import type { Profile } from './profile.js';
import type { SubjectProblem } from './rule.js';
import type { Finding, RuleSettings, Severity, Subject } from './types.js';

export { describeClash } from './checks/tool-name.js';
export { PRESETS, RULE_IDS, type RuleId } from './presets.js';
export { tokensOf } from './tokens.js';
export type * from './types.js';

interface Ruling {
  readonly rule: RuleId;
  readonly severity: Severity;
  readonly problem: SubjectProblem;
}

/** Every finding, in the order of the subjects. A malformed subject gives findings, never an exception. */
export function runRules(subjects: readonly Subject[], settings: RuleSettings = {}): Finding[] {
  return [...judge(subjects, settings).values()].flat();
}

/** The findings of each subject that has any. Those about the config's pairs alone come last, under `undefined`. */
export function judge(
  subjects: readonly Subject[],
  settings: RuleSettings = {},
): Map<Subject | undefined, Finding[]> {
  const catalog = new Catalog(subjects, settings);
  const rulings = new Map<Profile | undefined, Ruling[]>(catalog.profiles.map((profile) => [profile, []]));
  rulings.set(undefined, []);
  for (const ruling of rulingsIn(catalog)) {
    (rulings.get(ruling.problem.on) ?? rulings.get(undefined))?.push(ruling);
  }
  const faulty = [...rulings].filter(([, own]) => own.length > 0);
  return new Map(faulty.map(([profile, own]) => [profile?.subject, oneForEachDefect(own).map(toFinding)]));
}

function* rulingsIn(catalog: Catalog): Iterable<Ruling> {
  const isWanted = (severity: Severity | 'off'): severity is Severity =>
    severity === 'error' || (severity === 'warn' && !catalog.settings.onlyErrors);
  for (const { id, check, checkTool } of RULES) {
    const isOn = (profile: Profile) => isWanted(profile.severityOf(id));
    const profiles = catalog.profiles.filter(isOn);
    // With no subject at all, the config's pairs are still to be judged.
    if (profiles.length === 0 && catalog.profiles.length > 0) continue;
    const tools = profiles.length === catalog.profiles.length ? catalog.tools : catalog.tools.filter(isOn);
    const problems = checkTool
      ? tools.flatMap((on) => Array.from(checkTool(on), (problem) => ({ ...problem, on })))
      : (check?.({ profiles, tools }, catalog) ?? []);
    for (const problem of problems) {
      const set = problem.on.severityOf(id);
      const severity = problem.isAdvice && set === 'error' ? 'warn' : set;
      if (isWanted(severity)) yield { rule: id, severity, problem };
    }
  }
}

/** Of the rules that see one defect, the first of the gravest speaks. */
function oneForEachDefect(rulings: readonly Ruling[]): Ruling[] {
  const speakers = new Map<string | undefined, Ruling>();
  for (const ruling of rulings) {
    const earlier = speakers.get(ruling.problem.defect);
    if (!earlier || (earlier.severity === 'warn' && ruling.severity === 'error')) {
      speakers.set(ruling.problem.defect, ruling);
    }
  }
  return rulings.filter((ruling) => !ruling.problem.defect || speakers.get(ruling.problem.defect) === ruling);
}

function toFinding({ rule, severity, problem: { on, at, params, message, fix } }: Ruling): Finding {
  const { plugin, kind } = on.subject;
  const location = on.subject.locate?.(at?.top);
  return {
    rule,
    severity,
    ...(plugin !== undefined && { plugin }),
    kind,
    tool: on.name,
    ...(at && { param: at.path }),
    ...(params && params.length > 1 && { params }),
    message,
    fix,
    ...(location && { location }),
  };
}
