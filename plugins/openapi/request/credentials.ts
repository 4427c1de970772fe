// The credentials of an API's requests: configured headers and query values, forwarded headers and cookie jars.
import { createHash } from 'node:crypto';
import {
  type Context,
  CookieJar,
  type Credentials,
  type Secrets,
  type Setup,
  ToolError,
} from 'flowforge-mcp';
import { configError } from '../errors.js';
import { cookieName, cookiesIn, webUrl } from '../http.js';
import { own } from '../json.js';
import type { Options } from '../options.js';
import type { ParameterLocation } from '../tool/endpoint.js';
import type { RequestCredentials } from './send.js';

const MAX_COOKIE_JARS = 10_000;

type Values = Readonly<Record<string, string>>;

/**
 * Refuses to forward a header that the host hides from plugins, or calls would silently use the configured credentials.
 */
export function checkForwarded(options: Options, setup: Setup): void {
  const name = hiddenAmong(options, setup);
  if (name) throw configError('header-not-forwarded', cannotForward(name));
}

/** Registers the configured credentials for masking, since an API may echo them. */
export function addSecretsOf(options: Options, secrets: Secrets): void {
  const { spec, specHeaders, baseUrl = '', headers, query, oauth } = options;
  const inSpec = Object.fromEntries(webUrl(spec)?.searchParams ?? []);
  for (const values of [headers, query, specHeaders, inSpec]) secrets.addNamed(values);
  secrets.addUrl(baseUrl).add(oauth?.clientSecret ?? '');
}

/** Supplies each request with the configured values, and with its caller's own headers and cookies. */
export class ApiCredentials {
  readonly origin: string;
  readonly headers: Values;
  readonly query: Values;
  private readonly isPersonal: boolean;
  /** Each caller's cookies, least recently used first. */
  private readonly jars = new Map<string, CookieJar>();

  /**
   * `keyNames` are the headers and query parameters that the document declares as API keys. Their values are masked.
   */
  constructor(
    private readonly options: Options,
    baseUrl: URL,
    private readonly keyNames: readonly string[],
    private readonly secrets: Secrets,
    private readonly setup: Setup,
    private readonly personal: Credentials,
  ) {
    this.isPersonal = personal.isPersonal([options.headers, options.query]);
    this.origin = baseUrl.origin;
    this.headers = options.headers;
    // A key may be written into the base URL, and is a credential there too.
    this.query = { ...Object.fromEntries(baseUrl.searchParams), ...options.query };
    for (const values of [this.headers, this.query]) this.addSecrets(values, secrets);
  }

  /** Whether the config supplies this parameter. Names are compared as a lenient server would, ignoring case. */
  supplies(location: ParameterLocation, name: string): boolean {
    const { headers, query } = this;
    const names =
      location === 'query'
        ? Object.keys(query)
        : location === 'cookie'
          ? cookiesIn(headers.cookie).map(cookieName)
          : [...Object.keys(headers), ...this.options.forwardHeaders];
    // CGI-style servers read "-" in a header's name as "_".
    const fold = (text: string) => (location === 'header' ? text.replaceAll('-', '_') : text).toLowerCase();
    return names.some((supplied) => fold(supplied) === fold(name));
  }

  /** The caller's headers that `forwardHeaders` names. */
  forwardedBy(ctx: Context): Values {
    const names = this.options.forwardHeaders;
    // Checked on each call: a reload can change `auth` and keep this instance running, if its replacement fails.
    const hidden = hiddenAmong(this.options, this.setup);
    if (hidden) throw new ToolError(`The call was not sent. ${cannotForward(hidden)}`);
    return Object.fromEntries(
      names.filter((name) => own(ctx.headers, name)).map((name) => [name, ctx.headers[name] as string]),
    );
  }

  /**
   * The headers and query values of one caller's request to this origin, and the secrets to mask in its answer. The
   * caller's own go in a child set, so other callers' data is not masked by them.
   */
  async for(
    ctx: Context,
    forwarded: Values,
    target: string,
  ): Promise<RequestCredentials & { readonly secrets: Secrets }> {
    const { origin, options, personal } = this;
    const secrets = this.secrets.child();
    this.addSecrets(forwarded, secrets);
    // Another origin is sent none of them, so the caller need not have them.
    if (!this.isPersonal || target !== origin)
      return { origin, secrets, query: this.query, headers: { ...this.headers, ...forwarded } };
    const written = { headers: options.headers, query: options.query };
    const as = { headers: 'header', query: 'query' } as const;
    const { headers, query } = await personal.fill(written, ctx, { as, secrets });
    return { origin, secrets, query: { ...this.query, ...query }, headers: { ...headers, ...forwarded } };
  }

  /** Whether cookies are on, but nothing tells this caller from others. Its jar then lasts for one call. */
  dropsCookies(ctx: Context): boolean {
    return this.options.cookies && (ctx.callerId ?? ctx.sessionId) === undefined;
  }

  /** The caller's cookies. `grant` names the sign-in that its own token comes from. */
  cookiesOf(ctx: Context, { headers, query }: RequestCredentials, grant?: string): CookieJar | undefined {
    if (!this.options.cookies) return undefined;
    if (this.dropsCookies(ctx)) return new CookieJar();
    // One caller may act for several people, or connect another account, and a cookie must not outrank the new key.
    const key = createHash('sha256')
      .update(JSON.stringify([ctx.clientId, headers, query, grant]))
      .digest('base64');
    const cookies = this.jars.get(key) ?? new CookieJar();
    this.jars.delete(key);
    this.jars.set(key, cookies);
    if (this.jars.size > MAX_COOKIE_JARS) this.jars.delete(this.jars.keys().next().value as string);
    return cookies;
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
