// The route of the Changes page: what differs from the lock file.
import { Inventory, inject, Route, type RouteContext } from 'flowforge-mcp';
import { Api } from './api.js';
import { explained } from './explained.js';
import type { LockChanges } from './tools-types.js';

@Route({ method: 'GET', path: '/console/api/changes', public: true })
export class ListChanges {
  constructor(
    @inject(Api) private readonly api: Api,
    @inject(Inventory) private readonly inventory: Inventory,
  ) {}

  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'read', (user) =>
      explained<LockChanges>(this.inventory.changes(user.ctx), 500),
    );
  }
}
