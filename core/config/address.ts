// Works out the URLs at which clients reach the host, which may be behind a proxy.
import { isIP, isIPv4 } from 'node:net';

export function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));
}

/** The name to send in a TLS handshake for a URL's host. RFC 6066 allows no IP address. */
export function serverName(host: string): string | undefined {
  return isIP(host) || host.startsWith('[') ? undefined : host;
}

/** The keys of `http` that say where clients find the host. */
export interface PublicAddress {
  readonly path: string;
  readonly sse?: boolean;
  readonly publicUrl?: string;
  /** The MCP endpoint's own URL, for a proxy that gives it another path. */
  readonly endpointUrl?: string;
}

/** The MCP endpoint as clients know it. `origin` is the host's own, for when the config names none. */
export function publicEndpoint(
  { path, publicUrl, endpointUrl: exact }: PublicAddress,
  origin: string,
): string {
  return exact ? new URL(exact).origin + new URL(exact).pathname : endpointUrl(publicUrl ?? origin, path);
}

export function profileUrl(endpoint: string, name: string): string {
  return `${endpoint.replace(/\/$/, '')}/${name}`;
}

/** What clients put before each of the host's paths. It has no slash at its end. */
export function publicBase({ path, publicUrl, endpointUrl: exact }: PublicAddress, origin: string): string {
  const base = publicUrl ?? new URL(exact ?? origin).origin;
  return new URL(base).origin + proxyPrefix(base, path);
}

/** The HTTP+SSE endpoint as clients know it. */
export function publicSse(http: PublicAddress, origin: string): string {
  return `${publicBase(http, origin)}/sse`;
}

/** The spelling in which two URLs are compared: the standard one, without a slash at its end. */
export function bareUrl(url: string): string {
  return (URL.canParse(url) ? new URL(url).href : url).replace(/\/$/, '');
}

/** A profile's URL is the MCP endpoint's with a name after it. This only splits a URL of that form. */
export function splitProfileUrl(url: string): { endpoint: string; name: string } | undefined {
  const [, endpoint, name] = /^(https?:\/\/.+)\/([^/]+)$/.exec(bareUrl(url)) ?? [];
  return endpoint && name ? { endpoint, name } : undefined;
}

/** The host's origin, for a client on the same machine. */
export function listenOrigin({ host, port, tls }: { host: string; port: number; tls?: object }): string {
  const address = ['0.0.0.0', '::'].includes(host) ? '127.0.0.1' : host.replace(/^[^[]*:.*/, '[$&]');
  return `${tls ? 'https' : 'http'}://${address}:${port}`;
}

/** The MCP endpoint under `base`, which may already name it. It is published, so any password is left out. */
export function endpointUrl(base: string, path: string): string {
  return new URL(base).origin + proxyPrefix(base, path) + path.replace(/\/$/, '');
}

/** What a proxy at `base` puts in front of the host's own paths, of which `path` is the MCP endpoint's. */
export function proxyPrefix(base: string, path: string): string {
  const whole = new URL(base).pathname.replace(/\/+$/, '');
  const endpoint = path.replace(/\/$/, '');
  return whole.endsWith(endpoint) ? whole.slice(0, whole.length - endpoint.length) : whole;
}
