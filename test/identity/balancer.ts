// An https proxy with a path prefix, which sends each request to the replica that did not get the one before.
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { Certificates } from '../support/auth/certificates.js';
import { fetchTrusting } from '../support/auth/https.js';
import { listen } from '../support/auth/sockets.js';
import { forward } from './forward.js';

const PREFIX = '/tools';

export interface Balancer {
  readonly baseUrl: string;
  /** Trusts its certificate. */
  readonly fetch: typeof fetch;
  /** Each request that a replica has answered, as in `GET /account`, with that replica's index. */
  readonly hops: { request: string; replica: number }[];
  close(): Promise<void>;
}

export async function startBalancer(ports: number[]): Promise<Balancer> {
  const files = new Certificates();
  const [ca, cert, key] = [files.text('root.crt'), files.text('ec-chain.crt'), files.text('ec.key')];
  files.remove();
  const hops: Balancer['hops'] = [];
  let turns = 0;

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = '', method } = request;
    const path = url.startsWith(`${PREFIX}/`) ? url.slice(PREFIX.length) : url;
    if (path === url && !url.startsWith('/.well-known/oauth-')) return void response.writeHead(404).end();
    const body = await buffer(request);
    const send = async (replica: number) => {
      const answer = await forward(request, body, `http://127.0.0.1:${ports[replica]}${path}`);
      hops.push({ request: `${method} ${path.split('?')[0]}`, replica });
      return answer;
    };
    const first = turns++ % ports.length;
    const answer = await send(first).catch((error) =>
      error.code === 'ECONNREFUSED' ? send((first + 1) % ports.length) : Promise.reject(error),
    );
    response.writeHead(answer.statusCode ?? 502, answer.headers).flushHeaders();
    await pipeline(answer, response);
  }

  const { port, close } = await listen(
    createServer({ cert, key }, (request, response) =>
      serve(request, response).catch(() => response.destroy()),
    ),
  );
  return { baseUrl: `https://localhost:${port}${PREFIX}`, fetch: fetchTrusting(ca), hops, close };
}
