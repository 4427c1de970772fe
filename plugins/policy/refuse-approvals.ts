// Refuses a call that needs an approval, as none can be given.
import { type Call, Hook, inject, ToolError } from 'flowforge-mcp';
import { Policies } from './policies.js';

@Hook('beforeRun')
export class RefuseApprovals {
  constructor(@inject(Policies) private readonly policies: Policies) {}

  run(call: Call): void {
    if (this.policies.verdictOn(call).approvals.length > 0)
      throw new ToolError(`${call.name} was not run: it needs an approval.`);
  }
}
