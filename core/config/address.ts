import { isIP, isIPv4 } from 'node:net';

export function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));
}

/** The name to send in a TLS handshake for a URL's host. RFC 6066 allows no IP address. */
export function serverName(host: string): string | undefined {
  return isIP(host) || host.startsWith('[') ? undefined : host;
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
