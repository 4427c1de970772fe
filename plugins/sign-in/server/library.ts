// Loads and configures `oidc-provider`, which checks clients, redirects, PKCE, codes and refresh tokens.
import { generateKeyPairSync } from 'node:crypto';
import { inject, OPTIONS, Service, Site } from 'flowforge-mcp';
import type * as OidcProvider from 'oidc-provider';
import { digest, isSameToken, randomToken } from '../tokens.js';
import { Adapters, type Library } from './adapter.js';
import { type Bridge, bridgeTo } from './bridge.js';
import { CACHE_SECONDS, DOCUMENT_BYTES, fetchForClient } from './client-fetch.js';
import { reduceMetadata } from './client-metadata.js';
import { ASSERTION_ALGORITHMS, AUTH_METHODS, PATHS } from './metadata.js';
import type { ServerOptions } from './options.js';
import { RateLimit } from './rate.js';
import { type Signer, Signers } from './signer.js';

type Configuration = OidcProvider.Configuration;

const OFF = { enabled: false };
/** The library's own tokens and interactions are dropped at once. It prints a notice unless each has a lifetime. */
const UNUSED_LIFETIMES = { AccessToken: 60, RefreshToken: 60, Interaction: 60, Session: 60, Grant: 60 };

/** Not by its index, which on Node 20 prints a warning that is no line of the host's log. */
async function load(): Promise<Library> {
  const { Provider } = await import('oidc-provider/lib/provider.js');
  return { Provider, errors: await import('oidc-provider/lib/helpers/errors.js') };
}

@Service()
export class OAuthLibrary {
  private readonly fetching = new RateLimit();
  private built?: { readonly issuer: string; readonly signer: Signer; readonly bridge: Bridge };

  constructor(
    @inject(Site) private readonly site: Site,
    @inject(Signers) private readonly signers: Signers,
    @inject(Adapters) private readonly adapters: Adapters,
    @inject(OPTIONS) private readonly options: { readonly oidc: ServerOptions },
  ) {}

  /** If the library refused the request, the context's `state.error` has what was thrown. */
  readonly ask: Bridge = async (request) => {
    const [library, signer] = await Promise.all([load(), this.signers.get()]);
    const issuer = this.site.baseUrl;
    if (this.built?.issuer !== issuer || !this.built.signer.equals(signer))
      this.built = { issuer, signer, bridge: this.build(issuer, library, signer) };
    return this.built.bridge(request);
  };

  private build(issuer: string, library: Library, signer: Signer): Bridge {
    const { consent, ...routes } = PATHS;
    const provider = new library.Provider(issuer, {
      ...this.clientRules(library),
      adapter: (model: string) => this.adapters.for(model, library, signer),
      routes,
      features: this.features(library),
      responseTypes: ['code'],
      pkce: { required: () => true },
      // The library demands a key. No client gets an ID token, so it signs nothing and need not be kept.
      jwks: {
        keys: [generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey.export({ format: 'jwk' })],
      },
      ttl: UNUSED_LIFETIMES,
      interactions: { url: () => consent },
      renderError: (ctx, out) => void Object.assign(ctx, { body: out }),
      // The person is checked when a code or refresh token is used up, in `Grants.advance`.
      findAccount: (_, sub) => ({ accountId: sub, claims: () => ({ sub }) }),
      issueRefreshToken: () => true,
      rotateRefreshToken: true,
      revokeGrantPolicy: () => true,
    });
    provider.Client.prototype.compareClientSecret = function (this: OidcProvider.Client, secret: string) {
      return isSameToken(digest(secret), this.clientSecret);
    };
    const keepError = (ctx: OidcProvider.KoaContextWithOIDC, error: unknown) =>
      Object.assign(ctx.state, { error });
    provider
      .on('authorization.error', keepError)
      .on('grant.error', keepError)
      .on('revocation.error', keepError);
    provider.on('registration_create.error', keepError).on('server_error', keepError);
    return bridgeTo(provider);
  }

  private clientRules({ Provider, errors }: Library): Configuration {
    return {
      clientAuthMethods: [...AUTH_METHODS],
      enabledJWA: { clientAuthSigningAlgValues: [...ASSERTION_ALGORITHMS] },
      clientDefaults: { id_token_signed_response_alg: 'ES256' },
      extraClientMetadata: {
        // The validator runs for each of these, before the library's own checks, and may change all the metadata.
        properties: ['redirect_uris'],
        validator(_ctx, _key, _value, metadata) {
          const problem = reduceMetadata(metadata, Boolean(Provider.ctx?.oidc.params?.client_assertion));
          if (problem) throw new errors.InvalidClientMetadata(problem);
        },
      },
      fetch: async (url) => {
        this.fetching.take(Provider.ctx?.ip ?? '');
        return fetchForClient(new URL(String(url)), this.options.oidc.privateClientHosts);
      },
      fetchResponseBodyLimits: { 'client_id metadata document': DOCUMENT_BYTES },
    };
  }

  private features({ errors }: Library): Configuration['features'] {
    const { min, max } = CACHE_SECONDS;
    return {
      devInteractions: OFF,
      dPoP: OFF,
      pushedAuthorizationRequests: OFF,
      rpInitiatedLogout: OFF,
      userinfo: OFF,
      // A minor release may move to another draft, and would then throw. So package.json takes only patches.
      clientIdMetadataDocument: { enabled: true, ack: 'draft-03', cacheDuration: { min, max } },
      registration: {
        enabled: true,
        issueRegistrationAccessToken: false,
        idFactory: () => `c${randomToken(16)}`,
      },
      revocation: { enabled: true, allowedPolicy: (_, client, token) => token.clientId === client.clientId },
      resourceIndicators: {
        enabled: true,
        defaultResource: () => this.site.endpointUrl,
        useGrantedResource: () => true,
        getResourceServerInfo: (_, resource) => {
          if (this.site.isEndpoint(resource)) return { scope: '' };
          throw new errors.InvalidTarget(
            `resource must be ${this.site.endpointUrl}, or the URL of a profile`,
          );
        },
      },
    };
  }
}
