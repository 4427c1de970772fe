// Checks the `Origin` and `Host` headers, and answers CORS.
import { isLoopback } from '../../config/address.js';
import type { Config } from '../../config/schema.js';
import type { Failure } from '../../model/outcome.js';
import { refuse } from './refusal.js';

const EXPOSED = 'Mcp-Session-Id, Mcp-Protocol-Version, WWW-Authenticate, Retry-After';
const ALLOWED =
  'Accept, Authorization, Content-Type, Last-Event-Id, Mcp-Method, Mcp-Name, Mcp-Protocol-Version, Mcp-Session-Id';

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

  checkOrigin(origin: string): Failure | undefined {
    return this.admits(origin, this.origins)
      ? undefined
      : refuse(403, 'This Origin is not allowed. Add it to http.allowedOrigins.');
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
