// The routes of the Access page: managed keys and blocks.
import {
  type CallerInfo,
  type Class,
  holdsScopes,
  inject,
  normalizeCaller,
  personOf,
  Route,
  type RouteContext,
  StartupError,
  scopesOf,
  splitScopes,
  z,
} from 'flowforge-mcp';
import type { AccessView, BlockView, KeyView, NewKey } from './access-types.js';
import { Api, ApiError, type ConsoleUser, readJson } from './api.js';
import type { ApprovalService } from './approvals.js';
import type { Right } from './session-types.js';

/** What the console needs of `sign-in:keys`. */
export interface KeyService {
  readonly configured: readonly string[];
  granted(scopes: readonly string[]): string[];
  list(): Promise<KeyView[]>;
  add(request: z.output<typeof keySchema> & { maker: CallerInfo }, ctx: RouteContext): Promise<NewKey>;
  revoke(name: string, ctx: RouteContext): Promise<boolean>;
}

/** What the console needs of `sign-in:blocks`. */
export interface BlockService {
  list(): Promise<BlockView[]>;
  set(caller: string, state: 'blocked' | 'unblocked', ctx: RouteContext): Promise<object>;
}

const SCOPES = ['console:read', 'console:payloads', 'console:admin'];

const keySchema = z.strictObject({
  name: z.string(),
  scopes: z.array(z.string().max(4096)).max(100),
  expires: z.string().optional(),
});

class AccessRoute {
  constructor(
    @inject(Api) private readonly api: Api,
    @inject('sign-in:keys', { optional: true }) protected readonly keys?: KeyService,
    @inject('sign-in:blocks', { optional: true }) protected readonly blocks?: BlockService,
    @inject('policy:approvals', { optional: true }) protected readonly approvals?: ApprovalService,
  ) {}

  /** The services refuse bad input as they do for a command. */
  protected respond(
    request: Request,
    ctx: RouteContext,
    right: Right,
    work: (user: ConsoleUser) => Promise<unknown>,
  ): Promise<Response> {
    return this.api.respond(request, ctx, right, (user) =>
      work(user).catch((error) => {
        throw error instanceof StartupError ? new ApiError(400, error.message) : error;
      }),
    );
  }
}

@Route({ method: 'GET', path: '/console/api/access', public: true })
class ShowAccess extends AccessRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.respond(request, ctx, 'read', async (): Promise<AccessView> => {
      const [keys, blocks] = await Promise.all([this.keys?.list(), this.blocks?.list()]);
      return { keys, configKeys: this.keys?.configured, blocks };
    });
  }
}

@Route({ method: 'POST', path: '/console/api/keys', public: true })
class AddKey extends AccessRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.respond(request, ctx, 'admin', async ({ ctx: maker, can }) => {
      const wanted = await readJson(request, keySchema);
      const keys = this.keys ?? noKeys();
      // A policy or `impliedScopes` may give another such name a meaning.
      const isMistyped = (scope: string) =>
        scope.startsWith('console:') &&
        ![...SCOPES, ...(this.approvals?.scopes ?? [])].includes(scope) &&
        keys.granted([scope]).length === 1;
      const mistyped = splitScopes(wanted.scopes).find(isMistyped);
      if (mistyped)
        throw new ApiError(400, `The console has no scope ${mistyped}. It has ${SCOPES.join(', ')}.`);
      // Otherwise an admin could read payloads through a key of their own. An approver sees arguments too.
      const mustHold = (scope: string) =>
        scope.startsWith('console:') || (!can('payloads') && this.approvals?.scopes.includes(scope));
      const beyond = keys
        .granted(wanted.scopes)
        .find((scope) =>
          scope === '*' ? scopesOf(maker) !== 'all' : mustHold(scope) && !holdsScopes(maker, [scope]),
        );
      if (beyond)
        throw new ApiError(403, `You do not have the scope ${beyond}, so you cannot give it to a key.`);
      return keys.add({ ...wanted, maker }, ctx);
    });
  }
}

@Route({ method: 'POST', path: '/console/api/keys/revoke', public: true })
class RevokeKey extends AccessRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.respond(request, ctx, 'admin', async () => {
      const { name } = await readJson(request, z.strictObject({ name: z.string() }));
      if (!(await (this.keys ?? noKeys()).revoke(name, ctx)))
        throw new ApiError(404, 'There is no managed key of that name.');
    });
  }
}

const callerSchema = z.strictObject({ caller: z.string() });

@Route({ method: 'POST', path: '/console/api/block', public: true })
class Block extends AccessRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.respond(request, ctx, 'admin', async (user) => {
      const { caller } = await readJson(request, callerSchema);
      if (personOf(user.ctx).includes(normalizeCaller(caller.trim())))
        throw new ApiError(409, 'That would shut you out too. Ask another admin, or use the block command.');
      return (this.blocks ?? noBlocks()).set(caller, 'blocked', ctx);
    });
  }
}

@Route({ method: 'POST', path: '/console/api/unblock', public: true })
class Unblock extends AccessRoute {
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.respond(request, ctx, 'admin', async () => {
      const { caller } = await readJson(request, callerSchema);
      return (this.blocks ?? noBlocks()).set(caller, 'unblocked', ctx);
    });
  }
}

function noKeys(): never {
  throw new ApiError(404, 'Managed keys need `store`, and `auth: { type: api-key, managed: true }`.');
}

function noBlocks(): never {
  throw new ApiError(404, 'Blocks need `auth` and `store` in the config.');
}

export const accessRoutes: Class[] = [ShowAccess, AddKey, RevokeKey, Block, Unblock];
