// Gives the policies' verdict on a call that is not run. It asks nobody, and stores and logs nothing.
import { type DryCall, type DryVerdict, Hook, inject } from 'flowforge-mcp';
import { CONDITIONS_MS, Policies } from './policies.js';
import { effectOf, type Match, verdictOf } from './verdict.js';

@Hook('dryRun')
export class JudgeDryCall {
  constructor(@inject(Policies) private readonly policies: Policies) {}

  run(call: DryCall): DryVerdict {
    const matches: Match[] = [];
    const needs: NonNullable<DryVerdict['needs']>[number][] = [];
    const budget = { ms: CONDITIONS_MS };
    // A `confirm` policy counts too, since a condition that fails denies.
    for (const policy of this.policies.covering(call).filter(({ mode }) => mode === 'enforce')) {
      const result = policy.condition?.evaluateDry(call, budget) ?? true;
      if (result === true) matches.push({ policy });
      else if (result === false) continue;
      else if ('error' in result) matches.push({ policy, error: result.error });
      else
        for (const path of result.needs)
          needs.push({
            path: path[0] === 'caller' ? path.slice(1) : path,
            by: `the policy "${policy.name}"`,
          });
    }
    const [deciding] = verdictOf(matches).matches;
    return { refusal: deciding && refusalBy(deciding), needs };
  }
}

function refusalBy(match: Match): DryVerdict['refusal'] {
  const { policy, error } = match;
  const subject = `The policy "${policy.name}"`;
  if (error) return { effect: 'denied', reason: `${subject} could not be evaluated, as ${error}.` };
  if (effectOf(match) === 'deny') return { effect: 'denied', reason: `${subject} denies it.` };
  if (effectOf(match) !== 'approve') return undefined;
  return {
    effect: 'needs_approval',
    reason: `${subject} needs approval by someone with the scope ${policy.by}.`,
  };
}
