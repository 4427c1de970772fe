import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { request } from 'node:https';
import { Readable } from 'node:stream';

/** A `fetch` that trusts only `ca`, which Node's own cannot be told to do. */
export function fetchTrusting(ca: string, localAddress?: string): typeof fetch {
  return async (input, init) => {
    const sent = new Request(input, init);
    const { method, url } = sent;
    const headers = Object.fromEntries(sent.headers);
    const body = Buffer.from(await sent.arrayBuffer());
    const outgoing = request(url, { ca, localAddress, method, headers, signal: init?.signal ?? undefined });
    const [incoming] = (await once(outgoing.on('error', () => {}).end(body), 'response')) as [
      IncomingMessage,
    ];
    return new Response(incoming.statusCode === 204 ? null : (Readable.toWeb(incoming) as ReadableStream), {
      status: incoming.statusCode,
      headers: incoming.headers as Record<string, string>,
    });
  };
}
