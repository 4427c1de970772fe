// The host's one client at the identity provider. Only this module and those it imports load openid-client.
import type { ProviderToken } from 'flowforge-mcp';
import * as oidc from 'openid-client';
import type { OidcOptions } from '../options.js';
import type { ClaimSet, Issued } from './claims.js';
import { discover } from './discovery.js';
import { ProviderError } from './errors.js';
import { fetchFromProvider, secureUrl } from './fetch.js';
import { toProviderError } from './library-errors.js';

/** Short enough that a refresh and the userinfo request after it fit in one update of the store. */
const REQUEST_SECONDS = 8;
const METADATA_MS = 3_600_000;
/** For a provider that does not say how long its access token lasts. */
const DEFAULT_TOKEN_SECONDS = 3600;
/** Some providers give these, and not `invalid_client`, for a secret that is sent in the wrong way. */
const UNCLEAR_CODES = ['invalid_request', 'unauthorized_client'];

/** What ties an authorization request to its answer. */
export interface Checks {
  readonly state: string;
  readonly nonce: string;
  readonly verifier: string;
  readonly redirectUri: string;
}

type Method = 'client_secret_basic' | 'client_secret_post' | 'none';

export class ProviderClient {
  private known: { metadata: oidc.ServerMetadata; at: number } | undefined;
  private discovery: Promise<oidc.ServerMetadata> | undefined;
  /** The way to send the secret that has last worked. */
  private method: Method | undefined;
  private readonly setUp: ((config: oidc.Configuration) => void)[];

  constructor(private readonly options: OidcOptions) {
    this.setUp = new URL(options.issuer).protocol === 'http:' ? [oidc.allowInsecureRequests] : [];
  }

  /** Fetched at first use. Old metadata serves while the next is fetched. */
  async metadata(): Promise<oidc.ServerMetadata> {
    const { known } = this;
    if (known && Date.now() - known.at < METADATA_MS) return known.metadata;
    this.discovery ??= this.discover().finally(() => {
      this.discovery = undefined;
    });
    if (!known) return this.discovery;
    this.discovery.catch(() => {});
    return known.metadata;
  }

  async authorizationUrl(checks: Checks, parameters: Record<string, string>): Promise<string> {
    const code_challenge = await oidc.calculatePKCECodeChallenge(checks.verifier);
    const { state, nonce, redirectUri: redirect_uri } = checks;
    const all = { ...parameters, redirect_uri, state, nonce, code_challenge, code_challenge_method: 'S256' };
    return this.use(async (config) => secureUrl(oidc.buildAuthorizationUrl(config, all)).href);
  }

  /** Exchanges the code in the callback's query for tokens. */
  redeem(query: string, { state, nonce, verifier, redirectUri }: Checks): Promise<Issued> {
    const sent = [verifier, ...new URLSearchParams(query).getAll('code')];
    return this.asClient(sent, async (config) => {
      const { jwks_uri, id_token_signing_alg_values_supported: algorithms } = config.serverMetadata();
      // With a shared secret there is no key to fetch. The token comes straight from the provider in any case.
      if (jwks_uri && !algorithms?.every((name) => name.startsWith('HS')))
        oidc.enableNonRepudiationChecks(config);
      const checks = { expectedState: state, expectedNonce: nonce, pkceCodeVerifier: verifier };
      return issued(await oidc.authorizationCodeGrant(config, new URL(redirectUri + query), checks));
    }).catch((error) => {
      // At a refresh these codes may be about the person. Here they are Gitea's and Google's for a bad secret.
      throw UNCLEAR_CODES.includes(error.code) ? this.clientRefused(error) : error;
    });
  }

  refresh(refreshToken: string): Promise<Issued> {
    return this.asClient([refreshToken], async (config) =>
      issued(await oidc.refreshTokenGrant(config, refreshToken)),
    );
  }

  /** Empty if the provider has no such endpoint. */
  userInfo(accessToken: string, sub: string): Promise<ClaimSet> {
    return this.use(
      async (config) =>
        config.serverMetadata().userinfo_endpoint ? oidc.fetchUserInfo(config, accessToken, sub) : {},
      [accessToken],
    );
  }

