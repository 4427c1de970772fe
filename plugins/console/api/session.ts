// The routes that say who is signed in, trade a one-time link for a session, and end that session.
import { type Class, inject, Route, type RouteContext, SignIn, Site } from 'flowforge-mcp';
import { Links } from '../session/links.js';
import { bearerOf } from '../session/tokens.js';
import { withoutAuth } from '../session/users.js';
import { Api, ApiError } from './api.js';
import type { Session } from './session-types.js';

const OPTIONAL = { optional: true };

@Route({ method: 'GET', path: '/console/api/session', public: true })
class ShowSession {
  constructor(
    @inject(Api) private readonly api: Api,
    @inject(Site) private readonly site: Site,
    @inject(SignIn, OPTIONAL) private readonly signIn: SignIn | undefined,
    @inject('policy:approvals', OPTIONAL) private readonly approvals: object | undefined,
    @inject('sign-in:keys', OPTIONAL) private readonly keys: object | undefined,
    @inject('sign-in:blocks', OPTIONAL) private readonly blocks: object | undefined,
  ) {}

  /** With `?optional`, a visitor who offers no credential is told how to sign in with a 200, which is not audited. */
  async run(request: Request, ctx: RouteContext): Promise<Response> {
    let hasOffered = request.headers.has('authorization');
    // Only `auth` knows which other headers and cookies are credentials.
    const authenticate = (credential: string) => {
      hasOffered ||= credential !== '';
      return ctx.authenticate(credential);
    };
    const response = await this.show(request, { ...ctx, authenticate });
    const isVisit =
      response.status === 401 && !hasOffered && new URL(request.url).searchParams.has('optional');
    return isVisit ? new Response(response.body, { headers: response.headers }) : response;
  }

  private show(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'any', ({ name, signedInWith, csrf, can }): Session => {
      const auth = signedInWith !== 'link';
      return {
        hostName: this.site.name,
        name,
        signedInWith,
        csrf,
        can: { read: can('read'), payloads: can('payloads'), admin: can('admin') },
        has: {
          auth,
          approvals: !!this.approvals,
          keys: !!this.keys,
          blocks: !!this.blocks,
          account: auth && !!this.signIn,
        },
      };
    });
  }
}

@Route({ method: 'POST', path: '/console/api/session', public: true })
class TradeLink {
  constructor(
    @inject(Api) private readonly api: Api,
    @inject(Links) private readonly links: Links,
  ) {}

  /** The link's token comes as the bearer token. */
  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respondToAnyone(request, ctx, async () => {
      if (!(await withoutAuth(ctx))) throw new ApiError(401, 'This host now has auth, so it takes no link.');
      const token = await this.links.trade(bearerOf(request));
      if (!token) throw new ApiError(401, 'This link has been used, or has expired.');
      ctx.audit({ action: 'sign-in', signedInWith: 'link', user: await this.links.userOf(token) });
      return { token };
    });
  }
}

@Route({ method: 'POST', path: '/console/api/session/end', public: true })
class EndSession {
  constructor(
    @inject(Api) private readonly api: Api,
    @inject(Links) private readonly links: Links,
  ) {}

  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.api.respond(request, ctx, 'any', async ({ signedInWith }) => {
      ctx.audit({ action: 'sign-out' });
      if (signedInWith === 'link') await this.links.end(bearerOf(request));
    });
  }
}

export const sessionRoutes: Class[] = [ShowSession, TradeLink, EndSession];
