import { isIPv4 } from 'node:net';

export function isLoopback(host: string): boolean {
  return ['localhost', '::1', '[::1]'].includes(host) || (isIPv4(host) && host.startsWith('127.'));
}

/** The MCP endpoint under `base`, which may already name it. It is published, so any password is left out. */
export function endpointUrl(base: string, path: string): string {
  const { origin, pathname } = new URL(base);
  const prefix = pathname.replace(/\/+$/, '');
  const endpoint = path.replace(/\/$/, '');
  return origin + (prefix.endsWith(endpoint) ? prefix : prefix + endpoint);
}
