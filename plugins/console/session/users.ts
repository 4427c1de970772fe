// Finds out who a request to the console is from: by a key or token, a session's cookie, or a link's session.
import { inject, type RouteContext, Service, SignIn, Site, ToolError } from 'flowforge-mcp';
import type { SignedInWith, SignInWays } from '../api/session-types.js';
import { Links } from './links.js';
import { bearerOf } from './tokens.js';

export interface SignedIn {
  /** With this person as its caller, so it works with `Catalog`. Without `auth` it has no `callerId`. */
  readonly ctx: RouteContext;
  readonly name: string;
  readonly signedInWith: SignedInWith;
  /** Set for a cookie, which a browser sends whoever wrote the page. */
  readonly csrf?: string;
}

@Service()
export class Users {
  constructor(
    @inject(Links) private readonly links: Links,
    @inject(Site) private readonly site: Site,
    @inject(SignIn, { optional: true }) private readonly signIn: SignIn | undefined,
  ) {}

  /** The user, or else how to sign in. Rejects with a `status` if `auth` refuses them, or cannot check them. */
  async find(request: Request, outer: RouteContext): Promise<SignedIn | SignInWays> {
    const visitor = await this.signIn?.identify(request, outer).catch((error) => explain(error, outer));
    const who = visitor?.ctx.tokenInfo;
    // A key that was pasted at /sign-in has a cookie too, which every port of the machine is sent.
    if (visitor && who && (!visitor.canSignOut || this.signIn?.isSignedIn(visitor.ctx))) {
      const { ctx, csrf, canSignOut } = visitor;
      const name = who.email || who.preferred_username || who.name || who.sub || '';
      return canSignOut ? { ctx, name, signedInWith: 'cookie', csrf } : { ctx, name, signedInWith: 'key' };
    }
    const ctx = await withoutAuth(outer);
    if (!ctx) return this.ways();
    const name = await this.links.userOf(bearerOf(request));
    return name === undefined ? { link: true, key: false } : { ctx, name, signedInWith: 'link' };
  }

  private ways(): SignInWays {
    const { issuer, paste = true } = this.signIn?.ways ?? {};
    const provider = issuer ? { host: new URL(issuer).host, baseUrl: this.site.baseUrl } : undefined;
    return { link: false, key: paste, provider };
  }
}

/** A context with every right, if no `auth` guards this request. Even a reload that fails can turn `auth` on. */
export function withoutAuth(ctx: RouteContext): Promise<RouteContext | undefined> {
  return ctx.authenticate('').catch(() => undefined);
}

function explain(error: Error & { status?: number }, { log }: RouteContext): never {
  const { status, message } = error;
  if (status === 403) throw Object.assign(new ToolError(message), { status });
  if (status !== 503) throw error;
  log.warn(`A user of the console could not be checked. ${message}`);
  throw Object.assign(new ToolError('Your sign-in cannot be checked just now. Try again.'), { status });
}
