// A bounded in-memory cookie jar for outbound requests.
import type { CookieJar as Jar } from 'tough-cookie';
import { LONG_SECRET } from '../secrets/encodings.js';
import type { Secrets } from '../secrets/secrets.js';

// The minimum that RFC 6265 asks a client to keep for one domain.
const MAX_COOKIES = 50;
const LONGEST_COOKIE = 4096;
const SENDABLE = /^[\t -~\x80-\xff]*$/;

/** The cookies of one connection or caller, in memory. Past 50, the oldest are dropped. */
export class CookieJar {
  private jar?: Jar;

  /** Adds the cookies that are credentials: by their name or shape, or because they are long and HttpOnly. */
  addSecretsTo(secrets: Secrets): void {
    for (const { key = '', value = '', httpOnly } of this.jar?.serializeSync()?.cookies ?? []) {
      if (httpOnly && value.length >= LONG_SECRET) secrets.add(value);
      else secrets.addNamed({ [key]: value });
    }
  }

  /** The Cookie header for this URL. A cookie in `given` beats one of the same name in the jar. */
  headerFor(url: URL, given = ''): string {
    const taken = given.split(';').map((cookie) => cookie.split('=', 1)[0]?.trim());
    const kept = this.jar?.getCookiesSync(url.href).filter(({ key }) => !taken.includes(key)) ?? [];
    return [given, ...kept.map((cookie) => cookie.cookieString())].filter(Boolean).join('; ');
  }

  /** Stores the Set-Cookie headers of a response from this URL. */
  async keep(url: URL, headers: readonly string[]): Promise<void> {
    if (headers.length === 0) return;
    const { CookieJar: Jar } = await import('tough-cookie');
    const jar = this.jar ?? new Jar();
    for (const header of headers.slice(-MAX_COOKIES))
      if (header.length <= LONGEST_COOKIE && SENDABLE.test(header))
        jar.setCookieSync(header, url.href, { ignoreError: true });
    // Rebuilt each time, since tough-cookie's index would keep every path that it has ever seen.
    const { cookies = [], ...settings } = jar.serializeSync() ?? {};
    this.jar = Jar.deserializeSync({ ...settings, cookies: cookies.slice(-MAX_COOKIES) });
  }
}
