import type { Place } from '../schema/walk.js';
import type { Catalog } from './catalog.js';
import type { RuleId } from './presets.js';
import type { Profile } from './profile.js';

/** What a rule found, before the preset and the operator's settings give it a severity. */
export interface Problem {
  readonly on: Profile;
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

/** The subjects for which a rule is on. */
export interface Scope {
  readonly profiles: readonly Profile[];
  readonly tools: readonly Profile[];
}

export interface Rule {
  readonly id: RuleId;
  check(scope: Scope, catalog: Catalog): Iterable<Problem>;
}
