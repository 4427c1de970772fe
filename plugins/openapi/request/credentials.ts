import { createHash } from 'node:crypto';
import { type Context, CookieJar, type Secrets, type Setup, ToolError } from 'flowforge-mcp';
import { badApi } from '../failures.js';
import { cookieName, cookiesIn, webUrl } from '../http.js';
import { own } from '../json.js';
import type { Options } from '../options.js';
import type { Place } from '../tool/route.js';
import type { Credentials } from './send.js';

const MOST_JARS = 10_000;

type Values = Readonly<Record<string, string>>;

/** Refuses a header that the host hides from plugins. Each call would go with the entry's own credentials instead. */
export function checkForwarded(options: Options, setup: Setup): void {
  const name = hiddenAmong(options, setup);
  if (name) throw badApi('header-not-forwarded', cannotForward(name));
}

/** Adds what an entry gives its API in confidence. An API may repeat any of it. */
export function addSecretsOf(options: Options, secrets: Secrets): void {
  const { spec, specHeaders, baseUrl = '', headers, query, oauth } = options;
  const inSpec = Object.fromEntries(webUrl(spec)?.searchParams ?? []);
  for (const values of [headers, query, specHeaders, inSpec]) secrets.addNamed(values);
  secrets.addUrl(baseUrl).add(oauth?.clientSecret ?? '');
}

/** What is added to an API's requests: the entry's values, and each caller's headers and cookies. */
export class EntryCredentials {
  readonly origin: string;
  readonly headers: Values;
  readonly query: Values;
  /** In the order of their last use. */
  private readonly jars = new Map<string, CookieJar>();

  /** `keyNames` are those that the document says hold a key, whatever they are called. */
  constructor(
    private readonly options: Options,
    baseUrl: URL,
    private readonly keyNames: readonly string[],
    private readonly secrets: Secrets,
    private readonly setup: Setup,
  ) {
    this.origin = baseUrl.origin;
    this.headers = options.headers;
    // A key may be written into the base URL, and is a credential there too.
    this.query = { ...Object.fromEntries(baseUrl.searchParams), ...options.query };
    for (const values of [this.headers, this.query]) this.addSecrets(values, secrets);
  }

  /** Whether the entry fills this parameter in, under a name that a lenient server takes for the same. */
  supplies(place: Place, name: string): boolean {
    const { headers, query } = this;
    const names =
      place === 'query'
        ? Object.keys(query)
        : place === 'cookie'
          ? cookiesIn(headers.cookie).map(cookieName)
          : [...Object.keys(headers), ...this.options.forwardHeaders];
    // CGI and its heirs read "-" in a header's name as "_".
    const fold = (text: string) => (place === 'header' ? text.replaceAll('-', '_') : text).toLowerCase();
    return names.some((supplied) => fold(supplied) === fold(name));
  }

  /** The caller's own headers that pass. */
  forwardedBy(ctx: Context): Values {
    const names = this.options.forwardHeaders;
    // A reload may change `auth` although the new plugins fail, and leave this one running.
    const hidden = hiddenAmong(this.options, this.setup);
    if (hidden) throw new ToolError(`The call was not sent. ${cannotForward(hidden)}`);
    return Object.fromEntries(
      names.filter((name) => own(ctx.headers, name)).map((name) => [name, ctx.headers[name] as string]),
    );
  }

  /** `isKept` is false if cookies are on, and nothing proves who the caller is: its jar then lasts for one call. */
  for(ctx: Context, forwarded: Values): Credentials & { readonly isKept: boolean } {
    const { origin, query } = this;
    const fixed = { origin, query, headers: { ...this.headers, ...forwarded }, isKept: true };
    if (!this.options.cookies) return fixed;
    if ((ctx.callerId ?? ctx.sessionId) === undefined)
      return { ...fixed, cookies: new CookieJar(), isKept: false };
    // One caller may act for several people, each with a key of their own.
    const key = createHash('sha256')
      .update(JSON.stringify([ctx.clientId, forwarded]))
      .digest('base64');
    const cookies = this.jars.get(key) ?? new CookieJar();
    this.jars.delete(key);
    this.jars.set(key, cookies);
    if (this.jars.size > MOST_JARS) this.jars.delete(this.jars.keys().next().value as string);
    return { ...fixed, cookies };
  }

  /** The entry's secrets and one caller's, which must not be cut out of anyone else's data. */
  secretsWith(forwarded: Values, cookies: CookieJar | undefined): Secrets {
    const secrets = this.secrets.child();
    this.addSecrets(forwarded, secrets);
    cookies?.addSecretsTo(secrets);
    return secrets;
  }

  private addSecrets(values: Values, secrets: Secrets): void {
    secrets.addNamed(values);
    for (const [name, key] of Object.entries(values))
      if (this.keyNames.includes(name.toLowerCase())) secrets.addNamed({ key });
  }
}

function hiddenAmong({ forwardHeaders }: Options, { hiddenHeaders }: Setup): string | undefined {
  return forwardHeaders.find((header) => hiddenHeaders.includes(header));
}

function cannotForward(name: string): string {
  return (
    `\`forwardHeaders\` names ${name}, which carries the host's own credentials or session and is never passed on. ` +
    'Have callers send their key for the API in another header, and name that one.'
  );
}
