// Estimates how many tokens a listing costs a model.
import { listingOf } from './listing-texts.js';
import type { Subject } from './types.js';

/** An estimate, since each model counts in its own way: four ASCII characters to a token, or one of any other. */
export function tokensIn(value: unknown): number {
  const text = typeof value === 'string' ? value : jsonOf(value);
  const others = Buffer.byteLength(text) === text.length ? 0 : text.replace(/[\0-\x7f]+/g, '').length;
  return Math.ceil((text.length - others) / 4 + others);
}

/** What a tool adds to a request. Icons and `_meta` are for the client, which shows them to no model. */
export function tokensOf(subject: Subject): number {
  const listing = listingOf(subject);
  const hasExtras = 'icons' in listing || '_meta' in listing;
  return tokensIn(hasExtras ? { ...listing, icons: undefined, _meta: undefined } : listing);
}

function jsonOf(value: unknown): string {
  try {
    return JSON.stringify(value) ?? '';
  } catch {
    // It nests deeper than the call stack, so it cannot be sent at all.
    return '';
  }
}
