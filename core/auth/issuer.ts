// Requests to the issuer of `auth.type: 'oauth'`: metadata discovery, and fetching JSON.
import { z } from 'zod';
import { type HttpRequest, sendRequest } from '../outbound/request.js';
import type { HttpResponse } from '../outbound/response.js';
import { decodeText } from '../outbound/text.js';

/** For discovery and the request after it together. It is short because a client's request is waiting. */
export const DEADLINE_MS = 5000;
const MAX_BYTES = 1024 * 1024;

/** A request to the issuer has failed. The message says which URL, and how. */
export class IssuerError extends Error {
  constructor(
    message: string,
    /** Set if the issuer answered. */
    readonly response?: Pick<HttpResponse, 'status' | 'headers'>,
  ) {
    super(message);
  }
}

/** The URL that an issuer's metadata gives for one of its services. */
export function discover(
  issuer: string,
  service: 'jwks_uri' | 'introspection_endpoint',
  signal: AbortSignal,
): Promise<string> {
  const shape = z.object({ issuer: z.string(), [service]: z.url({ protocol: /^https?$/ }) });
  const [article, noun] = service === 'jwks_uri' ? ['a', 'keys'] : ['an', 'an endpoint'];
  return fromMetadata(issuer, async (url) => {
    const metadata = await fetchJson(url, shape, `metadata with ${article} ${service}`, { signal });
    checkIssuer(url, String(metadata.issuer), issuer);
    const found = String(metadata[service]);
    if (isHttps(issuer) && !isHttps(found)) throw new Error(`${url} names ${noun} without TLS`);
    return found;
  });
}

/** The scopes that an issuer's metadata lists, if it lists any. */
export function discoverScopes(issuer: string, signal: AbortSignal): Promise<string[] | undefined> {
  const shape = z.object({ issuer: z.string(), scopes_supported: z.array(z.string()).optional() });
  return fromMetadata(issuer, async (url) => {
    const metadata = await fetchJson(url, shape, 'metadata', { signal });
    checkIssuer(url, metadata.issuer, issuer);
    return metadata.scopes_supported;
  });
}

/** Tries `read` on each place where the metadata may be. */
async function fromMetadata<T>(issuer: string, read: (url: string) => Promise<T>): Promise<T> {
  const failures: string[] = [];
  for (const url of metadataUrls(issuer)) {
    try {
      return await read(url);
    } catch (error) {
      failures.push((error as Error).message);
    }
  }
  throw new Error(failures.join('; '));
}

function checkIssuer(url: string, named: string, issuer: string): void {
  if (named !== issuer)
    throw new Error(`${url} names the issuer "${named}", which auth.issuer must match exactly`);
}

/** RFC 8414, then OpenID Connect Discovery, in the order that the MCP specification gives to clients. */
function metadataUrls(issuer: string): ReadonlySet<string> {
  const { origin, pathname } = new URL(issuer);
  const path = pathname.replace(/\/$/, '');
  return new Set([
    `${origin}/.well-known/oauth-authorization-server${path}`,
    `${origin}/.well-known/openid-configuration${path}`,
    `${origin}${path}/.well-known/openid-configuration`,
  ]);
}

function isHttps(url: string): boolean {
  return new URL(url).protocol === 'https:';
}

/** @throws IssuerError */
export async function fetchJson<T>(
  url: string,
  shape: z.ZodType<T>,
  what: string,
  request: HttpRequest,
): Promise<T> {
  let response: HttpResponse | undefined;
  try {
    const headers = { accept: 'application/json, application/jwk-set+json', ...request.headers };
    response = await sendRequest(url, { ...request, headers });
    // A redirect is refused too, as it could lead from HTTPS to plain HTTP.
    if (response.status !== 200) {
      response.discard();
      throw new Error(`HTTP ${response.status}`);
    }
    return shape.parse(JSON.parse(decodeText(await response.read(MAX_BYTES)) ?? ''));
  } catch (error) {
    const malformed = error instanceof SyntaxError || error instanceof z.ZodError;
    throw new IssuerError(`${url}: ${malformed ? `not ${what}` : (error as Error).message}`, response);
  }
}
