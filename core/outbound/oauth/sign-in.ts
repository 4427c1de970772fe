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

/** What `finishSignIn` needs. It is JSON, and holds a secret: the PKCE verifier. */
export interface SavedSignIn {
  readonly server: Discovered;
  readonly redirectUri: string;
  readonly state: string;
  readonly codeVerifier: string;
  readonly scope?: string;
}

export interface PendingSignIn {
  /** The page to send the person to. */
  readonly url: URL;
  readonly client: OAuthClient;
  /** For a sign-in that may end in another process. */
  readonly saved: SavedSignIn;
  /** Takes the query that the browser came back with. */
  finish(query: URLSearchParams): Promise<Tokens>;
}

export async function startSignIn(server: Discovered, request: SignInRequest): Promise<PendingSignIn> {
  const { sdk } = await loadSdk();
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
  const scope = scopeFor(server, request.scope);
  const client = request.client ?? (await registerClient(server, request));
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
  const saved = { server, redirectUri, state, codeVerifier, scope };
  return { url, client, saved, finish: (query) => finishSignIn(saved, client, query) };
}

/** Redeems the code in the query that the browser came back with. */
export async function finishSignIn(
  { server, redirectUri, state, codeVerifier, scope }: SavedSignIn,
  client: OAuthClient,
  query: URLSearchParams,
): Promise<Tokens> {
  const tokens = await requestTokens(server.metadata, client, {
    grant_type: 'authorization_code',
    code: codeIn(query, state, server.metadata as AuthorizationServerMetadata),
    code_verifier: codeVerifier,
    redirect_uri: redirectUri,
    resource: server.resource,
  });
  return { ...tokens, scope: tokens.scope ?? scope };
}

/** Registers a public client with the server (RFC 7591). */
export async function registerClient(
  server: Discovered,
  { redirectUri, scope }: Pick<SignInRequest, 'redirectUri' | 'scope'>,
): Promise<OAuthClient & { readonly scope?: string }> {
  const { sdk, fetchFn } = await loadSdk();
  const clientMetadata = {
    client_name: 'flowforge-mcp',
    application_type: redirectUri.startsWith('https:') ? 'web' : 'native',
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    token_endpoint_auth_method: 'none',
  };
  const metadata = server.metadata as AuthorizationServerMetadata;
  return sdk.registerClient(server.issuer, {
    metadata,
    clientMetadata,
    scope: scopeFor(server, scope),
    fetchFn,
  });
}

/** Adds `offline_access`, without which OpenID providers give no refresh token. */
function scopeFor(server: Discovered, scope = server.scope): string | undefined {
  const { scopes_supported } = server.metadata as AuthorizationServerMetadata;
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
  if (query.get('state') !== state || (mustNameIssuer && !isIssuer(query.get('iss') ?? '', metadata)))
    throw new OAuthError('the browser came back from another authorization server or sign-in');
  return code;
}

/** A server that is known only by its endpoints has no name to compare, so its origin must do. */
function isIssuer(named: string, { issuer, authorization_endpoint }: AuthorizationServerMetadata): boolean {
  if (issuer) return named === issuer;
  return URL.canParse(named) && new URL(named).origin === new URL(authorization_endpoint).origin;
}
