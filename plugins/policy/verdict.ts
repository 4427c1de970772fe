// Joins the policies that match a call into one verdict.
import type { Action, PolicyOptions } from './options.js';

export type Effect = Action | 'warn';

const STRONGEST_FIRST: readonly Effect[] = ['deny', 'approve', 'confirm', 'warn'];

export interface Match {
  readonly policy: PolicyOptions;
  /** Why its condition could not be evaluated. It quotes no value. */
  readonly error?: string;
}

export interface ApprovePolicy {
  readonly name: string;
  readonly by: string;
  readonly message?: string;
}

export interface Verdict {
  /** The deciding one first. */
  readonly matches: readonly Match[];
  /** The enforced `approve` policies among them. */
  readonly approvals: readonly ApprovePolicy[];
}

export const NO_MATCH: Verdict = { matches: [], approvals: [] };

/** A condition that fails denies, whatever the action. */
export function effectOf({ policy, error }: Match): Effect {
  if (policy.mode === 'warn') return 'warn';
  return error === undefined ? policy.action : 'deny';
}

export function verdictOf(matches: readonly Match[]): Verdict {
  if (matches.length === 0) return NO_MATCH;
  // Of two denials, the one that was meant says more than one that failed.
  const rank = (match: Match) => 2 * STRONGEST_FIRST.indexOf(effectOf(match)) + Number('error' in match);
  return {
    matches: matches.toSorted((a, b) => rank(a) - rank(b)),
    approvals: matches
      .filter((match) => effectOf(match) === 'approve')
      .map(({ policy: { name, by, message } }) => ({ name, by: by as string, message })),
  };
}
