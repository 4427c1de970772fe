// Denies a call or has the user asked, as the policies say, and names them in the audit line.
import { type Call, Hook, inject, ToolError } from 'flowforge-mcp';
import { Policies } from './policies.js';
import { effectOf, type Match } from './verdict.js';

@Hook('beforeCall', { first: true })
export class EnforcePolicies {
  constructor(@inject(Policies) private readonly policies: Policies) {}

  run(call: Call): void {
    const { matches } = this.policies.verdictOn(call);
    const [deciding] = matches;
    if (!deciding) return;
    const errors = matches.flatMap(({ policy, error }) => (error ? `${policy.name}: ${error}` : []));
    call.ctx.audit({
      policy: deciding.policy.name,
      policyEffect: effectOf(deciding),
      ...(matches.length > 1 && { policies: matches.map(({ policy }) => policy.name) }),
      ...(errors.length > 0 && { policyError: errors.join('; ') }),
    });
    if (errors.length > 0) call.ctx.log.warn(`a policy could not be evaluated: ${errors.join('; ')}`);
    if (effectOf(deciding) === 'deny') throw new ToolError(denial(call.name, deciding));
    for (const { policy } of matches.filter((match) => effectOf(match) === 'confirm'))
      call.requireConsent(policy.message ?? `The policy "${policy.name}" asks for your consent.`);
  }
}

function denial(tool: string, { policy: { name, message, action }, error }: Match): string {
  const problem = error ? `could not be evaluated, as ${error}` : 'denies this call';
  // The message of another action is written for a user or an approver.
  const advice = message && action === 'deny' ? ` ${message}` : '';
  return `${tool} was not run: the policy "${name}" ${problem}.${advice}`;
}
