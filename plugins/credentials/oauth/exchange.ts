// Exchanges a caller's token for an upstream's (RFC 8693). The upstream has no say in where the caller's token goes.
import {
  type AuthorizationServer,
  accessOf,
  type CredentialRequest,
  checkTrust,
  clip,
  discoverIssuer,
  inject,
  LOGGER,
  type Logger,
  type OAuthClient,
  OAuthError,
  type OAuthTarget,
  type ProviderToken,
  requestTokens,
  Service,
  SignIn,
  SingleFlight,
  ToolError,
} from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';
import { digest, hasKey, idOf, type OAuthNeed } from '../ids.js';
import { isPast, issuedNow } from '../records.js';
import { configuredClient, failAs, joinScopes, logRefusal } from './common.js';

const DEFAULT_SECONDS = 300;
const MAX_SECONDS = 3600;
const ENTRA =
  /^https:\/\/(login\.microsoftonline\.(com|us)|login\.partner\.microsoftonline\.cn|sts\.windows\.net|[\w-]+\.ciamlogin\.com)\//;

@Service()
export class Exchange {
  private readonly tokens = new LRUCache<string, { token: string; renewAt: number }>({
    max: 10_000,
    maxSize: 32 * 1024 * 1024,
    sizeCalculation: ({ token }) => token.length,
  });
  private readonly servers = new LRUCache<string, AuthorizationServer>({ max: 100, ttl: MAX_SECONDS * 1000 });
  private readonly exchanges = new SingleFlight<string>();

  constructor(
    @inject(SignIn) private readonly signIn: SignIn,
    @inject(LOGGER) private readonly log: Logger,
  ) {}

  async token(request: CredentialRequest, need: OAuthNeed): Promise<string> {
    const { plugin, target } = need;
    const { refused } = request;
    if (refused?.scope) {
      const scopes = clip(joinScopes(refused.scope) ?? '', 200);
      throw new ToolError(
        `${plugin} wants scopes that the exchanged token lacks: ${scopes}. The operator can add them to oauth.scope.`,
      );
    }
    // Before the cache, so that a token is of no use once the one that it came from has gone.
    const provider = await this.signIn.providerToken(request);
    const subject = provider?.token ?? request.callerToken;
    if (!subject)
      throw new ToolError(
        `${plugin} takes a token in exchange for the caller's own, ${this.whyNone(request)}`,
      );
    request.onGrant?.(digest(accessOf(request)));
    const key = digest(subject, idOf(need), target.audience, target.scope);
    const cached = this.tokens.get(key);
    if (cached && cached.token !== refused?.token && !isPast(cached.renewAt)) return cached.token;
    this.tokens.delete(key);
    return this.exchanges.run(key, async () => {
      const issued = await this.exchange(subject, request.tokenInfo?.iss, need, provider).catch(
        failAs(`The identity provider gave no token for ${plugin} in exchange for the caller's`, target),
      );
      const expires_in = Math.min(Math.max(issued.expires_in ?? 0, 0) || DEFAULT_SECONDS, MAX_SECONDS);
      const { renewAt = 0 } = issuedNow({ ...issued, expires_in });
      const subjectEnds = (provider ? undefined : request.tokenInfo?.expiration) ?? Infinity;
      this.tokens.set(key, { token: issued.access_token, renewAt: Math.min(renewAt, subjectEnds * 1000) });
      return issued.access_token;
    });
  }

  private whyNone(request: CredentialRequest): string {
    if (this.signIn.isSignedIn(request)) return 'and their sign-in has ended. Have the user sign in again.';
    return hasKey(request)
      ? "and this caller has a key, which cannot be exchanged. Sign in with the company's login instead."
      : 'which this process does not have, as in a task that another replica accepted. Call again.';
  }

  private async exchange(
    subject: string,
    iss: string | undefined,
    { plugin, target }: OAuthNeed,
    provider?: ProviderToken,
  ) {
    const server = await this.serverFor(target, iss, provider);
    const isEntra = [iss, server.token_endpoint].some((url) => ENTRA.test(url ?? ''));
    const grant = (isEntra ? onBehalfOf : tokenExchange)(subject, target);
    const client = clientFor(target, server, provider);
    const issued = await requestTokens(server, client, grant).catch((error) => {
      // Keycloak has one code for many causes, so the operator needs its words.
      const message = `the identity provider refused a token exchange for ${plugin}`;
      logRefusal(this.log, message, error, [subject, client.client_secret]);
      throw error;
    });
    if (issued.access_token === subject) throw new OAuthError('it gave the same token back');
    return issued;
  }

  private async serverFor(
    target: OAuthTarget,
    iss: string | undefined,
    provider?: ProviderToken,
  ): Promise<AuthorizationServer> {
    const { tokenUrl, issuer = iss } = target;
    if (provider && !tokenUrl && !target.issuer) return provider.server;
    const metadata = tokenUrl ? { token_endpoint: tokenUrl } : await this.discover(issuer);
    checkTrust(new URL(target.url), { issuer: issuer ?? '', metadata }, {});
    return metadata;
  }

  private async discover(issuer = ''): Promise<AuthorizationServer> {
    const known = this.servers.get(issuer);
    if (known) return known;
    const found = /^https?:\/\//.test(issuer) ? await discoverIssuer(issuer) : undefined;
    if (!found) throw new OAuthError('its token endpoint is not known. The operator must set oauth.tokenUrl');
    this.servers.set(issuer, found);
    return found;
  }
}

/** The secret of the host's own client goes only to the provider that it belongs to. */
function clientFor(target: OAuthTarget, server: AuthorizationServer, provider?: ProviderToken): OAuthClient {
  const own = provider?.server.token_endpoint === server.token_endpoint ? provider.client : undefined;
  const configured = configuredClient(target);
  const namesOwn = own && configured?.client_id === own.client_id && !configured.client_secret;
  const client = namesOwn ? own : (configured ?? own);
  if (!client)
    throw new OAuthError(
      'the host has no client there. The operator must set oauth.clientId and oauth.clientSecret',
    );
  return client;
}

function tokenExchange(subject_token: string, { audience, scope }: OAuthTarget) {
  return {
    grant_type: 'urn:ietf:params:oauth:grant-type:token-exchange',
    subject_token,
    subject_token_type: 'urn:ietf:params:oauth:token-type:access_token',
    audience,
    scope,
  };
}

/** Entra ID's form of an exchange, which names the audience through the scope. */
function onBehalfOf(assertion: string, { audience, scope }: OAuthTarget) {
  return {
    grant_type: 'urn:ietf:params:oauth:grant-type:jwt-bearer',
    assertion,
    requested_token_use: 'on_behalf_of',
    scope: scope ?? (audience && `${audience}/.default`),
  };
}
