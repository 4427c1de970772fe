// Sends openid-client's requests through the host's HTTP client, which knows the proxy and bounds the answer.
import { NetworkError, sendRequest } from 'flowforge-mcp';
import type { CustomFetch } from 'openid-client';
import { isSecureUrl } from '../options.js';
import { ProviderError, ProviderOutage } from './errors.js';

const MAX_ANSWER_BYTES = 1024 * 1024;

export const fetchFromProvider: CustomFetch = async (url, { method, headers, body, signal }) => {
  try {
    const response = await sendRequest(secureUrl(url), { method, headers, body: body?.toString(), signal });
    const bytes = await response.read(MAX_ANSWER_BYTES);
    return new Response(bytes.length > 0 ? bytes : null, response);
  } catch (error) {
    if (signal?.aborted) throw new ProviderOutage('The identity provider did not answer in time.');
    if (!(error instanceof NetworkError)) throw error;
    if (error.code === 'TOO_LARGE') throw new ProviderError("The identity provider's answer is too large.");
    throw new ProviderOutage(`The identity provider cannot be reached: ${error.message}.`);
  }
};

/** One of the provider's endpoints, unless secrets would travel to it in the clear. */
export function secureUrl(address: string | URL): URL {
  const url = new URL(address);
  if (isSecureUrl(url)) return url;
  throw new ProviderError("The identity provider's metadata names an endpoint without https.");
}
