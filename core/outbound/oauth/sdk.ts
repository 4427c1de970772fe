import { webFetch } from '../web-fetch.js';
import { MOST_ANSWER_BYTES, REQUEST_MS } from './tokens.js';

type Sdk = typeof import('@modelcontextprotocol/client');

/** The SDK, which does discovery, registration and PKCE, and the `fetch` to give it. */
export async function loadSdk(): Promise<{ sdk: Sdk; fetchFn: ReturnType<typeof webFetch> }> {
  return {
    sdk: await import('@modelcontextprotocol/client'),
    fetchFn: webFetch(MOST_ANSWER_BYTES, REQUEST_MS),
  };
}
