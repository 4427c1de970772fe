// Works out the public URL that a request was sent to, which OAuth calls the resource.
import { type PublicAddress, publicEndpoint, publicSse } from '../config/address.js';

/** Where RFC 9728 puts the metadata: between a resource's origin and its path. */
export const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** The host's URL and scopes, which challenges and the resource metadata name. */
export interface ResourceInfo {
  /** The public URL of the endpoint that the client uses. `auth.resourceUrl` overrides it. */
  readonly resourceUrl: string;
  /** The host's own address, which is the issuer for a plugin that issues tokens. */
  readonly baseUrl: string;
  /** Every scope and `anyOf` that the catalog needs. */
  readonly scopes: readonly string[];
  /** Set if that endpoint is the one for HTTP+SSE. */
  readonly sse?: PublicAddress;
}

/** A client checks that the resource is the URL that it connected to, so HTTP+SSE has its own (RFC 9728, 3.3). */
export function resourceInfoFor(
  http: PublicAddress,
  requestUrl: string,
  scopes: readonly string[],
  baseUrl = '',
): ResourceInfo {
  const { origin, pathname } = new URL(requestUrl);
  const resourceUrl = publicEndpoint(http, origin);
  const path = pathname.replace(METADATA_PATH, '').replace(/\/$/, '');
  const isMain = path === http.path || path === new URL(resourceUrl).pathname;
  const isSse = http.sse && !isMain && /\/(sse|messages)$/.test(path);
  return isSse
    ? { resourceUrl: publicSse(http, origin), baseUrl, scopes, sse: http }
    : { resourceUrl, baseUrl, scopes };
}
