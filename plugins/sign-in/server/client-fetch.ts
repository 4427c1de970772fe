// Fetches a URL that a client supplied: its metadata document or its keys. The library has no other way out.
import { NetworkError, sendRequest } from 'flowforge-mcp';
import { Unavailable } from './errors.js';

export const DOCUMENT_BYTES: number = 16 * 1024;
export const CACHE_SECONDS = { min: 1, usual: 300, max: 86_400 } as const;
const FETCH_MS = 5000;

/** It follows no redirect. A server that is down gives `Unavailable`, lest its client take that for a sign-out. */
export async function fetchForClient(url: URL, privateHosts: readonly string[]): Promise<Response> {
  if (url.protocol !== 'https:') throw new NetworkError('NOT_HTTPS', 'the URL does not start with https://');
  const unavailable = (cause?: unknown) =>
    new Unavailable(`The client's own server, ${url.host}, did not answer. Try again later.`, 503, { cause });
  try {
    const response = await sendRequest(url, {
      headers: { accept: 'application/json' },
      publicOnly: !privateHosts.includes(url.hostname),
      signal: AbortSignal.timeout(FETCH_MS),
    });
    if (response.status !== 200) {
      response.discard();
      if (response.status >= 500 || response.status === 429) throw unavailable();
      throw new NetworkError('BAD_STATUS', `the answer was HTTP ${response.status}`);
    }
    const headers = { 'cache-control': `max-age=${freshSeconds(response.headers)}` };
    return new Response(await response.read(DOCUMENT_BYTES), { headers });
  } catch (error) {
    const isFinal =
      error instanceof NetworkError && /^(PRIVATE_ADDRESS|TOO_LARGE|BAD_STATUS)$/.test(error.code);
    throw isFinal || error instanceof Unavailable ? error : unavailable(error);
  }
}

/** The library reads only `max-age` and `Expires`, and would keep a key set for as long as they say. */
function freshSeconds(headers: Headers): number {
  const control = headers.get('cache-control') ?? '';
  if (/no-store|no-cache/i.test(control)) return 0;
  const maxAge = /(?:^|[,\s])max-age=(\d+)/i.exec(control)?.[1];
  const expires = headers.get('expires');
  if (!maxAge && !expires) return CACHE_SECONDS.usual;
  const seconds = maxAge
    ? Number(maxAge) - Number(headers.get('age'))
    : (Date.parse(expires ?? '') - Date.now()) / 1000;
  return Math.min(Math.max(Math.floor(seconds) || 0, 0), CACHE_SECONDS.max);
}
