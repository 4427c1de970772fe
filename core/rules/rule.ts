import type { Place } from '../schema/walk.js';
import type { Catalog } from './catalog.js';
import type { RuleId } from './presets.js';
import type { Profile } from './profile.js';

/** What a rule found, before the preset and the operator's settings give it a severity. */
export interface Problem {
  readonly at?: Place;
  /** The paths of all the parameters that it is about, if there are several. */
  readonly params?: readonly string[];
  readonly message: string;
  readonly fix: string;
  /** It goes beyond what the preset demands, so it is a warning even where the rule is an error. */
  readonly isAdvice?: boolean;
  /** Names a defect that several rules can see. Only the gravest of them reports it. */
  readonly defect?: string;
}

/** A problem, and the subject that has it. */
export interface SubjectProblem extends Problem {
  readonly on: Profile;
}

/** The subjects for which a rule is on. */
interface Scope {
  readonly profiles: readonly Profile[];
  readonly tools: readonly Profile[];
}

export interface Rule {
  readonly id: RuleId;
  /** For a rule that looks at one tool at a time. */
  checkTool?(tool: Profile): Iterable<Problem>;
  /** For a rule that compares subjects, or that also covers prompts and resources. */
  check?(scope: Scope, catalog: Catalog): Iterable<SubjectProblem>;
}
