// The endpoints that a client calls itself: registration, tokens and revocation.
import { inject, OPTIONS, type RouteContext, Service, Site } from 'flowforge-mcp';
import type { KoaContextWithOIDC } from 'oidc-provider';
import { outageIn, refusalIn, toJson } from './errors.js';
import { OAuthLibrary } from './library.js';
import { PATHS } from './metadata.js';
import type { ServerOptions } from './options.js';
import { canonicalResource } from './resource.js';
import { Signers } from './signer.js';

const BODY_BYTES = 8192;
const NO_STORE = { 'cache-control': 'no-store' };

interface Endpoint {
  readonly path: string;
  readonly edit?: (body: string) => string;
  readonly respond: (answer: KoaContextWithOIDC) => Response | Promise<Response>;
}

@Service()
export class Endpoints {
  constructor(
    @inject(OAuthLibrary) private readonly library: OAuthLibrary,
    @inject(Signers) private readonly signers: Signers,
    @inject(Site) private readonly site: Site,
    @inject(OPTIONS) private readonly options: { readonly oidc: ServerOptions },
  ) {}

  register(request: Request, ctx: RouteContext): Promise<Response> {
    const respond = ({ body }: KoaContextWithOIDC) => Response.json(body, { status: 201, headers: NO_STORE });
    return this.serve(request, ctx, { path: PATHS.registration, respond });
  }

  token(request: Request, ctx: RouteContext): Promise<Response> {
    return this.serve(request, ctx, {
      path: PATHS.token,
      edit: (body) => {
        const form = new URLSearchParams(body);
        form.delete('scope');
        // The library compares it with the granted one letter by letter, and uses that one if there is none.
        const resources = form
          .getAll('resource')
          .filter(Boolean)
          .map((one) => canonicalResource(this.site, one));
        form.delete('resource');
        for (const resource of new Set(resources)) form.append('resource', resource);
        return String(form);
      },
      respond: async (answer) => Response.json(await this.tokensAfter(answer), { headers: NO_STORE }),
    });
  }

  revoke(request: Request, ctx: RouteContext): Promise<Response> {
    const respond = () => new Response(null, { headers: NO_STORE });
    return this.serve(request, ctx, { path: PATHS.revocation, respond });
  }

  /** Ours take the place of the library's random tokens, which could not be given again for a repeated refresh. */
  private async tokensAfter({ oidc: { entities } }: KoaContextWithOIDC): Promise<object> {
    const signer = await this.signers.get();
    const used = entities.AuthorizationCode
      ? signer.read('code', entities.AuthorizationCode.jti)
      : signer.read('refresh', entities.RotatedRefreshToken?.jti ?? '');
    if (!used) throw new Error('oidc-provider issued tokens for neither a code nor a refresh token.');
    const next = { ...used, generation: used.generation + 1 };
    const seconds = Math.floor(this.options.oidc.accessTokenMs / 1000);
    return {
      token_type: 'Bearer',
      access_token: signer.issue('access', { ...next, exp: Math.ceil(Date.now() / 1000) + seconds }),
      expires_in: seconds,
      refresh_token: signer.issue('refresh', next),
    };
  }

  private async serve(
    request: Request,
    ctx: RouteContext,
    { path, edit, respond }: Endpoint,
  ): Promise<Response> {
    const bytes = Buffer.from(await request.arrayBuffer());
    if (bytes.length > BODY_BYTES)
      return toJson({
        status: 413,
        error: 'invalid_request',
        description: `Send at most ${BODY_BYTES} bytes.`,
      });
    // The host has checked the Origin and answers CORS itself, so the library gets neither that nor any cookie.
    const headers = {
      'content-type': request.headers.get('content-type')?.split(';')[0],
      // Some clients send their old bearer token with every request.
      authorization: request.headers.get('authorization')?.match(/^basic .*/i)?.[0],
    };
    try {
      const body = edit?.(String(bytes)) ?? String(bytes);
      const answer = await this.library.ask({ method: 'POST', path, headers, body, route: ctx });
      const refusal = refusalIn(answer);
      if (!refusal) return await respond(answer);
      const challenge = answer.response.get('www-authenticate');
      return toJson(refusal, challenge ? { 'www-authenticate': challenge } : {});
    } catch (error) {
      return toJson(outageIn(error, ctx.log));
    }
  }
}
