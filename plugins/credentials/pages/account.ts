// What a signed-in visitor can see and do under /account.
import { inject, Service, SignIn, ToolError, type Visitor } from 'flowforge-mcp';
import { html } from 'hono/html';
import { idOf, isId, ownerOf } from '../ids.js';
import { Links } from '../links.js';
import { Authorizations } from '../oauth/authorizations.js';
import { Connections } from '../oauth/connections.js';
import { Vault } from '../vault.js';
import { AccountPage, type NOTICES } from './account-page.js';
import { ConnectPage } from './connect-page.js';
import { MAX_SECRET_LENGTH } from './html.js';

/** Each method takes the request's query, or its form. */
@Service()
export class Account {
  constructor(
    @inject(Vault) private readonly vault: Vault,
    @inject(Authorizations) private readonly authorizations: Authorizations,
    @inject(Connections) private readonly connections: Connections,
    @inject(AccountPage) private readonly accountPage: AccountPage,
    @inject(ConnectPage) private readonly connectPage: ConnectPage,
    @inject(Links) private readonly links: Links,
    @inject(SignIn) private readonly signIn: SignIn,
  ) {}

  show(visitor: Visitor, query: URLSearchParams): Promise<Response> {
    return this.accountPage.render(visitor, query.get('done'));
  }

  async showLink(visitor: Visitor, query: URLSearchParams): Promise<Response> {
    if (query.get('for') === ownerOf(visitor.ctx))
      return this.connectPage.render(visitor, query.get('plugin') ?? '');
    const body = html`<p>If you have another account, sign out and open the link again. If someone sent you this link, close it: it does nothing for you or for them.</p>`;
    return this.signIn.page({
      title: 'This link is for someone else',
      status: 403,
      visitor,
      body: String(body),
    });
  }

  /** Saves a secret, or begins a sign-in. The field `plugin` comes from a link's page, to which the person returns. */
  async connect(visitor: Visitor, form: URLSearchParams): Promise<Response> {
    const { ctx } = visitor;
    const plugin = form.get('plugin');
    const need = this.needOf(visitor, form);
    if (!need) throw new ToolError('Nothing that you can use needs this credential.');
    if (need.kind === 'oauth')
      return redirect((await this.authorizations.start(visitor, need, plugin !== null)).href);
    const secret = { name: need.name, value: secretIn(form), savedAt: Date.now() };
    await this.vault.set(ctx, idOf(need), { version: 1, kind: 'secret', ...secret });
    ctx.log.info({ caller: ctx.callerId }, `a caller saved ${need.name}`);
    return plugin === null ? this.back('saved') : redirect(this.links.connect(ctx, plugin));
  }

  async callback(visitor: Visitor, query: URLSearchParams, path: string): Promise<Response> {
    const { ctx } = visitor;
    const returned = await this.authorizations.claim(visitor, query.get('state') ?? '', path);
    if (!returned) {
      const problem = 'This sign-in is over, or was not begun in this browser. Nothing was connected.';
      return this.problem(visitor, problem, 403);
    }
    await this.authorizations.finish(visitor, returned, query);
    const { plugin } = returned.need;
    ctx.log.info({ caller: ctx.callerId }, `a caller connected ${plugin}`);
    return returned.isFromLink ? redirect(this.links.connect(ctx, plugin)) : this.back('connected');
  }

  async disconnect(visitor: Visitor, form: URLSearchParams): Promise<Response> {
    const { ctx } = visitor;
    const id = form.get('id') ?? '';
    const record = isId(id) ? await this.vault.take(ctx, id) : undefined;
    if (record)
      ctx.log.info({ caller: ctx.callerId }, `a caller deleted their credential for ${record.name}`);
    if (record?.kind !== 'oauth') return this.back('deleted');
    const need = this.needOf(visitor, form);
    const isRevoked = await this.connections.revoke(record, need?.kind === 'oauth' ? need.target : undefined);
    return this.back(isRevoked ? 'revoked' : 'unrevoked');
  }

  async revokeClient({ ctx }: Visitor, form: URLSearchParams): Promise<Response> {
    await this.signIn.revoke(ctx, form.get('id') ?? '');
    return this.back('signedOut');
  }

  problem(visitor: Visitor, message: string, status: number): Response {
    const body = html`<p class="error" role="alert">${message}</p><p><a href="${this.links.to('account')}">Try again from your account</a></p>`;
    return this.signIn.page({ title: 'That did not work', status, visitor, body: String(body) });
  }

  private needOf({ ctx }: Visitor, form: URLSearchParams) {
    return this.vault.needs(ctx).find((need) => idOf(need) === form.get('id'));
  }

  private back(done: keyof typeof NOTICES): Response {
    return redirect(this.links.to('account', { done }));
  }
}

function secretIn(form: URLSearchParams): string {
  const value = form.get('value')?.trim();
  if (!value) throw new ToolError('The value is empty, so nothing was saved.');
  if (value.length > MAX_SECRET_LENGTH)
    throw new ToolError(`The value is longer than ${MAX_SECRET_LENGTH} characters, so it was not saved.`);
  if (/\p{Cc}/u.test(value))
    throw new ToolError('The value has a line break or another control character, so it was not saved.');
  return value;
}

function redirect(location: string): Response {
  return new Response(null, { status: 303, headers: { location, 'cache-control': 'no-store' } });
}
