// Opens the host's port with Node's HTTP or HTTPS server, and closes it without dropping a request.
import { once } from 'node:events';
import { createServer as createHttpServer, type Server, type ServerResponse, STATUS_CODES } from 'node:http';
import { createServer as createHttpsServer, type Server as HttpsServer } from 'node:https';
import { type AddressInfo, isIPv6, Server as NetServer } from 'node:net';
import type { Duplex } from 'node:stream';
import { getRequestListener } from '@hono/node-server';
import type { Config } from '../../config/schema.js';
import { badSetup } from '../../diagnostics/startup-error.js';
import { WorkCounter, within } from '../../time/deadline.js';
import { cutWhenStalled, oneAtATime, signalOf } from './connections.js';
import type { Router } from './router.js';
import type { Tls } from './tls.js';

// Longer than a proxy keeps an idle connection (nginx: 60 s), so that the proxy is the one to close it.
const IDLE_CONNECTION_MS = 65_000;
// For a request that is already on its way, and for the last answers to leave.
const GRACE_MS = 250;

export interface Listener {
  readonly url: string;
  /** Takes no new connections, serves those that are open once more, and resolves when all is quiet. */
  drain(): Promise<void>;
  /** For new connections. Those that are open go on. */
  replaceTls(tls: Tls): void;
  /** Resolves when every response has left, which a stream does only once it has been ended. */
  flushed(): Promise<void>;
  close(): Promise<void>;
}

export async function listen(
  router: Router,
  { http, limits }: Config,
  tls: Tls | undefined,
  ownsProcess: boolean,
): Promise<Listener> {
  let answered = 0;
  const sending = new WorkCounter();
  const sent = () => sending.end();
  const respond = getRequestListener(
    async (request, { incoming, outgoing }) => {
      const { socket } = incoming;
      // Only for calls: after some other requests, the SDK leaves its listener on the signal.
      if (incoming.headers['mcp-method'] === 'tools/call')
        Object.defineProperty(request, 'signal', { value: signalOf(socket) });
      const sender = router.senderOf(request, socket.remoteAddress, () => socket.destroy());
      const response = await router.fetch(sender);
      answered++;
      if (socket.destroyed) return response;
      if (!server.listening) outgoing.setHeader('connection', 'close');
      sending.begin();
      outgoing.on('close', sent);
      cutWhenStalled(outgoing as ServerResponse, limits.unreadMs, () =>
        router.context.warn(sender, 'a client that stopped reading was cut off', 'unreadMs'),
      );
      return response;
    },
    // @hono/node-server's own Request and Response are much faster, but it installs them as globals.
    { overrideGlobalObjects: ownsProcess },
  );
  const handle = oneAtATime(respond);
  const options = {
    headersTimeout: Math.min(limits.headersMs, limits.requestMs),
    requestTimeout: limits.requestMs,
    connectionsCheckingInterval: Math.min(1000, limits.headersMs, limits.requestMs),
    keepAliveTimeout: IDLE_CONNECTION_MS,
  };
  const server: Server = tls
    ? createHttpsServer({ ...options, ...tls, handshakeTimeout: limits.headersMs }, handle)
    : createHttpServer(options, handle);
  server.on('clientError', (error, socket) => refuseUnparsed(error, socket, limits));
  const host = http.host.replace(/^\[(.*)\]$/, '$1');
  await once(server.listen(http.port, host), 'listening').catch(({ code }) => {
    const cause = code === 'EADDRINUSE' ? 'the port is in use' : code;
    throw badSetup(
      'listen-failed',
      `Cannot listen on ${host}:${http.port}: ${cause}. Choose another http.port or http.host, or pass --port or --host.`,
    );
  });
  const { port } = server.address() as AddressInfo;
  const closed = new Promise((resolve) => server.once('close', resolve));
  return {
    url: `${tls ? 'https' : 'http'}://${isIPv6(host) ? `[${host}]` : host}:${port}${http.path}`,
    replaceTls: (next) => (server as HttpsServer).setSecureContext(next),
    async drain() {
      await quietMoment(server);
      // The HTTP server's own close() also cuts idle connections, and with them a request that a proxy has just sent.
      NetServer.prototype.close.call(server);
      let before: number;
      do {
        await router.context.work.idle();
        before = answered;
        await within(GRACE_MS, closed, () => {});
        await router.context.work.idle();
      } while (answered !== before);
    },
    flushed: () => sending.idle(),
    async close() {
      await new Promise(setImmediate);
      await within(GRACE_MS, sending.idle(), () => {});
      server.close(() => {});
      await within(GRACE_MS, closed, () => server.closeAllConnections());
    },
  };
}

/** Closing a port resets the connections that wait to be accepted, so this finds a moment with none. */
async function quietMoment(server: Server): Promise<void> {
  let arrived = false;
  server.on('connection', () => {
    arrived = true;
  });
  for (let turn = 0; turn < 100; turn++) {
    arrived = false;
    const started = performance.now();
    await new Promise(setImmediate);
    // The first turn may not have polled the port, and during a long one more may have come.
    if (turn > 0 && !arrived && performance.now() - started < 1) return;
  }
}

// Node's own answers to a request that it could not read have no body, so they would name no limit.
function refuseUnparsed(
  { code = '' }: NodeJS.ErrnoException,
  socket: Duplex,
  limits: Config['limits'],
): void {
  const tooSlow = `Send the headers within limits.headersMs (${limits.headersMs}), and all within limits.requestMs (${limits.requestMs}).`;
  const known: Record<string, [number, string]> = {
    ERR_HTTP_REQUEST_TIMEOUT: [408, tooSlow],
    HPE_HEADER_OVERFLOW: [431, "The headers are larger than Node's --max-http-header-size."],
  };
  const [status, reason] = known[code] ?? [400, 'This is not a valid HTTP request.'];
  const head = `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\nConnection: close\r\nContent-Length: ${reason.length}`;
  if (socket.writable) socket.write(`${head}\r\n\r\n${reason}`);
  socket.destroy();
}
