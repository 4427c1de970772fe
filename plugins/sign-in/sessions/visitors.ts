// Finds out who a request to a page is from: by a credential in its headers, or by its session.
import {
  inject,
  type RouteContext,
  Service,
  Setup,
  Site,
  type Visitor,
  type VisitorOptions,
} from 'flowforge-mcp';
import { Keys } from '../derived-keys.js';
import { fieldsOf, isFromOwnPage, redirect } from '../forms.js';
import { Pages } from '../pages/pages.js';
import { hasPrefix } from '../server/signer.js';
import { isSameToken } from '../tokens.js';
import { signInPath } from './paths.js';
import { Sessions } from './sessions.js';

@Service()
export class Visitors {
  constructor(
    @inject(Sessions) private readonly sessions: Sessions,
    @inject(Keys) private readonly keys: Keys,
    @inject(Pages) private readonly pages: Pages,
    @inject(Setup) private readonly setup: Setup,
    @inject(Site) private readonly site: Site,
  ) {}

  /** As `SignIn.visitor`. */
  async require(
    request: Request,
    ctx: RouteContext,
    options: VisitorOptions = {},
  ): Promise<Visitor | Response> {
    const visitor = await this.find(request, ctx, options);
    if (visitor instanceof Response) return visitor;
    if (['GET', 'HEAD'].includes(request.method)) {
      const { pathname, search } = new URL(request.url);
      // Always by way of the public address, so that the cookies are set there even for someone who typed localhost.
      return visitor ?? redirect(this.site.baseUrl + signInPath(pathname + search, options.paste));
    }
    if (!visitor)
      return this.pages.message(401, 'You are signed out', 'Nothing was changed.', {
        text: 'Sign in',
        path: signInPath(undefined, options.paste),
      });
    return (await this.refuseForm(request, visitor.csrf)) ?? visitor;
  }

  /** The visitor, or the page that refuses them. `undefined` if they have yet to sign in. */
  find(
    request: Request,
    ctx: RouteContext,
    options: VisitorOptions,
  ): Promise<Visitor | Response | undefined> {
    return this.identify(request, ctx, options).catch((error) => this.refusalPage(error, ctx));
  }

  /** As `SignIn.identify`. */
  async identify(
    request: Request,
    ctx: RouteContext,
    { paste }: VisitorOptions = {},
  ): Promise<Visitor | undefined> {
    for (const credential of this.credentialsIn(request)) {
      const known = await authenticate(ctx, credential);
      if (!known) continue;
      // A gateway may add the header to every request of a browser, so its forms need a token too.
      const derive = async (label: string) =>
        (await this.keys.derive(`${label} ${known.callerId}`)).toString('base64url');
      return {
        ctx: known,
        sessionId: await derive('visitor'),
        csrf: await derive('csrf'),
        canSignOut: false,
      };
    }
    const session = await this.sessions.find(request);
    if (!session || (paste && session.person)) return undefined;
    const known = await authenticate(ctx, session.credential);
    if (!known) await this.sessions.end(session);
    return known && { ctx: known, sessionId: session.id, csrf: session.csrf, canSignOut: true };
  }

  /** The page that refuses a form, unless it came from one of the host's own pages with this token. */
  async refuseForm(request: Request, csrf: string | undefined): Promise<Response | undefined> {
    if (isFromOwnPage(request) && isSameToken((await fieldsOf(request)).get('csrf'), csrf)) return undefined;
    return this.pages.message(
      403,
      'This form has expired',
      'Nothing was changed. Go back, reload the page and try again. Your browser must accept cookies.',
    );
  }

  /** The context with the credential's caller, or the page that refuses them. `undefined` if it is not valid. */
  check(ctx: RouteContext, credential: string): Promise<RouteContext | Response | undefined> {
    return authenticate(ctx, credential).catch((error) => this.refusalPage(error, ctx));
  }

  private refusalPage(error: Error & { status?: number }, ctx: RouteContext): Response {
    if (error.status === 403)
      return this.pages.message(403, 'You have no access', error.message, {
        text: 'Use another account',
        path: '/sign-out',
      });
    if (error.status !== 503) throw error;
    ctx.log.warn(`A visitor could not be checked. ${error.message}`);
    return this.pages.message(503, 'Try again shortly', 'Your sign-in cannot be checked just now.');
  }

  /** A key's own header comes first, since a gateway may add a bearer token. */
  private credentialsIn({ headers }: Request): string[] {
    const names = this.setup.hiddenHeaders.filter(
      (name) => !['authorization', 'mcp-session-id'].includes(name),
    );
    const authorization = headers.get('authorization')?.replace(/^bearer +/i, '');
    return [...names.map((name) => headers.get(name)), authorization].filter((one): one is string => !!one);
  }
}

/** The context with the credential's caller. `undefined` if it is not valid. */
async function authenticate(ctx: RouteContext, credential: string): Promise<RouteContext | undefined> {
  // On a page, a client could replace its person's credentials and sign out their other clients.
  if (hasPrefix('access', credential)) return undefined;
  return ctx
    .authenticate(credential)
    .catch((error) => (error.status === 401 ? undefined : Promise.reject(error)));
}
