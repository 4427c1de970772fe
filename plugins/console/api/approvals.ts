// The routes of the Approvals page. They need no console scope: the policy says who may decide.
import { type CallerInfo, type Class, inject, Route, type RouteContext, z } from 'flowforge-mcp';
import { Api, ApiError, type ConsoleUser, readJson } from './api.js';
import type { Decision, PendingApproval, PendingApprovals, PendingCount } from './approvals-types.js';

const MAX_SHOWN = 50;

type Approver = CallerInfo | { readonly operator: string };
type Decide = (approver: Approver, id: string, ctx: RouteContext, reason?: string) => Promise<Decision>;

/** What the console needs of `policy:approvals`. */
export interface ApprovalService {
  readonly scopes: readonly string[];
  list(approver: Approver, limit: number): Promise<PendingApproval[]>;
  readonly approve: Decide;
  readonly reject: Decide;
}

class ApprovalRoute {
  constructor(
    @inject(Api) protected readonly api: Api,
    @inject('policy:approvals', { optional: true }) protected readonly approvals?: ApprovalService,
  ) {}

  protected async pending(user: ConsoleUser, limit: number): Promise<PendingApproval[]> {
    return (await this.approvals?.list(approverOf(user), limit)) ?? [];
  }
}

@Route({ method: 'GET', path: '/console/api/approvals', public: true })
class ListApprovals extends ApprovalRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'any', async (user): Promise<PendingApprovals> => {
      const requests = await this.pending(user, MAX_SHOWN + 1);
      return { requests: requests.slice(0, MAX_SHOWN), hasMore: requests.length > MAX_SHOWN };
    });
  }
}

@Route({ method: 'GET', path: '/console/api/approvals/count', public: true })
class CountApprovals extends ApprovalRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(
      request,
      ctx,
      'any',
      async (user): Promise<PendingCount> => ({ count: (await this.pending(user, MAX_SHOWN)).length }),
    );
  }
}

const decisionSchema = z.strictObject({
  id: z.string(),
  decision: z.enum(['approve', 'reject']),
  reason: z.string().optional(),
});

@Route({ method: 'POST', path: '/console/api/approvals', public: true })
class DecideApproval extends ApprovalRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'any', async (user) => {
      const { id, decision, reason } = await readJson(request, decisionSchema);
      ctx.audit({ approval: id });
      if (!this.approvals) throw new ApiError(404, 'The config has no policy that asks for approval.');
      return this.approvals[decision](approverOf(user), id, ctx, reason);
    });
  }
}

/** Whoever can open a link that the host prints could also run the `approvals` command. */
function approverOf({ signedInWith, name, ctx }: ConsoleUser): Approver {
  return signedInWith === 'link' ? { operator: name } : ctx;
}

export const approvalRoutes: Class[] = [ListApprovals, CountApprovals, DecideApproval];
