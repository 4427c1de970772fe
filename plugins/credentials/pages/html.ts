// The pieces of HTML that the pages share. `html` escapes every value that is put into it.
import type { Visitor } from 'flowforge-mcp';
import { html } from 'hono/html';
import type { Item } from '../vault.js';

export type Html = ReturnType<typeof html>;

export const MAX_SECRET_LENGTH = 8192;

/** What a form needs: who sends it, and to where. */
export interface FormTarget {
  readonly visitor: Visitor;
  readonly action: string;
  readonly fields: Readonly<Record<string, string>>;
}

/** The hidden fields come last, so that a form's first input is the one to fill in. */
export function form({ visitor, action, fields }: FormTarget, content: Html): Html {
  const hidden = Object.entries({ ...fields, csrf: visitor.csrf }).map(
    ([name, value]) => html`<input type="hidden" name="${name}" value="${value}">`,
  );
  return html`<form method="post" action="${action}">${content}${hidden}</form>`;
}

/** `subject` tells one of several such buttons from the others, for a screen reader. */
export function button(label: string, subject: string, isMain = false): Html {
  return html`<button type="submit" class="${!isMain && 'secondary'}" aria-label="${label} ${subject}">${label}</button>`;
}

export function secretField({ id, name }: Item, label = name): Html {
  return html`<label for="${id}">${label}</label>
<input id="${id}" name="value" type="password" required maxlength="${MAX_SECRET_LENGTH}" autocomplete="off" spellcheck="false">`;
}

export function time(ms: number): Html {
  const iso = new Date(ms).toISOString();
  return html`<time datetime="${iso}">${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC</time>`;
}

export function nameOfVisitor({ ctx: { tokenInfo } }: Visitor): string {
  return (
    tokenInfo?.name ??
    tokenInfo?.preferred_username ??
    tokenInfo?.email ??
    tokenInfo?.sub ??
    'the holder of a token'
  );
}

/** The plugins that a credential is given to. */
export function usersOf({ needs }: Item): string {
  return [...new Set(needs.map(({ plugin }) => plugin))].join(', ');
}

/** Only the host of an upstream is shown, since its URL may hold a secret. */
export function hostOf(url: string): string {
  return URL.canParse(url) ? new URL(url).host || url : url;
}
