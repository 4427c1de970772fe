// Authenticates a request with the configured methods, and builds the challenge for one that is refused.
import type { Logger } from 'pino';
import type { PublicAddress } from '../config/address.js';
import type { AuthMethod } from '../config/auth.js';
import { whyNotAdmitted } from '../loader/admit-hooks.js';
import { type Caller, claimAt, hasScopes } from '../model/caller.js';
import { clip } from '../model/json.js';
import type { Failure } from '../model/outcome.js';
import { scopesMeeting } from '../model/scopes.js';
import type { Confinement } from './audiences.js';
import { oauthFailure } from './challenge.js';
import type { CurrentHooks } from './hooks.js';
import { identify, type Method, prepareMethods } from './methods.js';
import { ProtectedResource } from './resource.js';
import type { ResourceInfo } from './site.js';
import { BadCredentials } from './verifier.js';

/** nginx answers 502 to over 4 KiB of response headers. Without `scope`, clients read the metadata. */
const MAX_SCOPE_HINT = 2048;

const OTHER_ENDPOINT = "The token is for another audience (aud): it works only at its profile's URL.";

/** What each caller was accepted with. Shared by all guards, so that the new one can verify it again after a reload. */
const accepted = new WeakMap<Caller, { headers: Headers; confinement: Confinement | undefined }>();

export class Guard {
  /** The headers that carry the host's own credentials, in lower case. */
  readonly credentialHeaders: readonly string[];
  private readonly resource: ProtectedResource;
  private readonly methodOf = new WeakMap<Caller, AuthMethod>();
  private readonly warned = new Set<AuthMethod>();

  static async create(
    configs: readonly AuthMethod[],
    log: Logger,
    http: PublicAddress,
    hooks: CurrentHooks,
  ): Promise<Guard> {
    return new Guard(await prepareMethods(configs, log, http, hooks), hooks, log, http);
  }

  private constructor(
    private readonly methods: readonly Method[],
    private readonly hooks: CurrentHooks,
    private readonly log: Logger,
    http: PublicAddress,
  ) {
    this.credentialHeaders = [...new Set(methods.flatMap(({ verifier }) => verifier.headers))];
    this.resource = new ProtectedResource(
      methods.map(({ config }) => config),
      http,
    );
  }

  /**
   * Checks the credentials and `requiredScopes`. Never rejects. `site` is called only for a refusal.
   * `onKnown` is told whose the credentials are, even if that caller is then refused. `profile` is the one whose
   * URL the request was sent to.
   */
  async authenticate(
    headers: Headers,
    site: () => ResourceInfo,
    onKnown?: (caller: Caller) => void,
    profile?: string,
  ): Promise<Caller | Failure> {
    try {
      const known = await identify(this.methods, headers);
      if (!known) return this.challenge(site(), 'The request has no credentials.');
      const { caller, method } = known;
      const { config } = method;
      const { requiredScopes = [] } = config;
      onKnown?.(caller);
      this.methodOf.set(caller, config);
      this.checkScopeClaims(caller, config);
      if (config.type === 'oauth') await this.resource.prepare(config);
      const { confinement } = accepted.get(caller) ?? this.accept(caller, method, headers);
      const reason = whyNotAdmitted(this.hooks().admit, caller);
      if (reason !== undefined)
        return oauthFailure(403, reason, { error: 'access_denied', error_description: reason });
      // After `admit`, which the plugin that issues a token asks about from a route of its own.
      if (confinement && !(profile && confinement.profiles.includes(profile))) {
        if (!confinement.mayBeOwn || site().hasProfiles) throw new BadCredentials(OTHER_ENDPOINT);
      }
      return hasScopes(caller, requiredScopes) ? caller : this.forbid(caller, requiredScopes, site());
    } catch (error) {
      if (error instanceof BadCredentials) return this.challenge(site(), error.message, 'invalid_token');
      // Not a 401, on which a client would throw away a token that may be good.
      return oauthFailure(503, (error as Error).message, {
        error: 'temporarily_unavailable',
        error_description: 'The credentials cannot be checked just now. Try again shortly.',
      });
    }
  }

