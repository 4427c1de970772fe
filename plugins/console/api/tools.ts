// The routes of the Tools page: every tool, one in full, what a caller sees, and disabling.
import { type Class, Inventory, inject, Route, type RouteContext, splitScopes, z } from 'flowforge-mcp';
import { Api, ApiError, readJson } from './api.js';
import { explained } from './explained.js';
import { ToolRows, type ToolSwitches } from './tool-rows.js';

class ToolRoute {
  constructor(
    @inject(Api) protected readonly api: Api,
    @inject(Inventory) protected readonly inventory: Inventory,
    @inject(ToolRows) protected readonly tools: ToolRows,
    @inject('history:disabled') protected readonly switches: ToolSwitches,
  ) {}
}

@Route({ method: 'GET', path: '/console/api/tools', public: true })
class ListTools extends ToolRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', (user) => this.tools.list(user));
  }
}

@Route({ method: 'GET', path: '/console/api/tools/detail', public: true })
class ShowTool extends ToolRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    const { name = '', plugin } = Object.fromEntries(new URL(request.url).searchParams);
    return this.api.respond(request, ctx, 'read', (user) =>
      this.tools.detail(user, name, plugin || undefined),
    );
  }
}

@Route({ method: 'GET', path: '/console/api/tools/view', public: true })
class ViewTools extends ToolRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', (user) => {
      const { key, scopes, profile } = Object.fromEntries(new URL(request.url).searchParams);
      if (key && scopes) throw new ApiError(400, 'Give only one of key and scopes.');
      const words = scopes === undefined ? undefined : splitScopes(scopes);
      const as = { key: key || undefined, scopes: words, profile: profile || undefined };
      return explained(this.inventory.viewAs(as, user.ctx), 400);
    });
  }
}

const named = z.strictObject({ name: z.string() });
const switched = z.union([named, z.strictObject({ glob: z.string() })], 'Send { name } or { glob }.');

@Route({ method: 'POST', path: '/console/api/tools/disable', public: true })
class DisableTool extends ToolRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'admin', async (user) => {
      const { name } = await this.tools.get(user, (await readJson(request, named)).name);
      await explained(this.switches.disable(name, user.name), 503);
      user.ctx.audit({ target: name });
    });
  }
}

@Route({ method: 'POST', path: '/console/api/tools/enable', public: true })
class EnableTool extends ToolRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'admin', async (user) => {
      const body = await readJson(request, switched);
      const enabling =
        'glob' in body
          ? this.switches.lift(body.glob)
          : this.switches.enable(body.name, (await this.tools.find(user, body.name))?.formerName);
      await explained(enabling, 503);
      user.ctx.audit({ target: 'glob' in body ? body.glob : body.name });
    });
  }
}

export const toolRoutes: Class[] = [ListTools, ShowTool, ViewTools, DisableTool, EnableTool];
