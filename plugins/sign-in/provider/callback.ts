// The route to which the identity provider sends the browser back.
import { inject, OPTIONS, Route, type RouteContext } from 'flowforge-mcp';
import type { Options } from '../options.js';
import { CALLBACK_PATH, IdentityProvider } from './identity-provider.js';

@Route({ method: 'GET', path: CALLBACK_PATH, public: true })
export class ProviderCallback {
  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(IdentityProvider) private readonly provider: IdentityProvider,
  ) {}

  async run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.options.oidc ? this.provider.callback(request, ctx) : new Response(null, { status: 404 });
  }
}
