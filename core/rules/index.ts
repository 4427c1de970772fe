// Runs the rules over listings, and gives each problem its severity.
import { RULES } from './checks/index.js';
import { RuleContext } from './context.js';
import type { ParsedSubject } from './parsed-subject.js';
import { type RuleId, severityOf } from './presets.js';
import type { SubjectProblem } from './rule.js';
import type { Finding, RuleSettings, Severity, Subject } from './types.js';

export { describeClash } from './checks/tool-name.js';
export { PRESETS, RULE_IDS, type RuleId } from './presets.js';
export { tokensOf } from './tokens.js';
export type * from './types.js';

interface RatedProblem {
  readonly rule: RuleId;
  readonly severity: Severity;
  readonly problem: SubjectProblem;
}

/** Every finding, in the order of the subjects. A malformed subject gives findings, never an exception. */
export function runRules(subjects: readonly Subject[], settings: RuleSettings = {}): Finding[] {
  return [...judge(subjects, settings).values()].flat();
}

/**
 * The findings of each subject that has any. Those about the config's `siblings` alone come last, under `undefined`.
 */
export function judge(
  subjects: readonly Subject[],
  settings: RuleSettings = {},
): Map<Subject | undefined, Finding[]> {
  const context = new RuleContext(subjects, settings);
  const problems = new Map<ParsedSubject | undefined, RatedProblem[]>(
    context.subjects.map((parsed) => [parsed, []]),
  );
  problems.set(undefined, []);
  for (const rated of ratedProblemsIn(context)) {
    (problems.get(rated.problem.on) ?? problems.get(undefined))?.push(rated);
  }
  const faulty = [...problems].filter(([, own]) => own.length > 0);
  return new Map(faulty.map(([parsed, own]) => [parsed?.subject, oneForEachDefect(own).map(toFinding)]));
}

const COMPARING = RULES.filter(({ check, ignoresOthers }) => check && !ignoresOthers);

/** Whether a run finds only errors, and the same ones in this subject whatever other tools there are. */
export function isJudgedAlone(subject: Subject, settings: RuleSettings): boolean {
  const compares = COMPARING.some(({ id }) => severityOf(id, subject, settings) === 'error');
  return Boolean(settings.onlyErrors && settings.areNamesUnique) && !compares;
}

function* ratedProblemsIn(context: RuleContext): Iterable<RatedProblem> {
  const isWanted = (severity: Severity | 'off'): severity is Severity =>
    severity === 'error' || (severity === 'warn' && !context.settings.onlyErrors);
  for (const { id, check, checkTool } of RULES) {
    const isOn = (parsed: ParsedSubject) => isWanted(parsed.severityOf(id));
    const subjects = context.subjects.filter(isOn);
    // With no subjects the rules still run, to check the config's `siblings`.
    if (subjects.length === 0 && context.subjects.length > 0) continue;
    const tools = subjects.length === context.subjects.length ? context.tools : context.tools.filter(isOn);
    const problems = checkTool
      ? tools.flatMap((on) => Array.from(checkTool(on), (problem) => ({ ...problem, on })))
      : (check?.({ subjects, tools }, context) ?? []);
    for (const problem of problems) {
      const set = problem.on.severityOf(id);
      const severity = problem.isAdvice && set === 'error' ? 'warn' : set;
      if (isWanted(severity)) yield { rule: id, severity, problem };
    }
  }
}

/** When several rules report one defect, this keeps the first error, or else the first warning. */
function oneForEachDefect(problems: readonly RatedProblem[]): RatedProblem[] {
  const reporters = new Map<string | undefined, RatedProblem>();
  for (const rated of problems) {
    const earlier = reporters.get(rated.problem.defect);
    if (!earlier || (earlier.severity === 'warn' && rated.severity === 'error')) {
      reporters.set(rated.problem.defect, rated);
    }
  }
  return problems.filter((rated) => !rated.problem.defect || reporters.get(rated.problem.defect) === rated);
}

function toFinding({ rule, severity, problem: { on, at, params, message, fix } }: RatedProblem): Finding {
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
