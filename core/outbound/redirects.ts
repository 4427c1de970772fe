// Follows redirects without ever sending a request's credentials to another server.
import { NetworkError } from './network-error.js';
import { type HttpRequest, sendRequest } from './request.js';
import type { HttpResponse } from './response.js';

const MAX_REDIRECTS = 5;

/** Whether credentials that were meant for `from` may go to `to`: its origin, or the same host with TLS. */
export function isSameServer(from: URL, to: URL): boolean {
  return to.origin === from.origin || (!from.port && to.origin === `https://${from.hostname}`);
}

/** Follows redirects that stay with the server. A POST follows only 307 and 308, which say that it has not run. */
export async function sendWithinOrigin(first: URL, request: HttpRequest): Promise<HttpResponse> {
  const followed = (request.method ?? 'GET') === 'GET' ? [301, 302, 303, 307, 308] : [307, 308];
  for (let url = first, count = 0; ; count++) {
    const response = await sendRequest(url, request).catch((error) => {
      throw count > 0 && error instanceof NetworkError ? error.afterRedirect(first, url) : error;
    });
    const location = followed.includes(response.status) && response.headers.get('location');
    const next = location && URL.canParse(location, url.href) && new URL(location, url);
    if (!next || count === MAX_REDIRECTS || !isSameServer(url, next)) return response;
    response.discard();
    url = next;
  }
}
