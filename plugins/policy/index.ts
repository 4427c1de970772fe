// The plugin behind the config keys `policies` and `approvals`.
import { definePlugin, type Plugin } from 'flowforge-mcp';
import { CheckPolicies } from './check.js';
import { EnforcePolicies } from './enforce.js';
import { HideDeniedTools } from './listing.js';
import { type Options, optionsSchema } from './options.js';
import { Policies } from './policies.js';
import { RefuseApprovals } from './refuse-approvals.js';

const policy: Plugin = definePlugin({
  name: 'policy',
  options: optionsSchema,
  providers: [Policies],
  hooks: [EnforcePolicies, HideDeniedTools, CheckPolicies, RefuseApprovals],
  guards: ({ policies }: Options) =>
    policies.map(({ name, tools, action, mode }) => ({
      rule: 'policy',
      name: `the policy "${name}"`,
      tools,
      withholds: mode === 'enforce',
      asks: mode === 'enforce' && action === 'confirm',
    })),
});

export default policy;
