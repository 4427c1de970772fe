import { CookieJar } from './cookies.js';
import { NetworkError } from './network-error.js';
import { sendRequest } from './request.js';
import type { HttpResponse } from './response.js';

const WITHOUT_BODY = [204, 205, 304];

/** `sendRequest` as a `fetch`, for libraries that take one. It keeps cookies, and a body fails past `limit` bytes. */
export function webFetch(
  limit: number,
  timeoutMs?: number,
): (url: string | URL, init?: RequestInit) => Promise<Response> {
  const cookies = new CookieJar();
  return async (url, { method, headers, body, signal } = {}) => {
    const response = await sendRequest(url, {
      method,
      cookies,
      headers: Object.fromEntries(new Headers(headers)),
      body: body ? String(body) : undefined,
      signal: timeoutMs ? AbortSignal.timeout(timeoutMs) : (signal ?? undefined),
    });
    const { status } = response;
    if (!WITHOUT_BODY.includes(status))
      return new Response(streamOf(response, limit), { status, headers: response.headers });
    response.discard();
    return new Response(null, { status, headers: response.headers });
  };
}

function streamOf(response: HttpResponse, limit: number): ReadableStream<Uint8Array> {
  const chunks = response.chunks();
  let size = 0;
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await chunks.next();
      if (done) return controller.close();
      size += value.length;
      if (size <= limit) return controller.enqueue(value);
      response.discard();
      throw new NetworkError('TOO_LARGE', `the answer has more than ${limit} bytes`);
    },
    cancel: () => response.discard(),
  });
}
