// Sends one request with undici's low-level API. Its `fetch` is not used: like a browser, it blocks some ports, retries
// after a 421 and accepts a truncated compressed body. Nor does it say whether a failed request was sent.
import type { Dispatcher } from 'undici';
import { checkPublic } from './address.js';
import { basicLogin } from './basic-auth.js';
import type { CookieJar } from './cookies.js';
import { NetworkError, proxyRefusal, toNetworkError } from './network-error.js';
import { dispatcherFor } from './pools.js';
import { proxyFor } from './proxy.js';
import { Body, HttpResponse } from './response.js';

const BUFFERED_BYTES = 64 * 1024;
const URL_HEADERS = ['location', 'content-location', 'link'];

export interface HttpRequest {
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  /** The only deadline once there is a connection. It also ends the reading of the body. */
  readonly signal?: AbortSignal;
  /** Adds its cookies to the request, and keeps those of the response. */
  readonly cookies?: CookieJar;
  /** For a URL that a stranger chose: a private or loopback address fails with the code `PRIVATE_ADDRESS`. */
  readonly publicOnly?: boolean;
}

export function dispatch(
  url: URL,
  { method = 'GET', headers, body, signal, publicOnly }: HttpRequest,
): Promise<HttpResponse> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const proxy = proxyFor(url);
    let controller: Dispatcher.DispatchController | undefined;
    let responseStatus: number | undefined;
    const stream = new Body({ highWaterMark: BUFFERED_BYTES, read: () => controller?.resume() });
    const onAbort = () => {
      reject(signal?.reason);
      stream.destroy(signal?.reason);
    };
    signal?.addEventListener('abort', onAbort);
    stream.on('error', reject).on('close', () => {
      signal?.removeEventListener('abort', onAbort);
      if (!stream.readableEnded) controller?.abort(new Error('The answer is no longer wanted.'));
    });

    const handler: Dispatcher.DispatchHandler = {
      // undici calls this once it has a connection, just before it writes the first byte.
      onRequestStart(started) {
        // undici may queue a request again when its connection is reset.
        if (controller) stream.destroy(new NetworkError('ECONNRESET', 'the connection was reset'));
        controller = started;
        if (stream.destroyed) started.abort(new Error('The request is no longer wanted.'));
      },
      onResponseStart(_, status, fields) {
        if (status < 200) return;
        if (status === 407) return void stream.destroy(proxyRefusal(status, proxy?.host));
        resolve(new HttpResponse(status, toHeaders(fields), stream, signal));
        responseStatus = status;
      },
      onResponseData(running, chunk) {
        if (!stream.push(chunk)) running.pause();
      },
      onResponseEnd: () => void stream.push(null),
      onResponseError(_, error) {
        const failure = toNetworkError(error, Boolean(controller), proxy?.host);
        // A 204 or 304 has no body, but undici fails one that has a Content-Length.
        if (responseStatus === 204 || responseStatus === 304) stream.push(null);
        else if (responseStatus) stream.failAfterBuffered(failure);
        else stream.destroy(failure);
      },
    };
    const send = async () => {
      if (publicOnly) await checkPublic(url, Boolean(proxy));
      const { dispatcher, ...route } = routeTo(url, { headers, publicOnly }, proxy);
      dispatcher.dispatch({ ...route, method, body, headersTimeout: 0, bodyTimeout: 0 }, handler);
    };
    send().catch((error) => stream.destroy(toNetworkError(error, false, proxy?.host)));
  });
}

function routeTo(
  { protocol, origin, host, pathname, search }: URL,
  { headers, publicOnly }: HttpRequest,
  proxy?: URL,
) {
  const path = pathname + search;
  if (protocol !== 'http:' || proxy?.protocol !== 'http:')
    return { dispatcher: dispatcherFor(protocol, proxy, publicOnly), origin, path, headers };
  // Plain HTTP goes to the proxy without CONNECT, since many proxies open tunnels only to port 443.
  const login = basicLogin(proxy);
  return {
    dispatcher: dispatcherFor(protocol),
    origin: proxy.origin,
    path: origin + path,
    headers: { host, ...headers, ...(login && { 'proxy-authorization': login }) },
  };
}

function toHeaders(fields: Record<string, string | string[] | undefined>): Headers {
  const headers = new Headers();
  for (const [name, values = []] of Object.entries(fields))
    for (const value of [values].flat())
      headers.append(name, URL_HEADERS.includes(name) ? escapeBytes(value) : value);
  return headers;
}

/** Percent-encodes bytes over 127. Headers are decoded as Latin-1, so a URL parser would turn "é" into %C3%83%C2%A9. */
function escapeBytes(value: string): string {
  return value.replace(/[\x80-\xff]/g, (byte) => `%${byte.charCodeAt(0).toString(16).toUpperCase()}`);
}
