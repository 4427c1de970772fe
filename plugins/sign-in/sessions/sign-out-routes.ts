// The routes at /sign-out. They do not check the session's caller, so that someone who is refused can still leave.
import { inject, Route, Site } from 'flowforge-mcp';
import { html } from 'hono/html';
import { redirect, withCookies } from '../forms.js';
import { Pages } from '../pages/pages.js';
import { Sessions } from './sessions.js';
import { Visitors } from './visitors.js';

@Route({ method: 'GET', path: '/sign-out', public: true })
export class ShowSignOut {
  constructor(
    @inject(Sessions) private readonly sessions: Sessions,
    @inject(Pages) private readonly pages: Pages,
    @inject(Site) private readonly site: Site,
  ) {}

  async run(request: Request): Promise<Response> {
    const session = await this.sessions.find(request);
    if (!session)
      return this.pages.message(200, 'You are signed out', 'This browser has no session with this server.', {
        text: 'Sign in',
        path: '/sign-in',
      });
    const body = html`<p>This signs out only this browser. Your MCP clients stay connected.</p>
${session.person && html`<p>You may still be signed in at your identity provider. On a shared computer, sign out there too.</p>`}
<form method="post" action="${this.site.baseUrl}/sign-out">
<input type="hidden" name="csrf" value="${session.csrf}">
<button type="submit">Sign out</button>
</form>`;
    return this.pages.render({ title: 'Sign out', body: String(body) });
  }
}

@Route({ method: 'POST', path: '/sign-out', public: true })
export class SubmitSignOut {
  constructor(
    @inject(Sessions) private readonly sessions: Sessions,
    @inject(Visitors) private readonly visitors: Visitors,
    @inject(Site) private readonly site: Site,
  ) {}

  async run(request: Request): Promise<Response> {
    const session = await this.sessions.find(request);
    const done = redirect(`${this.site.baseUrl}/sign-out`);
    if (!session) return done;
    const refusal = await this.visitors.refuseForm(request, session.csrf);
    return refusal ?? withCookies(done, await this.sessions.end(session));
  }
}
