// The loopback HTTP server that receives the browser's redirect at the end of a sign-in.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { causeOf } from '../no-answer.js';
import type { OAuthOptions } from '../options.js';

const WAIT_MS = 300_000;

export interface Callback {
  readonly url: string;
  readonly state: string;
  /** The query of the first request that carries `state`. */
  arrival(): Promise<URLSearchParams>;
  close(): void;
}

/** Listens on loopback: at `redirectUri`, else on `callbackPort`, else on a free port. */
export async function openCallback({ redirectUri, callbackPort = 0 }: OAuthOptions): Promise<Callback> {
  const { hostname, port } = new URL(redirectUri ?? `http://127.0.0.1:${callbackPort}`);
  const state = randomUUID();
  let arrive: (query: URLSearchParams) => void;
  const arrived = new Promise<URLSearchParams>((resolve) => {
    arrive = resolve;
  });
  const listener: RequestListener = (request, response) => {
    const query = new URLSearchParams(request.url?.split('?')[1]);
    const isOurs = query.get('state') === state;
    response.writeHead(isOurs ? 200 : 404, { 'content-type': 'text/plain', connection: 'close' });
    if (isOurs) response.end('You can close this page and go back to the terminal.\n', () => arrive(query));
    else response.end();
  };
  const listen = async (host: string, on: number) => {
    const started = createServer(listener).listen(on, host);
    await once(started, 'listening');
    return started;
  };
  const server = await listen(hostname === '[::1]' ? '::1' : '127.0.0.1', Number(port || 80)).catch(
    (error) => {
      const fix = `Free that port, or change oauth.${redirectUri ? 'redirectUri' : 'callbackPort'}`;
      throw new Error(`port ${port || 80} cannot be listened on (${causeOf(error)}). ${fix}`);
    },
  );
  const { port: taken } = server.address() as AddressInfo;
  // A browser may take localhost for either address, and a machine may lack IPv6.
  const second = hostname === 'localhost' ? await listen('::1', taken).catch(() => undefined) : undefined;
  let timer: NodeJS.Timeout | undefined;
  return {
    url: redirectUri ?? `http://127.0.0.1:${taken}/callback`,
    state,
    arrival: () =>
      new Promise((resolve, reject) => {
        timer = setTimeout(reject, WAIT_MS, new Error('the browser did not come back within five minutes'));
        arrived.then(resolve);
      }),
    close() {
      clearTimeout(timer);
      for (const each of [server, second]) each?.close().closeAllConnections();
    },
  };
}
