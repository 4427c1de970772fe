// The services of other plugins fit what the console expects of them.
import type { Approvals } from 'flowforge-mcp/policy';
import type { Blocks } from 'flowforge-mcp/sign-in/blocks';
import type { ManagedKeys } from 'flowforge-mcp/sign-in/keys';
import type { BlockService, KeyService } from '../../plugins/console/api/access.js';
import type { ApprovalService } from '../../plugins/console/api/approvals.js';

export const fit = (keys: ManagedKeys, blocks: Blocks, approvals: Approvals) =>
  [keys, blocks, approvals] satisfies [KeyService, BlockService, ApprovalService];
