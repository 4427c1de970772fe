import { once } from 'node:events';
import { createServer as createHttpServer, type RequestListener, type Server, STATUS_CODES } from 'node:http';
import { createServer as createHttpsServer } from 'node:https';
import { type AddressInfo, isIPv6, Server as NetServer } from 'node:net';
import type { Duplex } from 'node:stream';
import { getRequestListener } from '@hono/node-server';
import type { Config } from '../../config/schema.js';
import { within } from '../../deadline.js';
import { StartupError } from '../../startup-error.js';
import type { Router } from './router.js';

// Longer than a proxy keeps an idle connection (nginx: 60 s), so that the proxy is the one to close it.
const IDLE_CONNECTION_MS = 65_000;
// For a request that is already on its way, and for the last answers to leave.
const GRACE_MS = 250;

export interface Listener {
  readonly url: string;
  /** Takes no new connections. Those that are open are served once more. */
  stopAccepting(): Promise<void>;
  close(): Promise<void>;
}

export async function listen(
  router: Router,
  { http, limits }: Config,
  tls: { cert: string; key: string } | undefined,
  ownsProcess: boolean,
): Promise<Listener> {
  // The adapter's own Request and Response are much faster, but it installs them as globals.
  const bridge = getRequestListener(
    (request, { incoming }) => router.fetch(request, incoming.socket.remoteAddress),
    {
      overrideGlobalObjects: ownsProcess,
    },
  );
  const handle: RequestListener = (request, response) => {
    if (router.state !== 'serving') response.setHeader('connection', 'close');
    void bridge(request, response);
  };
  const options = {
    headersTimeout: Math.min(limits.headersMs, limits.requestMs),
    requestTimeout: limits.requestMs,
    connectionsCheckingInterval: Math.min(1000, limits.headersMs, limits.requestMs),
    keepAliveTimeout: IDLE_CONNECTION_MS,
  };
  const server: Server = tls
    ? createHttpsServer({ ...options, ...tls, handshakeTimeout: limits.headersMs }, handle)
    : createHttpServer(options, handle);
  server.on('clientError', (error, socket) => refuseUnread(error, socket, limits));
  const host = http.host.replace(/^\[(.*)\]$/, '$1');
  await once(server.listen(http.port, host), 'listening').catch(({ code }) => {
    const cause = code === 'EADDRINUSE' ? 'the port is in use' : code;
    throw new StartupError(
      'config',
      `Cannot listen on ${host}:${http.port}: ${cause}. Choose another http.port or http.host, or pass --port or --host.`,
    );
  });
  const { port } = server.address() as AddressInfo;
  const closed = new Promise((resolve) => server.once('close', resolve));
  return {
    url: `${tls ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${port}${http.path}`,
    async stopAccepting() {
      // The HTTP server's own close() also cuts idle connections, and with them a request that a proxy has just sent.
      NetServer.prototype.close.call(server);
      await within(GRACE_MS, closed, () => {});
    },
    async close() {
      await new Promise(setImmediate);
      server.close(() => {});
      await within(GRACE_MS, closed, () => server.closeAllConnections());
    },
  };
}

// Node's own answers to a request that it could not read have no body, so they would name no limit.
function refuseUnread(
  { code }: NodeJS.ErrnoException,
  socket: Duplex,
  { headersMs, requestMs }: Config['limits'],
): void {
  const [status, reason] =
    code === 'ERR_HTTP_REQUEST_TIMEOUT'
      ? [
          408,
          `Send the headers within limits.headersMs (${headersMs}), and all within limits.requestMs (${requestMs}).`,
        ]
      : code === 'HPE_HEADER_OVERFLOW'
        ? [431, "The headers are larger than Node's --max-http-header-size."]
        : [400, 'This is not a valid HTTP request.'];
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: ${reason.length}`;
  if (socket.writable) socket.write(`${head}\r\n\r\n${reason}`);
  socket.destroy();
}
