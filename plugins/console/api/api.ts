// The one check that every JSON route of the console passes.
import { holdsScopes, type RouteContext, Service, stringifyJson } from 'flowforge-mcp';
import type { Right } from './session-types.js';

/** Whoever is using the console. */
export interface ConsoleUser {
  /** With this person as its caller, so it works with `Catalog`. Without `auth` it has no `callerId`. */
  readonly ctx: RouteContext;
  readonly name: string;
  can(right: Right): boolean;
}

@Service()
export class Api {
  /**
   * Runs `work` for a signed-in user who has the right, or for `'any'` whatever their rights. It may return a
   * `Response`; anything else is sent as JSON. A `ToolError` gives `{ error }`, with its `status` or 400.
   */
  async respond(
    request: Request,
    outer: RouteContext,
    needed: Right | 'any',
    work: (user: ConsoleUser) => unknown,
  ): Promise<Response> {
    const key = request.headers.get('authorization')?.replace(/^bearer /i, '') ?? '';
    const ctx = await outer.authenticate(key).catch(() => undefined);
    if (!ctx) return Response.json({ error: 'Sign in.' }, { status: 401 });
    const can = (right: Right) => holdsScopes(ctx, [`console:${right}`]);
    if (needed !== 'any' && !can(needed))
      return Response.json({ error: `This needs the scope console:${needed}.` }, { status: 403 });
    const answer = await work({ ctx, name: ctx.tokenInfo?.sub ?? '', can });
    if (answer instanceof Response) return answer;
    return new Response(stringifyJson(answer ?? {}), { headers: { 'content-type': 'application/json' } });
  }
}
