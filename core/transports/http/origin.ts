// Checks the `Origin` and `Host` headers, and answers CORS.
import { isLoopback } from '../../config/address.js';
import type { Config } from '../../config/schema.js';
import type { Failure } from '../../model/outcome.js';
import { refuse } from './refusal.js';

const EXPOSED = 'Mcp-Session-Id, Mcp-Protocol-Version, WWW-Authenticate, Retry-After';
const ALLOWED =
  'Accept, Authorization, Content-Type, Last-Event-Id, Mcp-Method, Mcp-Name, Mcp-Protocol-Version, Mcp-Session-Id';

const OTHER_ORIGIN = refuse(
  403,
  "Only the host's own pages may use this. Behind a proxy, set http.publicUrl.",
);

/** Refuses web pages and DNS rebinding, unless the config allows their origin or host. */
export class OriginPolicy {
  private readonly hosts: ReadonlySet<string>;
  private readonly origins: ReadonlySet<string>;
  private readonly checksHost: boolean;
  private readonly publicHosts: readonly string[];
  // Nearly every request repeats the last one's Host.
  private lastAllowedHost: string | undefined;

  constructor({ host, publicUrl, endpointUrl, allowedHosts, allowedOrigins }: Config['http']) {
    this.publicHosts = [publicUrl, endpointUrl].flatMap((url) => (url ? new URL(url).hostname : []));
    const normalize = (entry: string) => entry.toLowerCase().replace(/\/$/, '');
    this.hosts = new Set(allowedHosts.map(normalize));
    this.origins = new Set(allowedOrigins.map(normalize));
    this.checksHost = isLoopback(host) || allowedHosts.length > 0 || this.publicHosts.length > 0;
  }

  checkHost(request: Request): Failure | undefined {
    if (!this.checksHost) return undefined;
    const host = request.headers.get('host') ?? new URL(request.url).host;
    if (host !== this.lastAllowedHost && !this.admits(`http://${host}`, this.hosts)) {
      return refuse(403, 'This Host is not allowed. Add it to http.allowedHosts, or set http.publicUrl.');
    }
    this.lastAllowedHost = host;
    return undefined;
  }

  checkOrigin(origin: string | null): Failure | undefined {
    return origin === null || this.admits(origin, this.origins)
      ? undefined
      : refuse(403, 'This Origin is not allowed. Add it to http.allowedOrigins.');
  }

  /** For a route with `sameOrigin`: refuses a page of any other origin, even on another port of this machine. */
  checkSameOrigin({ method, headers, url }: Request, baseUrl: string): Failure | undefined {
    const [origin, site] = [headers.get('origin'), headers.get('sec-fetch-site')];
    const isLink = method === 'GET' && headers.get('sec-fetch-mode') === 'navigate';
    if (site?.endsWith('-site') && !isLink) return OTHER_ORIGIN;
    if (origin === null || origin === new URL(baseUrl).origin) return undefined;
    if (origin.replace(/^https?:\/\//, '') === (headers.get('host') ?? new URL(url).host)) return undefined;
    // Behind a proxy that changes Host, only the browser knows that the page is one of the host's.
    return site === 'same-origin' ? this.checkOrigin(origin) : OTHER_ORIGIN;
  }

  private admits(address: string, allowed: ReadonlySet<string>): boolean {
    if (allowed.has('*')) return true;
    if (!URL.canParse(address)) return false;
    const { protocol, host, hostname } = new URL(address);
    const isListed = [`${protocol}//${host}`, host, hostname].some((form) => allowed.has(form));
    return isListed || isLoopback(hostname) || this.publicHosts.includes(hostname);
  }
}

/** The answer to a browser's preflight. Plugins may read any header, so those asked for are allowed too. */
export function preflight(request: Request, credentialHeaders: readonly string[]): Response {
  const asked = request.headers.get('access-control-request-headers') ?? [];
  const headers = {
    'access-control-allow-methods': 'GET, POST, DELETE',
    'access-control-allow-headers': [ALLOWED, credentialHeaders, asked].flat().join(', '),
    'access-control-max-age': '600',
  };
  return new Response(null, { status: 204, headers });
}

export function allowOrigin({ headers }: Response, origin: string): void {
  headers.set('access-control-allow-origin', origin);
  headers.set('access-control-expose-headers', EXPOSED);
  headers.append('vary', 'Origin');
}
