// Finds a server's authorization server (RFC 9728, RFC 8414), and checks that it may be sent the client secret.
import { NetworkError } from '../network-error.js';
import type { Challenge } from './challenge.js';
import { loadSdk } from './sdk.js';
import { type AuthorizationServer, OAuthError } from './tokens.js';

const LOOPBACK = /^(localhost|.+\.localhost|127(\.\d+){3}|\[::1\])$/;
const LONGEST_QUOTE = 200;
const CODE_WITH_PKCE = { response_types_supported: ['code'], code_challenge_methods_supported: ['S256'] };

/** The `oauth` settings that say which authorization server is trusted. */
export interface Trust {
  readonly issuer?: string;
  /** With `tokenUrl`, it replaces discovery. */
  readonly authorizationUrl?: string;
  readonly tokenUrl?: string;
  readonly clientSecret?: string;
}

export interface Discovered {
  readonly issuer: string;
  readonly metadata: AuthorizationServer;
  /** What to name as the `resource` of a token (RFC 8707), if the server has said. */
  readonly resource?: string;
  /** The scopes that the server asks for. */
  readonly scope?: string;
  /** The authorization server has no metadata, so its endpoints are the default ones. */
  readonly isAssumed?: boolean;
}

/** Finds the authorization server of the resource at `url`, as MCP says, and checks it against `trust`. */
export async function discoverAuthorization(
  url: URL,
  challenge: Challenge,
  trust: Trust,
): Promise<Discovered> {
  const { authorizationUrl, tokenUrl } = trust;
  if (authorizationUrl && tokenUrl) {
    const endpoints = { authorization_endpoint: authorizationUrl, token_endpoint: tokenUrl };
    const metadata = { issuer: trust.issuer, ...endpoints, ...CODE_WITH_PKCE };
    const given = { issuer: trust.issuer ?? new URL(tokenUrl).origin, metadata };
    checkTrust(url, given, trust);
    return given;
  }
  const { sdk, fetchFn } = await loadSdk();
  const about = await sdk
    .discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl: challenge.resourceMetadata }, fetchFn)
    .catch((error) => {
      // Servers of 2025-03-26 have no such metadata.
      if (error instanceof NetworkError) throw error;
    });
  if (about && !sdk.checkResourceAllowed({ requestedResource: url, configuredResource: about.resource }))
    throw new OAuthError(`its metadata is that of another resource, ${quote(about.resource)}`);
  const named = about?.authorization_servers ?? [];
  const issuer = named.find((one) => isSameUrl(one, trust.issuer)) ?? named[0] ?? trust.issuer ?? url.origin;
  checkIssuer(issuer, trust);
  const declared = await discoverIssuer(issuer);
  const found = {
    issuer,
    metadata: declared ?? defaultsOf(issuer),
    isAssumed: !declared,
    resource: about?.resource,
    scope: challenge.scope ?? about?.scopes_supported?.join(' '),
  };
  checkTrust(url, found, trust);
  return found;
}

/** An issuer's metadata, if it has any. Its own name for itself may differ by a final slash, as Gitea's does. */
export async function discoverIssuer(issuer: string): Promise<AuthorizationServer | undefined> {
  const { sdk, fetchFn } = await loadSdk();
  const options = { fetchFn, skipIssuerValidation: true };
  const metadata = await sdk.discoverAuthorizationServerMetadata(issuer, options);
  if (metadata && !isSameUrl(metadata.issuer, issuer))
    throw new OAuthError(
      `the metadata of ${quote(issuer)} is that of another issuer, ${quote(metadata.issuer)}`,
    );
  return metadata;
}

/**
 * Throws unless tokens for `url` may be asked of this server. The operator's secret goes only where the operator has
 * pointed: to the issuer, to the token URL, or to the origin of `url` itself.
 */
export function checkTrust(url: URL, { issuer, metadata }: Discovered, trust: Trust): void {
  checkIssuer(issuer, trust);
  const endpoint = new URL(metadata.token_endpoint);
  if (endpoint.protocol !== 'https:' && !(endpoint.protocol === 'http:' && LOOPBACK.test(endpoint.hostname)))
    throw new OAuthError(`the token endpoint at ${quote(endpoint.origin)} has no TLS`);
  const isChosen = trust.issuer || isSameUrl(endpoint.href, trust.tokenUrl) || endpoint.origin === url.origin;
  if (trust.clientSecret && !isChosen) {
    throw new OAuthError(
      `it would have the client secret sent to ${quote(endpoint.origin)}. ` +
        `If you trust that, set oauth.issuer to ${quote(issuer)}`,
    );
  }
}

function checkIssuer(issuer: string, trust: Trust): void {
  if (trust.issuer && !isSameUrl(issuer, trust.issuer))
    throw new OAuthError(`its authorization server is ${quote(issuer)}, which is not oauth.issuer`);
}

/** Revision 2025-03-26 gives these paths to a server without metadata, and requires PKCE of it. */
function defaultsOf(issuer: string): AuthorizationServer {
  const at = (path: string) => new URL(path, issuer).href;
  return {
    issuer,
    authorization_endpoint: at('/authorize'),
    token_endpoint: at('/token'),
    registration_endpoint: at('/register'),
    ...CODE_WITH_PKCE,
  };
}

function isSameUrl(first: string, second = ''): boolean {
  const [one, other] = [first, second].map(
    (text) => URL.canParse(text) && new URL(text).href.replace(/\/$/, ''),
  );
  return one !== false && one === other;
}

function quote(text: string): string {
  return text.slice(0, LONGEST_QUOTE).replace(/[^!-~]/g, '?');
}
