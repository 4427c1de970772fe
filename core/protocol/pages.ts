// Splits a list of tools, prompts or resources into pages of `limits.pageBytes`.
import type { Listing } from '../model/entry.js';
import { CODES, Failure } from '../model/outcome.js';
import { wireText } from '../model/wire-text.js';

export interface Page {
  readonly listings: readonly Listing[];
  readonly nextCursor?: string;
}

/** The JSON of each first page, so that a transport need not make it again for every request. */
export const pageTexts: WeakMap<object, string> = new WeakMap();

const firstPages = new WeakMap<readonly Listing[], Page>();

/**
 * The page of a list that a cursor asks for. A cursor names the page's first entry, so it holds on every replica,
 * and skips or repeats nothing when other entries come and go.
 */
export function pageOf(list: readonly Listing[], cursor?: string, bytes = Infinity): Page | Failure {
  if (!cursor) return firstPage(list, bytes);
  const start = list.findIndex((listing) => cursorOf(listing) === cursor);
  if (start >= 0) return fill(list, start, bytes).page;
  const message = 'Unknown cursor; the list may have changed. Ask again without a cursor.';
  return new Failure('invalid_request', message, { code: CODES.invalidParams });
}

function firstPage(list: readonly Listing[], bytes: number): Page {
  const known = firstPages.get(list);
  if (known) return known;
  const { page, texts } = fill(list, 0, bytes);
  firstPages.set(list, page);
  pageTexts.set(page.listings, wireText(`[${texts.join(',')}]`));
  return page;
}

function fill(list: readonly Listing[], start: number, bytes: number): { page: Page; texts: string[] } {
  const texts: string[] = [];
  let size = 0;
  for (const listing of list.slice(start)) {
    const text = JSON.stringify(listing);
    size += Buffer.byteLength(text) + 1;
    if (size > bytes && texts.length > 0) break;
    texts.push(text);
  }
  const end = start + texts.length;
  const following = list[end];
  return { page: { listings: list.slice(start, end), nextCursor: following && cursorOf(following) }, texts };
}

function cursorOf({ name, uri, uriTemplate }: Listing): string {
  return Buffer.from(uri ?? uriTemplate ?? name).toString('base64url');
}
