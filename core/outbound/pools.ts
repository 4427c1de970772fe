// undici's connection pools, one for each proxy and set of trusted certificates.
import { readFileSync } from 'node:fs';
import tls from 'node:tls';
import { Agent, buildConnector, type Dispatcher, Pool, ProxyAgent } from 'undici';
import { lookupPublic } from './address.js';
import { basicLogin } from './basic-auth.js';
import { toNetworkError } from './network-error.js';
import { proxyFor } from './proxy.js';

/** As long as undici waits for a direct connection. */
const CONNECT_MS = 10_000;

const dispatchers = new Map<string, Dispatcher>();
const connectors = new Map<string, buildConnector.connector>();

/** The pool of connections for URLs of this protocol, direct or tunnelled through a proxy. */
export function dispatcherFor(protocol: string, tunnel?: URL, publicOnly = false): Dispatcher {
  // Loading certificates is slow, so it is skipped for plain HTTP.
  const bundle = [protocol, tunnel?.protocol].includes('https:') ? process.env.SSL_CERT_FILE : undefined;
  const key = `${tunnel ?? ''} ${bundle ?? ''} ${publicOnly}`;
  let dispatcher = dispatchers.get(key);
  if (!dispatcher) {
    const trust = trustIn(bundle);
    dispatcher = tunnel
      ? new ProxyAgent({
          uri: tunnel.href,
          token: basicLogin(tunnel),
          requestTls: trust,
          proxyTls: trust,
          clientFactory: (proxy, options) => new Pool(proxy, { ...options, headersTimeout: CONNECT_MS }),
        })
      : new Agent({ connect: { ...trust, ...(publicOnly && { lookup: lookupPublic }) } });
    dispatchers.set(key, dispatcher);
  }
  return dispatcher;
}

/** Opens a connection and closes it again, or rejects with a `NetworkError`. `false` if a proxy is in the way. */
export async function tryConnection(url: URL, timeout: number): Promise<boolean> {
  if (proxyFor(url)) return false;
  const { protocol, host, port } = url;
  const key = `${protocol} ${timeout} ${process.env.SSL_CERT_FILE}`;
  const connect =
    connectors.get(key) ??
    buildConnector({ ...trustIn(protocol === 'https:' ? process.env.SSL_CERT_FILE : undefined), timeout });
  connectors.set(key, connect);
  return new Promise((resolve, reject) =>
    connect({ protocol, host, port, hostname: url.hostname.replace(/[[\]]/g, '') }, (error, socket) => {
      socket?.destroySoon();
      if (error) reject(toNetworkError(error, false));
      else resolve(true);
    }),
  );
}

/** Node reads `NODE_EXTRA_CA_CERTS` by itself. This adds `bundle`, the file in `SSL_CERT_FILE`. */
function trustIn(bundle: string | undefined): { secureContext: tls.SecureContext } | undefined {
  const { NODE_EXTRA_CA_CERTS: extra, NODE_OPTIONS = '' } = process.env;
  const isReadByNode =
    bundle === extra || [NODE_OPTIONS, ...process.execArgv].join().includes('--use-openssl-ca');
  if (!bundle || isReadByNode) return undefined;
  // Newer releases of Node can list all that they trust, the system's store included.
  const usual: string[] = Reflect.get(tls, 'getCACertificates')?.() ?? [
    ...tls.rootCertificates,
    ...read(extra),
  ];
  return { secureContext: tls.createSecureContext({ ca: [...usual, ...read(bundle)] }) };
}

/** A file that cannot be read adds no trust, as in Node and OpenSSL. */
function read(file = ''): string[] {
  try {
    return [readFileSync(file, 'latin1')];
  } catch {
    return [];
  }
}
