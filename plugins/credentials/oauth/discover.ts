// Finds the authorization server at which people sign in to an upstream.
import {
  challengeIn,
  type Discovered,
  discoverAuthorization,
  type HttpRequest,
  type HttpResponse,
  OAuthError,
  type OAuthTarget,
  sendWithinOrigin,
} from 'flowforge-mcp';

const REQUEST_MS = 20_000;
const MAX_METADATA_LENGTH = 32 * 1024;
const PKCE = { code_challenge_methods_supported: ['S256'] };
const PING = { method: 'POST', body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' }) };

export async function findServer(target: OAuthTarget): Promise<Discovered> {
  const url = new URL(target.url);
  if (target.authorizationUrl && target.tokenUrl) return discoverAuthorization(url, {}, target);
  let response = await requestWithoutToken(url);
  // An MCP server may look at the method first. An API, which has an issuer, is sent no POST.
  if (response.status !== 401 && !target.issuer) response = await requestWithoutToken(url, PING);
  const server = await discoverAuthorization(url, challengeIn(response.headers), target);
  if (server.isAssumed && (target.issuer || response.status !== 401)) {
    throw new OAuthError(
      'no authorization server was found. Set oauth.issuer to one that publishes metadata, or set oauth.authorizationUrl and oauth.tokenUrl',
    );
  }
  if (JSON.stringify(server).length > MAX_METADATA_LENGTH) throw new OAuthError('its metadata is too large');
  if (server.metadata.code_challenge_methods_supported) return server;
  // Only MCP requires that PKCE be declared. Entra ID has it, and does not say so.
  if (target.issuer) return { ...server, metadata: { ...server.metadata, ...PKCE } };
  throw new OAuthError(
    'its authorization server does not declare PKCE with S256, which MCP requires. If it supports that, set oauth.issuer',
  );
}

/** A 401 says where the upstream's metadata is, and which scopes it wants. */
async function requestWithoutToken(url: URL, request?: HttpRequest): Promise<HttpResponse> {
  const headers = { accept: 'application/json, text/event-stream', 'content-type': 'application/json' };
  const response = await sendWithinOrigin(url, {
    headers,
    signal: AbortSignal.timeout(REQUEST_MS),
    ...request,
  });
  response.discard();
  return response;
}
