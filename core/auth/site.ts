// Works out the public URL that a request was sent to, which OAuth calls the resource.
import { type PublicAddress, publicEndpoint, publicSse } from '../config/address.js';

/** Where RFC 9728 puts the metadata: between a resource's origin and its path. */
export const METADATA_PATH = '/.well-known/oauth-protected-resource';

/** The host's URL and scopes, which challenges and the resource metadata name. */
export interface ResourceInfo {
  /** The public URL of the endpoint that the client uses, without a profile's name. `auth.resourceUrl` overrides it. */
  readonly resourceUrl: string;
  /** The host's own address, which is the issuer for a plugin that issues tokens. */
  readonly baseUrl: string;
  /** Every scope and `anyOf` that the catalog needs, or else the profile and its entries. */
  readonly scopes: readonly string[];
  /** Whether that endpoint is the one for HTTP+SSE. */
  readonly isSse?: boolean;
  readonly hasProfiles?: boolean;
  /** Set at a profile's URL. `hostScopes` are those that anything of the host needs. */
  readonly profile?: { readonly name: string; readonly hostScopes: readonly string[] };
}

/** A client checks that the resource is the URL that it connected to, so HTTP+SSE has its own (RFC 9728, 3.3). */
export function resourceInfoFor(
  http: PublicAddress,
  requestUrl: string,
  scopes: readonly string[],
  baseUrl = '',
  profile?: ResourceInfo['profile'],
): ResourceInfo {
  const { origin, pathname } = new URL(requestUrl);
  const resourceUrl = publicEndpoint(http, origin);
  const path = pathname.replace(METADATA_PATH, '').replace(/\/$/, '');
  const isMain = path === http.path || path === new URL(resourceUrl).pathname;
  const isSse = http.sse && !isMain && !profile && /\/(sse|messages)$/.test(path);
  return isSse
    ? { resourceUrl: publicSse(http, origin), baseUrl, scopes, isSse }
    : { resourceUrl, baseUrl, scopes, profile };
}

/** The HTTP+SSE URL if `url` is the MCP endpoint, else `url`. It trusts only the config, never a request's Host. */
export function sseBeside(url: string, http: PublicAddress): string {
  if (!/^https?:/.test(url) || !URL.canParse(url)) return url;
  const { origin } = new URL(url);
  const address = http.publicUrl || http.endpointUrl ? http : { ...http, publicUrl: url };
  const isEndpoint = publicEndpoint(address, origin).replace(/\/$/, '') === url.replace(/\/$/, '');
  return isEndpoint ? publicSse(address, origin) : url;
}
