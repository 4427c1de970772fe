// The routes under /account. Each is public, and serves only a visitor whom `SignIn` has recognised.
import {
  type Class,
  inject,
  Route,
  type RouteContext,
  SignIn,
  StoreError,
  ToolError,
  type Visitor,
} from 'flowforge-mcp';
import { ownerOf } from '../ids.js';
import { PATHS } from '../links.js';
import { Account } from './account.js';

type Action = Exclude<keyof Account, 'problem'>;

function route(method: 'GET' | 'POST', path: string, action: Action): Class {
  @Route({ method, path, public: true, home: path === PATHS.account ? 1 : undefined })
  class AccountRoute {
    constructor(
      @inject(Account) private readonly account: Account,
      @inject(SignIn) private readonly signIn: SignIn,
    ) {}

    async run(request: Request, ctx: RouteContext): Promise<Response> {
      const { searchParams, pathname } = new URL(request.url);
      const visitor = await visitorOf(this.signIn, request, ctx, searchParams);
      if (!isVisitor(visitor)) return visitor;
      const fields = method === 'GET' ? searchParams : new URLSearchParams(await request.text());
      try {
        return await this.account[action](visitor, fields, pathname);
      } catch (err) {
        if (err instanceof ToolError) {
          ctx.log.warn({ caller: visitor.ctx.callerId }, err.message);
          return this.account.problem(visitor, err.message, 400);
        }
        if (!(err instanceof StoreError)) throw err;
        ctx.log.error({ err }, 'the account page could not use the store');
        return this.account.problem(visitor, 'Credentials cannot be read or saved right now.', 503);
      }
    }
  }
  return AccountRoute;
}

/** A link with `paste` asks for the caller's key or token, unless the browser is signed in as that caller already. */
async function visitorOf(
  signIn: SignIn,
  request: Request,
  ctx: RouteContext,
  query: URLSearchParams,
): Promise<Visitor | Response> {
  const found = await signIn.visitor(request, ctx);
  if (!query.has('paste') || (isVisitor(found) && ownerOf(found.ctx) === query.get('for'))) return found;
  return signIn.visitor(request, ctx, { paste: true });
}

/** Not by `instanceof Response`, since the HTTP server replaces the global class. */
function isVisitor(found: Visitor | Response): found is Visitor {
  return 'csrf' in found;
}

export const ROUTES: readonly Class[] = [
  route('GET', PATHS.account, 'show'),
  route('GET', PATHS.connect, 'showLink'),
  route('POST', PATHS.connect, 'connect'),
  route('GET', PATHS.callback, 'callback'),
  route('GET', `${PATHS.registered}/*`, 'callback'),
  route('POST', PATHS.disconnect, 'disconnect'),
  route('POST', PATHS.revokeClient, 'revokeClient'),
];
