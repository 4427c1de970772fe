// The plugin behind the config keys `policies` and `approvals`.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { Approve, ListApprovals, Reject, ShowApproval, ShowSecret } from './approvals/commands.js';
import { RequireApproval } from './approvals/hook.js';
import { DecideRoute, ListRoute } from './approvals/routes.js';
import { Approvals } from './approvals/service.js';
import { CheckPolicies } from './check.js';
import { JudgeDryCall } from './dry-run.js';
import { EnforcePolicies } from './enforce.js';
import { alwaysDenies, HideDeniedTools } from './listing.js';
import { type Options, optionsSchema } from './options.js';
import { compile, Policies } from './policies.js';

export { ApprovalError, Approvals, type Approver, type Decision } from './approvals/service.js';
export type { ApprovalRequest } from './approvals/view.js';

const policy: Plugin = definePlugin({
  name: 'policy',
  options: optionsSchema,
  providers: [
    Policies,
    Approvals,
    { token: 'policy:approvals', useFactory: (resolve) => resolve(Approvals) },
  ],
  hooks: [EnforcePolicies, HideDeniedTools, CheckPolicies, RequireApproval, JudgeDryCall],
  routes: [ListRoute, DecideRoute],
  commands: [ListApprovals, ShowApproval, Approve, Reject, ShowSecret],
  exports: [Approvals, 'policy:approvals'],
  unused: ({ policies }: Options) => [
    ...(policies.some(alwaysDenies) ? [] : [HideDeniedTools]),
    ...(policies.some(({ action, mode }) => action === 'approve' && mode === 'enforce')
      ? []
      : [RequireApproval, ListRoute, DecideRoute]),
  ],
  guards: ({ policies }: Options) =>
    policies.map(({ name, tools, action, mode, when }) => ({
      rule: 'policy',
      name: `the policy "${name}"`,
      tools,
      withholds: mode === 'enforce',
      asks: mode === 'enforce' && action === 'confirm',
      test: mode === 'enforce' && when !== undefined ? `${action} ${when}` : undefined,
      claims: async () => (when === undefined ? [] : (await compile(when)).claims),
    })),
});

export default policy;
