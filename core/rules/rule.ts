// The interface that each file in `checks/` implements.
import type { Place } from '../schema/walk.js';
import type { RuleContext } from './context.js';
import type { ParsedSubject } from './parsed-subject.js';
import type { RuleId } from './presets.js';

/** What a rule found, before the preset and the operator's settings give it a severity. */
export interface Problem {
  readonly at?: Place;
  /** The paths of all the parameters that it is about, if there are several. */
  readonly params?: readonly string[];
  readonly message: string;
  readonly fix: string;
  /** It goes beyond what the preset demands, so it is a warning even where the rule is an error. */
  readonly isAdvice?: boolean;
  /** A key for a defect that several rules can see. Only the most severe of their findings is reported. */
  readonly defect?: string;
}

/** A problem, and the subject that has it. */
export interface SubjectProblem extends Problem {
  readonly on: ParsedSubject;
}

/** The subjects for which a rule is on. */
interface Scope {
  readonly subjects: readonly ParsedSubject[];
  readonly tools: readonly ParsedSubject[];
}

export interface Rule {
  readonly id: RuleId;
  /** With `areNamesUnique`, its `check` finds the same in a subject whatever other tools there are. */
  readonly ignoresOthers?: true;
  /** For a rule that looks at one tool at a time. */
  checkTool?(tool: ParsedSubject): Iterable<Problem>;
  /** For a rule that compares subjects, or that also covers prompts and resources. */
  check?(scope: Scope, context: RuleContext): Iterable<SubjectProblem>;
}
