// Loads the MCP SDK's OAuth helpers (discovery, registration, PKCE), and makes them use the host's HTTP client.
import type { FetchLike } from '@modelcontextprotocol/client';
import { CookieJar } from '../cookies.js';
import { sendRequest } from '../request.js';
import { MAX_ANSWER_BYTES, REQUEST_MS } from './tokens.js';

type Sdk = typeof import('@modelcontextprotocol/client');

/** The requests made with one `fetchFn` share their cookies. */
export async function loadSdk(): Promise<{ sdk: Sdk; fetchFn: FetchLike }> {
  const cookies = new CookieJar();
  const fetchFn: FetchLike = async (url, { method, headers, body } = {}) => {
    const response = await sendRequest(url, {
      method,
      cookies,
      headers: Object.fromEntries(new Headers(headers)),
      body: body ? String(body) : undefined,
      signal: AbortSignal.timeout(REQUEST_MS),
    });
    // The SDK reads the body of a failure only to quote it, so a long error page is cut instead of refused.
    const bytes = await (response.ok
      ? response.read(MAX_ANSWER_BYTES)
      : response.readStart(MAX_ANSWER_BYTES));
    return new Response([204, 205, 304].includes(response.status) ? null : bytes, response);
  };
  return { sdk: await import('@modelcontextprotocol/client'), fetchFn };
}
