import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

const WAIT_MS = 300_000;

/** Where the browser comes back to after a sign-in. */
export interface Callback {
  readonly url: string;
  readonly state: string;
  /** The query of the first request that carries `state`. */
  arrival(): Promise<URLSearchParams>;
  close(): void;
}

/** Listens on loopback. Port 0 picks a free one. */
export async function openCallback(port: number): Promise<Callback> {
  const state = randomUUID();
  let arrive: (query: URLSearchParams) => void;
  const arrived = new Promise<URLSearchParams>((resolve) => {
    arrive = resolve;
  });
  const server = createServer((request, response) => {
    const query = new URLSearchParams(request.url?.split('?')[1]);
    const isOurs = query.get('state') === state;
    response.writeHead(isOurs ? 200 : 404, { 'content-type': 'text/plain', connection: 'close' });
    if (isOurs) response.end('You can close this page and go back to the terminal.\n', () => arrive(query));
    else response.end();
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  let timer: NodeJS.Timeout | undefined;
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    state,
    arrival: () =>
      new Promise((resolve, reject) => {
        timer = setTimeout(reject, WAIT_MS, new Error('the browser did not come back within five minutes'));
        arrived.then(resolve);
      }),
    close() {
      clearTimeout(timer);
      server.close();
      server.closeAllConnections();
    },
  };
}
