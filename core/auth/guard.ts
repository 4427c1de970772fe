import type { AuthOf } from '../config/auth.js';
import { type Caller, hasScopes } from '../model/caller.js';
import type { Failure } from '../model/outcome.js';
import { type Challenge, oauthFailure } from './challenge.js';
import { BadCredentials, type Verifier } from './verifier.js';

/** What a guard is told of the host that it guards. */
export interface Site {
  /** The public URL of the MCP endpoint. `auth.resourceUrl` beats it. */
  readonly resourceUrl: string;
  /** Every scope in the catalog. */
  readonly scopes: readonly string[];
}

/** nginx answers 502 to over 4 KiB of response headers. Without `scope`, clients read the metadata. */
const MAX_SCOPE_HINT = 2048;

/** Decides who is calling, and tells a client that is turned away what to ask for. */
export class Guard {
  /** The headers that carry the host's own credentials, in lower case. */
  readonly credentialHeaders: readonly string[];
  private readonly required: readonly string[];
  private readonly oauth?: AuthOf<'oauth'>;

  constructor(
    private readonly config: AuthOf<'api-key' | 'jwt' | 'oauth'>,
    private readonly verifier: Verifier,
  ) {
    this.credentialHeaders = verifier.headers;
    this.required = config.requiredScopes ?? [];
    this.oauth = config.type === 'oauth' ? config : undefined;
  }

  /** Checks the credentials and `requiredScopes`. Never rejects. `site` is called only to refuse. */
  async authenticate(headers: Headers, site: () => Site): Promise<Caller | Failure> {
    try {
      const caller = await this.verifier.verify(headers);
      if (!caller) return this.challenge(site(), 'The request has no credentials.');
      return hasScopes(caller, this.required) ? caller : this.forbid(caller, this.required, site());
    } catch (error) {
      if (error instanceof BadCredentials) return this.challenge(site(), error.message, 'invalid_token');
      // Not a 401, on which a client would throw away a token that may be good.
      return oauthFailure(503, (error as Error).message, {
        error: 'temporarily_unavailable',
        error_description: 'The credentials cannot be checked just now. Try again shortly.',
      });
    }
  }

  /** The 403 for a caller that lacks some of `needed`. */
  forbid(caller: Caller, needed: readonly string[], site: Site): Failure {
    const missing = needed.filter((scope) => !hasScopes(caller, [scope]));
    // Clients replace their scopes with the ones named, so those that they hold for this host are named too.
    const ours = new Set([
      ...this.required,
      ...site.scopes,
      ...(this.oauth?.scopesSupported ?? []),
      ...Object.keys(this.config.impliedScopes ?? {}),
    ]);
    const held = caller.tokenInfo.scopes.filter((scope) => ours.has(scope));
    const reason = `Missing scope: ${missing.join(' ')}`;
    const body = { error: 'insufficient_scope', error_description: reason };
    return oauthFailure(403, reason, body, {
      error: body.error,
      scope: [...new Set([...needed, ...held])].join(' '),
      resource_metadata: this.metadataUrl(site),
      error_description: reason,
    });
  }

  /** The RFC 9728 document; only `oauth` has one. */
  metadata(site: Site): object | undefined {
    if (!this.oauth) return undefined;
    const { issuer, authorizationServers, resourceUrl } = this.oauth;
    const scopes = this.supportedScopes(site);
    return {
      resource: resourceUrl ?? site.resourceUrl,
      authorization_servers: authorizationServers?.length ? authorizationServers : [issuer],
      ...(scopes.length > 0 && { scopes_supported: scopes }),
      bearer_methods_supported: ['header'],
    };
  }

  /** RFC 6750, section 3.1: a request without credentials gets a challenge without an error code. */
  private challenge(site: Site, reason: string, error?: 'invalid_token'): Failure {
    const scope = this.supportedScopes(site).join(' ');
    const challenge: Challenge = {
      realm: 'mcp',
      error,
      scope: scope.length <= MAX_SCOPE_HINT ? scope : undefined,
      resource_metadata: this.metadataUrl(site),
      error_description: error && reason,
    };
    return oauthFailure(
      401,
      reason,
      { error: error ?? 'unauthorized', error_description: reason },
      challenge,
    );
  }

  private supportedScopes(site: Site): readonly string[] {
    return this.oauth?.scopesSupported ?? [...new Set([...this.required, ...site.scopes])];
  }

  /** RFC 9728, section 3.1: the well-known path goes between the resource's origin and its path. */
  private metadataUrl(site: Site): string | undefined {
    const resource = this.oauth?.resourceUrl ?? site.resourceUrl;
    if (!this.oauth || !URL.canParse(resource)) return undefined;
    const { origin, pathname } = new URL(resource);
    return `${origin}/.well-known/oauth-protected-resource${pathname.replace(/\/$/, '')}`;
  }
}
