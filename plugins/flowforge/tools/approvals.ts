// Tools that list, approve and reject the tool calls that agents are waiting to make.
import { type Context, Param, type Reply, Tool, z } from 'flowforge-mcp';
import type { Model } from '../api/types.js';
import { ApiHandler, reads, writes } from '../handler.js';
import { NumberedList } from '../paging.js';
import { type JsonObject, jsonObject, optional, optionalText, uuidOf } from '../params.js';
import { listOutput, listReply, recordOutput, rows } from '../results.js';

const decisionOutput = recordOutput('approval_id', 'message');
const NOT_PENDING =
  'The approval may be already decided or timed out, which is final: check with flowforge_list_approvals.';

@Tool({
  name: 'flowforge_list_approvals',
  title: 'List approvals',
  description:
    "List agents' requests to make a tool call that needs approval, most recent first, with the proposed " +
    "arguments. A run stays 'running' while it waits. Decide with flowforge_approve_tool_call or " +
    'flowforge_reject_tool_call.',
  ...reads(),
  output: listOutput,
})
export class ListApprovals extends NumberedList {
  @Param(
    optional(z.enum(['pending', 'approved', 'rejected', 'timeout'])),
    "Only this status: 'pending', or the final 'approved', 'rejected' or 'timeout' (expired undecided).",
  )
  status?: Model<'ApprovalStatus'>;

  @Param(optionalText, uuidOf('the only run to show'))
  run_id?: string;

  async run(ctx: Context): Promise<Reply> {
    const { approvals, total } = await this.read(ctx, this.page);
    const page = this.pageOf(approvals, total);
    if (!this.status) return listReply(page);

    // The total ignores the status, so only the next page can tell whether more remain.
    const mayGoOn = page.next && approvals.length === this.limit;
    const more = mayGoOn && rows((await this.read(ctx, this.page + 1)).approvals).length > 0;
    return listReply({ items: approvals, next: more ? page.next : undefined });
  }

  private read(ctx: Context, page: number): Promise<Model<'ApprovalList'>> {
    return this.api.get(ctx, '/api/v1/approvals', {
      query: { status: this.status, run_id: this.run_id, ...this.paging, page },
    });
  }
}

class Decision extends ApiHandler {
  @Param(z.string(), uuidOf('the approval (its `id`, not its tool_call_id)'))
  approval_id!: string;

  protected get target(): { path: { approval_id: string }; advice: Record<number, string> } {
    return { path: { approval_id: this.approval_id }, advice: { 400: NOT_PENDING, 500: NOT_PENDING } };
  }
}

@Tool({
  name: 'flowforge_approve_tool_call',
  title: 'Approve a tool call',
  description:
    'Approve a pending tool call, which the waiting agent then makes. The decision is final, and an expired ' +
    'or decided approval fails. To refuse the call, use flowforge_reject_tool_call.',
  ...writes({ destructive: true, idempotent: true, openWorld: true }),
  siblings: ['flowforge_reject_tool_call'],
  output: decisionOutput,
})
export class ApproveToolCall extends Decision {
  @Param(
    jsonObject.optional(),
    'Merged over the proposed arguments key by key, e.g. {"amount": 50}; the other keys stay.',
  )
  modified_arguments?: JsonObject;

  run(ctx: Context): Promise<Model<'ApprovalAction'>> {
    return this.api.post(ctx, '/api/v1/approvals/{approval_id}/approve', {
      ...this.target,
      body: { modified_arguments: this.modified_arguments },
    });
  }
}

@Tool({
  name: 'flowforge_reject_tool_call',
  title: 'Reject a tool call',
  description:
    'Reject a pending tool call; this cannot be undone. The agent is told the reason and continues, so to ' +
    'stop the run use flowforge_cancel_run. To allow the call, changed if need be, use ' +
    'flowforge_approve_tool_call.',
  ...writes({ destructive: true, idempotent: true }),
  siblings: ['flowforge_approve_tool_call'],
  output: decisionOutput,
})
export class RejectToolCall extends Decision {
  @Param(z.string(), 'Why, and what to do instead. The agent reads this.')
  reason!: string;

  run(ctx: Context): Promise<Model<'ApprovalAction'>> {
    return this.api.post(ctx, '/api/v1/approvals/{approval_id}/reject', {
      ...this.target,
      body: { reason: this.reason },
    });
  }
}
