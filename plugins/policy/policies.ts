// The compiled policies, and their verdict on a call.
import { type Call, type GuardedTool, guardMatcher, inject, OPTIONS, Service } from 'flowforge-mcp';
import type { Condition } from './condition/index.js';
import type { Options, PolicyOptions } from './options.js';
import { type Match, NO_MATCH, type Verdict, verdictOf } from './verdict.js';

/** The processor time that all the conditions of one call may take. */
export const CONDITIONS_MS = 1000;

export interface Policy extends PolicyOptions {
  readonly covers: (tool: GuardedTool) => boolean;
  readonly condition: Condition | undefined;
}

/** The language of conditions is loaded only for a policy that has one. */
export async function compile(source: string): Promise<Condition> {
  return (await import('./condition/index.js')).compileCondition(source);
}

@Service()
export class Policies {
  /** In the config's order. */
  all: readonly Policy[] = [];
  private readonly byListing = new WeakMap<object, readonly Policy[]>();
  /** By `Call.args`, which is one object for all the hooks of a run. */
  private readonly verdicts = new WeakMap<object, Verdict>();

  constructor(@inject(OPTIONS) private readonly options: Options) {}

  async init(): Promise<void> {
    this.all = await Promise.all(
      this.options.policies.map(async (policy) => ({
        ...policy,
        covers: guardMatcher(policy.tools),
        condition: policy.when === undefined ? undefined : await compile(policy.when),
      })),
    );
  }

  verdictOn(call: Call): Verdict {
    const policies = call.kind === 'tool' ? this.covering(call) : [];
    if (policies.length === 0) return NO_MATCH;
    let verdict = this.verdicts.get(call.args);
    if (!verdict) {
      verdict = verdictOf(matchesOf(policies, call));
      // Only the approvals' hook asks again, and each entry costs the garbage collector time.
      if (this.all.some(({ action }) => action === 'approve')) this.verdicts.set(call.args, verdict);
    }
    return verdict;
  }

  covering(call: GuardedTool): readonly Policy[] {
    let policies = this.byListing.get(call.listing);
    if (!policies) {
      policies = this.all.filter(({ covers }) => covers(call));
      this.byListing.set(call.listing, policies);
    }
    return policies;
  }
}

function matchesOf(policies: readonly Policy[], call: Call): Match[] {
  const matches: Match[] = [];
  // Apart, so that a policy that only warns cannot use up the time of one that is enforced.
  const budgets = { enforce: { ms: CONDITIONS_MS }, warn: { ms: CONDITIONS_MS } };
  for (const policy of policies) {
    const result = policy.condition?.evaluate(call, budgets[policy.mode]) ?? true;
    if (result === true) matches.push({ policy });
    else if (result !== false) matches.push({ policy, error: result.error });
  }
  return matches;
}
