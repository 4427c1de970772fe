// Turns the user name and password in a URL into HTTP Basic authentication.
import { unescape as percentDecode } from 'node:querystring';

/** The user name and password of a URL as a Basic credential, if it has any. */
export function basicLogin({ username, password }: URL): string | undefined {
  if (!username && !password) return undefined;
  return `Basic ${Buffer.from(percentDecode(`${username}:${password}`)).toString('base64')}`;
}

/** Moves a URL's user name and password to an Authorization header, unless one is given. Names become lower case. */
export function moveLogin(
  address: string | URL,
  given: Iterable<readonly [string, string]>,
): { url: URL; headers: Record<string, string> } {
  const url = new URL(address);
  const authorization = basicLogin(url);
  const headers = Object.fromEntries(Array.from(given, ([name, value]) => [name.toLowerCase(), value]));
  return {
    url: Object.assign(url, { username: '', password: '' }),
    headers: { ...(authorization && { authorization }), ...headers },
  };
}