  /** Does nothing if the provider has no such endpoint. */
  revoke(token: string, token_type_hint: 'access_token' | 'refresh_token'): Promise<void> {
    return this.asClient([token], async (config) => {
      if (config.serverMetadata().revocation_endpoint)
        await oidc.tokenRevocation(config, token, { token_type_hint });
    });
  }

  /** What another plugin needs to ask the provider for a token. */
  async registration(): Promise<Omit<ProviderToken, 'token'>> {
    const metadata = await this.metadata();
    const { clientId: client_id, clientSecret: client_secret } = this.options;
    return {
      server: { ...metadata, token_endpoint: secureUrl(String(metadata.token_endpoint)).href },
      client: { client_id, client_secret, token_endpoint_auth_method: this.methods(metadata)[0] },
    };
  }

  private async discover(): Promise<oidc.ServerMetadata> {
    const settings = { [oidc.customFetch]: fetchFromProvider, timeout: REQUEST_SECONDS, execute: this.setUp };
    const metadata = await discover(this.options, settings);
    this.known = { metadata, at: Date.now() };
    return metadata;
  }

  /** Likeliest first. Metadata says what the provider supports, but not what this client is registered with. */
  private methods({ token_endpoint_auth_methods_supported: supported = [] }: oidc.ServerMetadata): Method[] {
    if (!this.options.clientSecret) return ['none'];
    const both: Method[] = ['client_secret_basic', 'client_secret_post'];
    const first = this.method ?? both.find((method) => supported.includes(method));
    return first === 'client_secret_post' ? both.reverse() : both;
  }

  /** Makes a request that carries the client's secret, in the other way too if the first is refused. */
  private async asClient<T>(sent: string[], request: (config: oidc.Configuration) => Promise<T>): Promise<T> {
    let unclear: ProviderError | undefined;
    let refusal: ProviderError | undefined;
    for (const method of this.methods(await this.metadata())) {
      try {
        const result = await this.use(request, sent, method);
        this.method = method;
        return result;
      } catch (error) {
        const { code, status } = error as ProviderError;
        if (code === 'invalid_client' || (status === 401 && code !== 'invalid_grant'))
          refusal = error as ProviderError;
        else if (!this.method && UNCLEAR_CODES.includes(code ?? '')) unclear = error as ProviderError;
        else throw error;
      }
    }
    throw unclear ?? this.clientRefused(refusal as ProviderError);
  }

  private clientRefused({ message, said }: ProviderError): ProviderError {
    const cause = this.options.clientSecret
      ? 'Most likely the secret is wrong: check clientId and clientSecret in auth.'
      : 'Most likely it wants a secret: set clientSecret in auth.';
    return new ProviderError(`${message} ${cause}`, 'invalid_client', undefined, said);
  }

  private async use<T>(
    request: (config: oidc.Configuration) => Promise<T>,
    sent: string[] = [],
    method?: Method,
  ): Promise<T> {
    const { clientId, clientSecret = '' } = this.options;
    const authentication = authenticationBy(method, clientId, clientSecret);
    const config = new oidc.Configuration(await this.metadata(), clientId, {}, authentication);
    config[oidc.customFetch] = fetchFromProvider;
    config.timeout = REQUEST_SECONDS;
    for (const step of this.setUp) step(config);
    return request(config).catch((error) =>
      Promise.reject(toProviderError(error, [...sent, clientSecret, basicOf(clientId, clientSecret)])),
    );
  }
}

function authenticationBy(method: Method | undefined, id: string, secret: string): oidc.ClientAuth {
  if (method === 'client_secret_post') return oidc.ClientSecretPost(secret);
  if (method !== 'client_secret_basic') return oidc.None();
  return (_server, _client, _body, headers) => headers.set('authorization', `Basic ${basicOf(id, secret)}`);
}

/** The library also escapes `-`, `_` and `.`, which breaks every ID and secret of a provider that does not decode them. */
function basicOf(id: string, secret: string): string {
  return btoa([id, secret].map(encodeURIComponent).join(':'));
}

function issued(tokens: oidc.TokenEndpointResponse & oidc.TokenEndpointResponseHelpers): Issued {
  return {
    accessToken: tokens.access_token,
    expiresAt: Date.now() + 1000 * (tokens.expires_in || DEFAULT_TOKEN_SECONDS),
    refreshToken: tokens.refresh_token,
    scope: tokens.scope,
    idClaims: tokens.claims(),
  };
}
