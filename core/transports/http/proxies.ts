// Finds a client's IP address behind reverse proxies.
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import { configMistake } from '../../config/parse.js';
import type { Config } from '../../config/schema.js';

/** Gives the client's address, from the address that a request came from. */
export type AddressReader = (request: Request, peer: string | undefined) => string | undefined;

/** Reads `X-Forwarded-For` from the right, for as long as `http.trustProxy` trusts the sender. */
export async function addressReader(config: Config): Promise<AddressReader> {
  const { trustProxy } = config.http;
  if (!trustProxy) return (_, peer) => peer;
  const { default: proxyAddress } = await import('proxy-addr');
  let trusts: (address: string, hop: number) => boolean;
  try {
    trusts = Array.isArray(trustProxy)
      ? proxyAddress.compile(trustProxy)
      : (_, hop) => trustProxy === true || hop < trustProxy;
  } catch (error) {
    const fix =
      "Give addresses, ranges such as 10.0.0.0/8, 'loopback', 'uniquelocal', or the number of proxies.";
    throw configMistake(
      config,
      'trust-proxy-invalid',
      `http.trustProxy has an ${(error as Error).message}. ${fix}`,
    );
  }
  return (request, peer) => {
    const forwarded = request.headers.get('x-forwarded-for');
    if (!forwarded) return peer;
    const headers = { 'x-forwarded-for': forwarded.split(',').map(withoutPort).join(',') };
    const message = { headers, socket: { remoteAddress: peer ?? '' } } as unknown as IncomingMessage;
    // Only a real IP address is taken, or a client could put any text in the audit trail.
    return (
      proxyAddress.all(message, trusts).findLast((address) => isIP(address) && !address.includes('%')) ?? peer
    );
  };
}

/** Azure's proxies add the client's port, which would make each connection a client of its own. */
function withoutPort(address: string): string {
  return address.trim().replace(/^(?:\[(.*)\]|([\d.]+))(?::\d+)?$/, '$1$2');
}
