// The page and its state, kept in the URL's fragment: /console#/calls?tool=x. So any path prefix works.
import { createSignal, useSignal } from './signal.js';

export type Query = Readonly<Record<string, string | undefined>>;
/** An empty, false or undefined value is left out. */
export type QueryInput = Readonly<Record<string, string | number | boolean | undefined>>;

export interface Route {
  /** Such as `/calls`. */
  readonly path: string;
  readonly query: Query;
}

function readRoute(hash = location.hash): Route {
  const [, path = '/', search] = /^#(\/[^?]*)(.*)$/.exec(hash) ?? [];
  return { path, query: Object.fromEntries(new URLSearchParams(search)) };
}

const route = createSignal(readRoute());
let retry: number | undefined;
addEventListener('hashchange', () => {
  clearTimeout(retry);
  route.set(readRoute());
});

/** `?a=1`, or nothing. */
export function searchOf(query: QueryInput = {}): string {
  const given = Object.entries(query).filter(([, value]) => value || value === 0);
  return given.length ? `?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}` : '';
}

/** For a link: `href('/calls', { tool })`. */
export function href(path: string, query?: QueryInput): string {
  return `#${path}${searchOf(query)}`;
}

/** For a link from a number of calls to just those calls. */
export function countedHref(filter: QueryInput): string {
  return href('/calls', { ...filter, counted: true });
}

/** For a link to this page, with some of its state changed. */
export function hrefWith(changes: QueryInput): string {
  const { path, query } = route.get();
  return href(path, { ...query, ...changes });
}

/** `replace` adds no step for Back, as while someone types. */
export function navigate(to: string, { replace = false }: { replace?: boolean } = {}): void {
  clearTimeout(retry);
  const url = new URL(to, location.href);
  try {
    if (url.hash !== location.hash) history[replace ? 'replaceState' : 'pushState'](null, '', url);
  } catch {
    // After many changes in a row, as from a key that is held down, Safari throws and Chromium ignores them.
  }
  if (url.hash !== location.hash) retry = setTimeout(navigate, 1000, to, { replace });
  route.set(readRoute(url.hash));
}

export function useRoute(): Route {
  return useSignal(route);
}

function setQuery(changes: QueryInput, options?: { replace?: boolean }): void {
  navigate(hrefWith(changes), options);
}

/** The page's state, and a function that changes some of it. */
export function useQuery(): readonly [Query, typeof setQuery] {
  return [useRoute().query, setQuery];
}
