// The account page: who the visitor is, their credentials, their signed-in apps, and how to connect another.
import { inject, Service, type SignedInClient, SignIn, Site, type Visitor } from 'flowforge-mcp';
import { html } from 'hono/html';
import { hasKey } from '../ids.js';
import { Links } from '../links.js';
import type { State } from '../records.js';
import { type Item, Vault } from '../vault.js';
import { apps } from './apps.js';
import { button, form, type Html, hostOf, nameOfVisitor, secretField, time, usersOf } from './html.js';

/** What has just been done. A redirect names it, so the page shows no text from its URL. */
export const NOTICES = {
  saved: 'Saved.',
  connected: 'Connected.',
  deleted: 'Deleted.',
  revoked: 'Disconnected, and the access is revoked.',
  unrevoked:
    'Disconnected here. The service did not confirm that it revoked the access, so remove it in its settings too.',
  signedOut: 'That app is signed out.',
} as const;

const STATES: Record<State, string> = {
  missing: 'Not connected',
  ready: 'Connected',
  ended: 'Expired',
  lacksScope: 'Needs more access',
};

@Service()
export class AccountPage {
  constructor(
    @inject(Vault) private readonly vault: Vault,
    @inject(Links) private readonly links: Links,
    @inject(SignIn) private readonly signIn: SignIn,
    @inject(Site) private readonly site: Site,
  ) {}

  async render(visitor: Visitor, done: string | null): Promise<Response> {
    const { ctx } = visitor;
    const [items, clients] = await Promise.all([this.vault.items(ctx), this.signIn.clients(ctx)]);
    const notice = Object.entries(NOTICES).find(([name]) => name === done)?.[1];
    const email = ctx.tokenInfo?.email;
    const name = nameOfVisitor(visitor);
    const body = html`${notice && html`<p class="notice" role="status">${notice}</p>`}
<p>You use ${this.site.name} ${hasKey(ctx) ? 'with the key' : 'as'} <strong>${name}</strong>${email && email !== name && ` (${email})`}.</p>
<p class="muted">Your ID is <code>${ctx.callerId}</code>. Your groups and scopes: <bdi>${ctx.tokenInfo?.scopes.join(', ') || 'none'}</bdi>.</p>
<h2>Your credentials</h2>
${list(
  items.map((item) => this.credential(visitor, item)),
  'Nothing that you can use needs a credential from you.',
)}
${
  this.signIn.isSignedIn(ctx) &&
  html`<h2>Signed-in apps</h2>${list(
    clients.map((client) => this.client(visitor, client)),
    'No app is signed in as you.',
  )}`
}
${apps(this.site, hasKey(ctx))}`;
    return this.signIn.page({ title: 'Your account', visitor, body: String(body) });
  }

  private credential(visitor: Visitor, item: Item): Html {
    const { id, name, record, needs, state } = item;
    const [need] = needs;
    const to = (page: 'connect' | 'disconnect') => ({ visitor, action: this.links.to(page), fields: { id } });
    const isSecret = (need ?? record)?.kind === 'secret';
    const status = !need ? 'No longer used' : isSecret ? (record ? 'Saved' : 'Not set') : STATES[state];
    const about =
      need &&
      (need.kind === 'oauth' ? `Your account for ${hostOf(need.target.url)}.` : `Used by ${usersOf(item)}.`);
    const enter = (label: string) =>
      form(to('connect'), html`${secretField(item, label)}${button('Save', name, true)}`);
    const secretForm = record
      ? html`<details><summary>Replace ${name}</summary>${enter(`New value of ${name}`)}</details>`
      : enter(`Value of ${name}`);
    const connect = button(record ? 'Reconnect' : 'Connect', name, state !== 'ready');
    return html`<h3>${name} <small>${status}</small></h3>
<p class="muted">${about} ${record && html`Added ${time(record.savedAt)}.`}</p>
${need && isSecret && secretForm}
<div class="actions">${need && !isSecret && form(to('connect'), connect)}${record && form(to('disconnect'), button(isSecret ? 'Delete' : 'Disconnect', name))}</div>`;
  }

  private client(visitor: Visitor, { id, name, redirectUri, createdAt, refreshedAt }: SignedInClient): Html {
    const target = { visitor, action: this.links.to('revokeClient'), fields: { id } };
    return html`<h3><bdi>${name}</bdi> <small>${hostOf(redirectUri)}</small></h3>
<p class="muted">Signed in ${time(createdAt)}. Last renewed ${time(refreshedAt)}.</p>
<div class="actions">${form(target, button('Sign out', name))}</div>`;
  }
}

function list(items: readonly Html[], none: string): Html {
  return items.length > 0
    ? html`<ul class="cards">${items.map((item) => html`<li>${item}</li>`)}</ul>`
    : html`<p>${none}</p>`;
}
