// The entry point of all outbound HTTP: default headers and cookies. undici is loaded at the first request.
import type { HttpRequest } from './dispatch.js';
import type { HttpResponse } from './response.js';

export type { HttpRequest };

let loaded: Promise<typeof import('./dispatch.js')> | undefined;

/**
 * Sends one request, once, through the proxy that the environment names. It follows no redirect. It rejects with a
 * `NetworkError`, or with the signal's reason. Read or discard the response's body.
 */
export async function sendRequest(url: URL | string, request: HttpRequest = {}): Promise<HttpResponse> {
  loaded ??= import('./dispatch.js');
  const { dispatch } = await loaded;
  const target = new URL(url);
  const { cookies } = request;
  const headers: Record<string, string> = { accept: '*/*', 'user-agent': 'flowforge-mcp' };
  for (const [name, value] of Object.entries(request.headers ?? {})) headers[name.toLowerCase()] = value;
  // A compressed byte range cannot be decoded. Brotli is not asked for, as its decoder may take 16 MiB.
  headers['accept-encoding'] ??= headers.range ? 'identity' : 'gzip, deflate';
  const cookie = cookies?.headerFor(target, headers.cookie);
  if (cookie) headers.cookie = cookie;
  const response = await dispatch(target, { ...request, headers });
  await cookies?.keep(target, response.headers.getSetCookie());
  return response;
}