  /**
   * Whether an open stream may stay open: its credentials still identify the same caller, with every scope and
   * endpoint that it had. Never rejects, and is false if that cannot be known.
   */
  async stillAccepts(caller: Caller): Promise<boolean> {
    const { expiration = Number.POSITIVE_INFINITY } = caller.tokenInfo;
    if (expiration * 1000 <= Date.now() || !this.admits(caller)) return false;
    const { headers = new Headers(), confinement: before } = accepted.get(caller) ?? {};
    const now = await identify(this.methods, headers).catch(() => {});
    if (now?.caller.id !== caller.id) return false;
    const { scopes, tokenInfo } = now.caller;
    const limit = now.method.audiences.confinementOf(tokenInfo.claims)?.profiles;
    if (limit && !before?.profiles.every((name) => limit.includes(name))) return false;
    if (scopes === 'all' || caller.scopes === 'all') return scopes === 'all';
    const keepsAll = [...caller.scopes].every((scope) => scopes.has(scope));
    return keepsAll && hasScopes(now.caller, now.method.config.requiredScopes ?? []);
  }

  /** Whether no plugin's `admit` hook turns this caller away. */
  admits(caller: Caller): boolean {
    return whyNotAdmitted(this.hooks().admit, caller) === undefined;
  }

  /** The 403 for a caller that lacks some of `needed`. */
  forbid(caller: Caller, needed: readonly string[], site: ResourceInfo): Failure {
    const missing = needed.filter((need) => !hasScopes(caller, [need]));
    // Clients replace their scopes with the ones named, so those that they hold for this host are named too.
    const held = this.resource.scopesHeld(caller, site);
    const reason = `Missing scope: ${missing.join(' ')}`;
    const body = { error: 'insufficient_scope', error_description: reason };
    const resource_metadata = this.resource.metadataUrl(site);
    const canGrant = (scope: string) => this.resource.canGrant(scope, this.methodOf.get(caller));
    // Of an `anyOf`, the first that the caller has, else the first that it could get.
    const toAskFor = (need: string) =>
      scopesMeeting(need).find(
        (scope) => canGrant(scope) && (missing.includes(need) || hasScopes(caller, [scope])),
      );
    // A client signs in again when the challenge has this error, which would not get it a group or a role.
    if (!missing.every(toAskFor)) return oauthFailure(403, reason, body, { realm: 'mcp', resource_metadata });
    return oauthFailure(403, reason, body, {
      error: body.error,
      scope: [...new Set([...needed.flatMap((need) => toAskFor(need) ?? []), ...held])].join(' '),
      resource_metadata,
      error_description: reason,
    });
  }

  /** Await it before `metadata`, whose scopes may depend on the issuer's. Never rejects. */
  prepare(): Promise<void> {
    return this.resource.prepare();
  }

  /** The RFC 9728 document; only a method through which clients sign in has one. */
  metadata(site: ResourceInfo): object | undefined {
    return this.resource.metadata(site);
  }

  /** The name in the URL of a profile's metadata, whether or not there is such a profile. */
  profileAt(metadataUrl: string): string | undefined {
    return this.resource.profileAt(metadataUrl);
  }

  /** Warns once for each method, since a misspelt claim would leave everyone without scopes. */
  private checkScopeClaims({ tokenInfo: { sub, claims } }: Caller, config: AuthMethod): void {
    if (config.type === 'api-key' || !config.scopeClaims?.length || this.warned.has(config)) return;
    if (config.scopeClaims.some((name) => claimAt(claims, name) !== undefined)) return;
    const names = Object.keys(claims).join(', ');
    if (!names) return;
    this.warned.add(config);
    this.log.warn(
      { sub },
      `a caller has none of the claims in auth.scopeClaims (${config.scopeClaims.join(', ')}), and so no scopes; it has ${clip(names, 500)}`,
    );
  }

  private accept(caller: Caller, { audiences }: Method, all: Headers) {
    const headers = new Headers([...all].filter(([name]) => this.credentialHeaders.includes(name)));
    const facts = { headers, confinement: audiences.confinementOf(caller.tokenInfo.claims) };
    accepted.set(caller, facts);
    return facts;
  }

  /** RFC 6750, section 3.1: a request without credentials gets a challenge without an error code. */
  private async challenge(site: ResourceInfo, reason: string, error?: 'invalid_token'): Promise<Failure> {
    await this.resource.prepare();
    const scope = this.resource.firstScopes(site).join(' ');
    const body = { error: error ?? 'unauthorized', error_description: reason };
    return oauthFailure(401, reason, body, {
      realm: 'mcp',
      error,
      scope: scope.length <= MAX_SCOPE_HINT ? scope : undefined,
      resource_metadata: this.resource.metadataUrl(site),
      error_description: error && reason,
    });
  }
}
