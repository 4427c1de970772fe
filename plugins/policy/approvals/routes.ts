// The JSON routes by which people with an approver's scope decide.
import { inject, Route, type RouteContext, stringifyJson, z } from 'flowforge-mcp';
import { ApprovalError, Approvals } from './service.js';

const bodySchema = z.strictObject({ reason: z.string().optional() });

@Route({ method: 'GET', path: '/approvals', anyCaller: true })
export class ListRoute {
  constructor(@inject(Approvals) private readonly approvals: Approvals) {}

  run(_request: Request, ctx: RouteContext): Promise<Response> {
    return respond(ctx, () => this.approvals.list(ctx));
  }
}

@Route({ method: 'POST', path: '/approvals/*', anyCaller: true })
export class DecideRoute {
  constructor(@inject(Approvals) private readonly approvals: Approvals) {}

  run(request: Request, ctx: RouteContext): Promise<Response> {
    const [, id = '', verb] =
      /\/approvals\/([^/]+)\/(approve|reject)\/?$/.exec(new URL(request.url).pathname) ?? [];
    ctx.audit({ approval: id || undefined });
    return respond(ctx, async () => {
      if (verb === 'approve' || verb === 'reject')
        return this.approvals[verb](ctx, id, ctx, await reasonIn(request));
      throw new ApprovalError(404, 'POST to /approvals/ID/approve or /approvals/ID/reject.');
    });
  }
}

async function reasonIn(request: Request): Promise<string | undefined> {
  try {
    return bodySchema.parse(JSON.parse((await request.text()) || '{}')).reason;
  } catch {
    throw new ApprovalError(400, 'Send no body, or JSON such as {"reason": "Not today."}.');
  }
}

async function respond(ctx: RouteContext, work: () => Promise<unknown>): Promise<Response> {
  const headers = { 'content-type': 'application/json', 'cache-control': 'no-store' };
  try {
    return new Response(stringifyJson(await work()), { headers });
  } catch (error) {
    if (!(error instanceof ApprovalError)) throw error;
    ctx.audit({ refusal: error.message });
    return Response.json({ error: error.message }, { status: error.status, headers });
  }
}
