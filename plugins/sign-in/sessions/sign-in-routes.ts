// The routes at /sign-in: they send a visitor to the identity provider, or take a pasted key or token.
import { inject, OPTIONS, Route, type RouteContext, Service, Site } from 'flowforge-mcp';
import { html } from 'hono/html';
import { Cookies } from '../cookies.js';
import { fieldsOf, redirect, withCookies } from '../forms.js';
import type { Options } from '../options.js';
import { Pages } from '../pages/pages.js';
import { ProviderError } from '../provider/errors.js';
import { IdentityProvider, type Outcome } from '../provider/identity-provider.js';
import { randomToken } from '../tokens.js';
import { returnPath, signInPath } from './paths.js';
import { Sessions } from './sessions.js';
import { Visitors } from './visitors.js';

/** Ties the form to the browser that got it, so that nobody can sign another person in with their own key. */
const FORM_COOKIE = 'form';
const FORM_MS = 3_600_000;
/** Node takes no longer header, so a longer token could not be used anywhere else. */
const MAX_CREDENTIAL = 16 * 1024;

@Service()
class SignInPage {
  constructor(
    @inject(OPTIONS) private readonly options: Options,
    @inject(IdentityProvider) private readonly provider: IdentityProvider,
    @inject(Sessions) private readonly sessions: Sessions,
    @inject(Visitors) private readonly visitors: Visitors,
    @inject(Cookies) private readonly cookies: Cookies,
    @inject(Pages) private readonly pages: Pages,
    @inject(Site) private readonly site: Site,
  ) {
    provider.onFinish('session', (outcome, request) => this.finish(outcome, request));
  }

  async show(request: Request, ctx: RouteContext): Promise<Response> {
    const query = new URL(request.url).searchParams;
    const next = returnPath(query.get('next'));
    const paste = query.has('paste') && this.takesKeys;
    // Someone may have typed this path on another name of the host, where a cookie would be of no use.
    if (!query.has('next')) return redirect(this.site.baseUrl + signInPath(next, this.takesKeys));
    const visitor = await this.visitors.find(request, ctx, { paste });
    if (visitor) return visitor instanceof Response ? visitor : redirect(this.site.baseUrl + next);
    if (paste || !this.options.oidc) return this.form(request, next);
    return this.provider.begin(request, { kind: 'session', value: next }).catch((error) => {
      if (!(error instanceof ProviderError)) throw error;
      return this.failure(503, error.message, next);
    });
  }

  async submit(request: Request, ctx: RouteContext): Promise<Response> {
    const refusal = await this.visitors.refuseForm(request, this.cookies.get(request, FORM_COOKIE));
    if (refusal) return refusal;
    const fields = await fieldsOf(request);
    const next = returnPath(fields.get('next'));
    const pasted = (fields.get('key') ?? '').trim().replace(/^bearer +/i, '');
    const known = pasted.length <= MAX_CREDENTIAL ? await this.visitors.check(ctx, pasted) : undefined;
    if (known instanceof Response) return known;
    if (!known?.callerId)
      return this.form(
        request,
        next,
        "That key or token is not accepted. It may be mistyped, expired or revoked, or work only at a profile's URL.",
      );
    const cookie = await this.sessions.start(request, { callerId: known.callerId, pasted });
    return withCookies(redirect(this.site.baseUrl + next), cookie);
  }

  private get takesKeys(): boolean {
    return !this.options.oidc || this.options.hasOtherMethods;
  }

  private async finish(outcome: Outcome, request: Request): Promise<Response> {
    if ('error' in outcome)
      return this.failure(outcome.error === 'access_denied' ? 403 : 503, outcome.description, outcome.value);
    const cookie = await this.sessions.start(request, { person: outcome.person });
    return withCookies(redirect(this.site.baseUrl + outcome.value), cookie);
  }

  private failure(status: number, reason: string, next: string): Response {
    const path = signInPath(next, this.takesKeys);
    return this.pages.message(status, 'You are not signed in', reason, { text: 'Try again', path });
  }

  private form(request: Request, next: string, error?: string): Response {
    const { baseUrl } = this.site;
    const { oidc } = this.options;
    const kept = this.cookies.get(request, FORM_COOKIE) ?? '';
    const csrf = /^[\w-]{43}$/.test(kept) ? kept : randomToken();
    const choice =
      oidc &&
      html`<p><a class="button" href="${baseUrl + signInPath(next)}">Sign in at ${new URL(oidc.issuer).host}</a></p>
<h2>Or use a key</h2>`;
    const body = html`${choice}
<p id="hint">Paste the API key or token that your MCP client uses for this server.</p>
${error && html`<p class="error" id="error" role="alert">${error}</p>`}
<form method="post" action="${baseUrl}/sign-in">
<input type="hidden" name="csrf" value="${csrf}">
<input type="hidden" name="next" value="${next}">
<label for="key">API key or token</label>
<input type="password" id="key" name="key" required autocomplete="off" aria-describedby="${error ? 'error' : 'hint'}" aria-invalid="${String(!!error)}">
<div class="actions"><button type="submit" class="${oidc ? 'secondary' : ''}">Sign in</button></div>
</form>`;
    const page = this.pages.render({ title: 'Sign in', body: String(body), status: error ? 401 : 200 });
    return withCookies(page, this.cookies.set(FORM_COOKIE, csrf, FORM_MS));
  }
}

@Route({ method: 'GET', path: '/sign-in', public: true })
export class ShowSignIn {
  constructor(@inject(SignInPage) private readonly page: SignInPage) {}

  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.page.show(request, ctx);
  }
}

@Route({ method: 'POST', path: '/sign-in', public: true })
export class SubmitSignIn {
  constructor(@inject(SignInPage) private readonly page: SignInPage) {}

  run(request: Request, ctx: RouteContext): Promise<Response> {
    return this.page.submit(request, ctx);
  }
}
