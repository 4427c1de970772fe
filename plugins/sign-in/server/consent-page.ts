// The page on which a person allows a client. The client chose every text on it but the address of its document.
import { clip, type Page } from 'flowforge-mcp';
import { html } from 'hono/html';
import { isOnThisComputer } from './client-metadata.js';
import type { ClientRequest } from './grants.js';

export interface ConsentForm {
  readonly action: string;
  /** The signed request, which only this browser can submit. */
  readonly request: string;
  readonly scope: string | null;
  /** The profile that the client's tokens will be limited to. */
  readonly profile: string | undefined;
}

function destinationOf(url: URL) {
  if (isOnThisComputer(url)) return html`A program on <strong>this computer</strong>`;
  if (url.protocol === 'https:') return html`The site <strong>${url.host}</strong>`;
  return html`The app that opens <strong>${url.protocol}</strong> links on this device`;
}

export function consentPage({ clientId, clientName, redirectUri }: ClientRequest, form: ConsentForm): Page {
  const publisher = URL.parse(clientId)?.host;
  const source = publisher
    ? html`as <strong>${publisher}</strong> names it`
    : 'as it names itself. Nobody has checked this name.';
  const scopes = html`<dt>Asks for</dt>
<dd><code>${clip(form.scope ?? '', 200)}</code> <span class="muted">This does not limit its access.</span></dd>`;
  const reach = form.profile
    ? html`what you may use in the profile <strong>${form.profile}</strong>`
    : 'everything here that you may use';
  const body = html`<p>It will be able to use ${reach}, in your name.</p>
<dl>
<dt>App</dt>
<dd><strong><bdi>${clientName}</bdi></strong>, ${source}</dd>
<dt>Access goes to</dt>
<dd>${destinationOf(new URL(redirectUri))}<br><code>${redirectUri}</code></dd>
${form.scope && scopes}
</dl>
<p class="notice">Allow it only if you have just asked this app to connect. You then sign in with your usual account.</p>
<form method="post" action="${form.action}">
<input type="hidden" name="request" value="${form.request}">
<div class="actions">
<button type="submit" name="decision" value="allow">Allow</button>
<button type="submit" name="decision" value="deny" class="secondary">Deny</button>
</div>
</form>`;
  return { title: 'Allow this app?', body: String(body) };
}
