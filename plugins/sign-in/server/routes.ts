// The authorization server's routes. They are public, and answer 404 unless `auth` has `oidc`.
import { type Class, inject, OPTIONS, Route, type RouteContext, Site, type Token } from 'flowforge-mcp';
import { Authorization } from './authorization.js';
import { Endpoints } from './endpoints.js';
import { PATHS, serverMetadata } from './metadata.js';

const notFound = () => Response.json({ error: 'Nothing is here.' }, { status: 404 });

function route<T>(
  method: 'GET' | 'POST',
  path: string,
  token: Token<T>,
  answer: (service: T, request: Request, ctx: RouteContext) => Response | Promise<Response>,
): Class {
  @Route({ method, path, public: true })
  class OAuthRoute {
    constructor(
      @inject(token) private readonly service: T,
      @inject(OPTIONS) private readonly options: { readonly oidc?: object },
    ) {}

    async run(request: Request, ctx: RouteContext): Promise<Response> {
      return this.options.oidc ? answer(this.service, request, ctx) : notFound();
    }
  }
  return OAuthRoute;
}

/** RFC 8414 puts an issuer's path after the name. OpenID puts it before, where the proxy takes it off. */
function metadataRoute(name: string): Class {
  const path = `/.well-known/${name}`;
  return route('GET', `${path}/*`, Site, ({ baseUrl }, request) => {
    const asked = new URL(request.url).pathname.replace(/\/$/, '');
    const isOurs = [path, path + new URL(baseUrl).pathname].includes(asked);
    return isOurs ? Response.json(serverMetadata(baseUrl)) : notFound();
  });
}

export const serverRoutes: Class[] = [
  metadataRoute('oauth-authorization-server'),
  metadataRoute('openid-configuration'),
  route('GET', PATHS.jwks, Site, () => Response.json({ keys: [] })),
  route('GET', PATHS.authorization, Authorization, (steps, request, ctx) => steps.ask(request, ctx)),
  route('POST', PATHS.consent, Authorization, (steps, request, ctx) => steps.decide(request, ctx)),
  route('POST', PATHS.registration, Endpoints, (endpoints, request, ctx) => endpoints.register(request, ctx)),
  route('POST', PATHS.token, Endpoints, (endpoints, request, ctx) => endpoints.token(request, ctx)),
  route('POST', PATHS.revocation, Endpoints, (endpoints, request, ctx) => endpoints.revoke(request, ctx)),
];
