// The page behind a link: it asks for one missing credential of a plugin at a time, and then says that all is set.
import { inject, Service, SignIn, type Visitor } from 'flowforge-mcp';
import { html } from 'hono/html';
import { Links } from '../links.js';
import { type Item, Vault } from '../vault.js';
import { button, form, type Html, hostOf, secretField, usersOf } from './html.js';

@Service()
export class ConnectPage {
  constructor(
    @inject(Vault) private readonly vault: Vault,
    @inject(Links) private readonly links: Links,
    @inject(SignIn) private readonly signIn: SignIn,
  ) {}

  async render(visitor: Visitor, plugin: string): Promise<Response> {
    const items = await this.vault.itemsOf(visitor.ctx, plugin);
    // Secrets first: a sign-in leaves this site, and the person may not come back.
    const open = items
      .filter(({ state }) => state !== 'ready')
      .sort((a, b) => Number(a.needs[0]?.kind === 'oauth') - Number(b.needs[0]?.kind === 'oauth'));
    const [next] = open;
    const footer = html`<p><a href="${this.links.to('account')}">See all your credentials</a></p>`;
    const page = (title: string, content: Html, status?: number) =>
      this.signIn.page({ title, status, visitor, body: String(html`${content}${footer}`) });
    if (items.length === 0)
      return page(
        'Nothing to connect',
        html`<p>This link is for something that you cannot use, or that no longer needs a credential.</p>`,
        404,
      );
    if (!next)
      return page(
        `${plugin} is connected`,
        html`<p role="status">You can close this page, go back to your app, and try again.</p>`,
      );
    const target = { visitor, action: this.links.to('connect'), fields: { id: next.id, plugin } };
    const more =
      open.length > 1 && html`<p class="muted">After this, ${plugin} needs ${open.length - 1} more.</p>`;
    return page(`Connect ${plugin}`, html`${form(target, step(next))}${more}`);
  }
}

function step(item: Item): Html {
  const { name, record, state, needs } = item;
  const [need] = needs;
  if (need?.kind !== 'oauth') {
    return html`<p>Enter your own ${name}. It is stored encrypted, given only to ${usersOf(item)}, and never shown again.</p>
${secretField(item)}${button('Save', name, true)}`;
  }
  const why =
    state === 'lacksScope' && record?.kind === 'oauth'
      ? html`${name} asks for more access: <code>${record.wantedScope}</code>.`
      : state === 'ended' && html`Your connection to ${name} has ended.`;
  return html`<p>${why} Sign in to your account for <strong>${hostOf(need.target.url)}</strong>, so that your calls to ${name} are made as you.</p>
${button('Connect', name, true)}`;
}
