// Keeps a request whose URL a stranger chose away from this machine and its private networks.
import { lookup } from 'node:dns';
import { BlockList, isIP, type LookupFunction } from 'node:net';
import { NetworkError } from './network-error.js';

/** From IANA's registries of special-purpose addresses. */
const SPECIAL_RANGES =
  '0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 ' +
  '192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 ' +
  '2001::/23 2001:db8::/32 2002::/16 3fff::/20';

const special = new BlockList();
for (const [start = '', bits] of SPECIAL_RANGES.split(' ').map((range) => range.split('/')))
  special.addSubnet(start, Number(bits), isIP(start) === 4 ? 'ipv4' : 'ipv6');
// Every public IPv6 address is in this range. Those that stand for an IPv4 address are not.
const globalUnicast = new BlockList();
globalUnicast.addSubnet('2000::', 3, 'ipv6');

export function isPublicAddress(address: string): boolean {
  if (isIP(address) === 4) return !special.check(address, 'ipv4');
  return isIP(address) === 6 && globalUnicast.check(address, 'ipv6') && !special.check(address, 'ipv6');
}

/** For a socket, which connects to the very addresses that were checked, so a second DNS answer cannot differ. */
export const lookupPublic: LookupFunction = (hostname, options, callback) =>
  lookup(hostname, options, (error, found, family) => {
    if (error) return callback(error, found, family);
    const addresses = typeof found === 'string' ? [found] : found.map(({ address }) => address);
    callback(addresses.every(isPublicAddress) ? null : privateAddress(), found, family);
  });

/**
 * Checks what `lookupPublic` never sees: an address in the URL, and a name that goes to a proxy. A name that only the
 * proxy can resolve is refused too, as nothing shows where it leads.
 */
export async function checkPublic({ hostname }: URL, isProxied: boolean): Promise<void> {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (isIP(host) && !isPublicAddress(host)) throw privateAddress();
  if (isIP(host) || !isProxied) return;
  await new Promise<void>((resolve, reject) =>
    lookupPublic(host, { all: true }, (error) => (error ? reject(error) : resolve())),
  );
}

function privateAddress(): NetworkError {
  return new NetworkError('PRIVATE_ADDRESS', 'the host has a private address', false);
}
