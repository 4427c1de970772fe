// The paths that take a visitor to the sign-in and back.

/** The page of `flowforge-mcp/credentials`, which is loaded whenever this plugin is. */
const HOME = '/account';
const MAX_PATH = 1024;

/** `paste` asks for the form even if people can sign in through `oidc`. */
export function signInPath(next: string | undefined, paste = false): string {
  const query = new URLSearchParams({ ...(next && { next }), ...(paste && { paste: '1' }) }).toString();
  return query ? `/sign-in?${query}` : '/sign-in';
}

/** Where to go after signing in, to be put after `Site.baseUrl`. Whatever `next` says, it stays below that. */
export function returnPath(next: string | null): string {
  const url = `http://host${next}`;
  if (!next?.startsWith('/') || !URL.canParse(url)) return HOME;
  const { pathname, search } = new URL(url);
  const path = pathname + search;
  return path.length > MAX_PATH || /^\/(\/|sign-(in|out)\b)/.test(path) ? HOME : path;
}
