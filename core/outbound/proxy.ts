// Chooses the proxy for a URL. undici's EnvHttpProxyAgent knows no address ranges, and no proxy without a scheme.
import { BlockList, isIP } from 'node:net';
import { LOOPBACK, proxyVariable } from './environment.js';
import { NetworkError } from './network-error.js';

/** The proxy that the environment names for this URL, if any. */
export function proxyFor(url: URL): URL | undefined {
  const name = url.protocol === 'https:' && proxyVariable('HTTPS_PROXY') ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  const written = proxyVariable(name);
  if (!written) return undefined;
  const exceptions = (proxyVariable('NO_PROXY') ?? LOOPBACK).toLowerCase().split(/[\s,]+/);
  if (exceptions.some((exception) => exception && covers(exception, url))) return undefined;
  const address = written.includes('://') ? written : `http://${written}`;
  if (URL.canParse(address) && /^(https?|socks5?):/i.test(address)) return new URL(address);
  // Going direct instead would get round the proxy. The value is not quoted, as it may hold a password.
  throw new NetworkError(
    'BAD_PROXY',
    `${name} is not an address such as http://proxy.example.com:3128`,
    false,
  );
}

/** Whether one entry of `NO_PROXY` covers the URL: `*`, a domain, an address or a range, with or without a port. */
function covers(exception: string, url: URL): boolean {
  if (exception === '*') return true;
  const [, written = exception, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(exception) ?? [];
  if (port && port !== (url.port || (url.protocol === 'https:' ? '443' : '80'))) return false;
  const [host = '', wanted = ''] = [url.hostname, written].map((name) => name.replace(/[[\]]|\.$/g, ''));
  if (isIP(host)) return isInRange(host, wanted);
  return `.${host}`.endsWith(`.${wanted.replace(/^\*?\./, '')}`);
}

function isInRange(address: string, range: string): boolean {
  const version = isIP(address);
  const [family, allBits] = version === 4 ? (['ipv4', 32] as const) : (['ipv6', 128] as const);
  const [start = '', bits = String(allBits)] = range.split('/');
  if (isIP(start) !== version || !/^\d+$/.test(bits) || Number(bits) > allBits) return false;
  const list = new BlockList();
  list.addSubnet(start, Number(bits), family);
  return list.check(address, family);
}
