// The `fetch` with which a model is downloaded. Unlike Node's own, it follows the proxy variables.
import { Readable } from 'node:stream';
import { isSameServer, sendRequest } from 'flowforge-mcp';

const MAX_REDIRECTS = 5;

/** The hub redirects a large file to another server, which must not get the hub's token. */
export async function download(address: string | URL, init: RequestInit = {}): Promise<Response> {
  const first = new URL(address);
  const headers = new Headers(init.headers);
  // The library takes Content-Length for the file's size.
  headers.set('accept-encoding', 'identity');
  for (let url = first, count = 0; ; count++) {
    if (!isSameServer(first, url)) headers.delete('authorization');
    const request = { method: init.method, headers: Object.fromEntries(headers) };
    const response = await sendRequest(url, request).catch(({ message }) => {
      throw new Error(`the model cannot be downloaded from ${url.host}: ${message}`);
    });
    const location = response.status >= 300 && response.status < 400 && response.headers.get('location');
    if (!location || count === MAX_REDIRECTS)
      return new Response(Readable.toWeb(Readable.from(response.chunks())) as ReadableStream, response);
    response.discard();
    url = new URL(location, url);
  }
}
