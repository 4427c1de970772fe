// The OAuth authorization code flow with PKCE, as a client.
import type { AuthorizationServerMetadata } from '@modelcontextprotocol/client';
import type { Discovered } from './discovery.js';
import { loadSdk } from './sdk.js';
import { type OAuthClient, OAuthError, requestTokens, type Tokens } from './tokens.js';

interface SignInRequest {
  /** Without one, a new client is registered with the server (RFC 7591). */
  readonly client?: OAuthClient;
  readonly redirectUri: string;
  readonly state: string;
  /** Default: those that the server asks for. */
  readonly scope?: string;
}

export interface PendingSignIn {
  /** The page to send the person to. */
  readonly url: URL;
  readonly client: OAuthClient;
  /** Takes the query that the browser came back with. */
  finish(query: URLSearchParams): Promise<Tokens>;
}

export async function startSignIn(server: Discovered, request: SignInRequest): Promise<PendingSignIn> {
  const { sdk, fetchFn } = await loadSdk();
  const { issuer, resource } = server;
  const { redirectUri, state } = request;
  const metadata = server.metadata as AuthorizationServerMetadata;
  if (!metadata.code_challenge_methods_supported?.includes('S256'))
    throw new OAuthError('its authorization server does not declare PKCE with S256, which MCP requires');
  if (!request.client && !metadata.registration_endpoint) {
    throw new OAuthError(
      `its authorization server registers no clients. Register one with the redirect URI ${redirectUri}, ` +
        'and set oauth.clientId and oauth.redirectUri',
    );
  }
  const scope = withOfflineAccess(request.scope ?? server.scope, metadata);
  const clientMetadata = {
    client_name: 'flowforge-mcp',
    application_type: redirectUri.startsWith('https:') ? 'web' : 'native',
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
  };
  const client =
    request.client ?? (await sdk.registerClient(issuer, { metadata, clientMetadata, scope, fetchFn }));
  const { authorizationUrl: url, codeVerifier } = await sdk.startAuthorization(issuer, {
    metadata,
    clientInformation: client,
    redirectUrl: redirectUri,
    scope,
    state,
  });
  // The address is the server's choice, and is about to be opened on the person's machine.
  if (!/^https?:$/.test(url.protocol))
    throw new OAuthError('its sign-in page is not an http or https address');
  if (resource) url.searchParams.set('resource', resource);

  const finish = async (query: URLSearchParams) => {
    const code = codeIn(query, state, metadata);
    const grant = {
      grant_type: 'authorization_code',
      code,
      code_verifier: codeVerifier,
      redirect_uri: redirectUri,
      resource,
    };
    const tokens = await requestTokens(server.metadata, client, grant);
    return { ...tokens, scope: tokens.scope ?? scope };
  };
  return { url, client, finish };
}

/** Without this scope, OpenID providers give no refresh token. */
function withOfflineAccess(scope: string | undefined, { scopes_supported }: AuthorizationServerMetadata) {
  if (!scope || !scopes_supported?.includes('offline_access')) return scope;
  return [...new Set([...scope.split(' '), 'offline_access'])].join(' ');
}

function codeIn(query: URLSearchParams, state: string, metadata: AuthorizationServerMetadata): string {
  // RFC 9207: the answer must come from the server that was asked.
  const mustNameIssuer = query.has('iss') || metadata.authorization_response_iss_parameter_supported;
  const code = query.get('code');
  if (!code) {
    const error = /^\w{1,40}$/.exec(query.get('error') ?? '')?.[0];
    throw new OAuthError(`the authorization server said "${error ?? 'no'}"`, error);
  }
  if (query.get('state') !== state || (mustNameIssuer && query.get('iss') !== metadata.issuer))
    throw new OAuthError('the browser came back from another authorization server or sign-in');
  return code;
}
