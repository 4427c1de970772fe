// Puts a page's body in the frame that all of the host's pages share, with the headers that protect it.
import { createHash } from 'node:crypto';
import { inject, type Page, Service, Site, type Visitor } from 'flowforge-mcp';
import { html, raw } from 'hono/html';
import { STYLE } from './style.js';

const STYLE_HASH = createHash('sha256').update(STYLE).digest('base64');

const HEADERS = {
  'content-type': 'text/html; charset=utf-8',
  'cache-control': 'no-store',
  // No form-action: Chrome applies it to every redirect that follows a form, and a sign-in has several.
  'content-security-policy': `default-src 'none'; style-src 'sha256-${STYLE_HASH}'; img-src data:; base-uri 'none'; frame-ancestors 'none'`,
  'x-frame-options': 'DENY',
  'x-content-type-options': 'nosniff',
  // With no-referrer a browser sends `Origin: null` with a form, which the host refuses.
  'referrer-policy': 'same-origin',
};

export interface Link {
  readonly text: string;
  /** One of the host's, such as `/sign-in`. */
  readonly path: string;
}

@Service()
export class Pages {
  constructor(@inject(Site) private readonly site: Site) {}

  render({ title, body, status = 200, visitor }: Page): Response {
    // The empty icon saves the browser a request for /favicon.ico.
    const page = html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="robots" content="noindex">
<title>${title} · ${this.site.name}</title>
<link rel="icon" href="data:,">
<style>${raw(STYLE)}</style>
</head>
<body>
<header><p><strong>${this.site.name}</strong></p>${visitor && this.signedInAs(visitor)}</header>
<main>
<h1>${title}</h1>
${raw(body)}
</main>
</body>
</html>
`;
    return new Response(String(page), { status, headers: HEADERS });
  }

  /** A page of plain text, with a way to go on. */
  message(status: number, title: string, text: string, link?: Link): Response {
    const next = link && html`<p><a href="${this.site.baseUrl + link.path}">${link.text}</a></p>`;
    return this.render({ status, title, body: String(html`<p>${text}</p>${next}`) });
  }

  /** Signing out is a link, so that a page's first form is always its own. */
  private signedInAs({ ctx: { tokenInfo: who }, canSignOut }: Visitor) {
    const name = who?.email || who?.preferred_username || who?.name || who?.sub;
    const signOut = canSignOut && html` <a href="${this.site.baseUrl}/sign-out">Sign out</a>`;
    return html`<p class="muted">Signed in${name && html` as <bdi>${name}</bdi>`}${signOut}</p>`;
  }
}
