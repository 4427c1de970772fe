// The host as an OAuth protected resource (RFC 9728): its metadata, and the scopes that it advertises.
import { bareUrl, type PublicAddress, publicEndpoint, publicSse } from '../config/address.js';
import { type AuthMethod, letsClientsSignIn } from '../config/auth.js';
import type { Caller } from '../model/caller.js';
import { profileInPath } from '../model/profile.js';
import { scopesMeeting } from '../model/scopes.js';
import { scopesIn } from './callers.js';
import { Grantable } from './grantable.js';
import { METADATA_PATH, type ResourceInfo, sseBeside } from './site.js';

export class ProtectedResource {
  /** The config's `resourceUrl`. */
  private readonly named: string | undefined;
  /** The methods through which clients sign in by themselves. */
  private readonly issuing: readonly AuthMethod[];
  private readonly grantable: Grantable[];

  constructor(
    private readonly methods: readonly AuthMethod[],
    private readonly http: PublicAddress,
  ) {
    [this.named] = methods.flatMap((method) => (method.type === 'oauth' && method.resourceUrl) || []);
    this.issuing = methods.filter(letsClientsSignIn);
    this.grantable = (this.issuing.length > 0 ? this.issuing : methods).map((one) => new Grantable(one));
  }

  /** The RFC 9728 document; only a method through which clients sign in has one. */
  metadata(site: ResourceInfo): object | undefined {
    if (this.issuing.length === 0) return undefined;
    const servers = this.issuing.flatMap((method) => {
      if (method.type !== 'oauth') return site.baseUrl;
      return method.authorizationServers?.length ? method.authorizationServers : method.issuer;
    });
    const scopes = this.supportedScopes(site);
    return {
      resource: this.url(site),
      authorization_servers: [...new Set(servers)],
      ...(scopes.length > 0 && { scopes_supported: scopes }),
      bearer_methods_supported: ['header'],
    };
  }

  metadataUrl(site: ResourceInfo): string | undefined {
    const resource = this.url(site);
    if (this.issuing.length === 0 || !URL.canParse(resource)) return undefined;
    const { origin, pathname } = new URL(resource);
    return origin + METADATA_PATH + pathname.replace(/\/$/, '');
  }

  /** The name in the URL of a profile's metadata, which has the endpoint's public path or the host's own. */
  profileAt(metadataUrl: string): string | undefined {
    const { http, named } = this;
    const { origin } = new URL(metadataUrl);
    const pathOf = (url: string) => new URL(url).pathname.replace(/\/$/, '');
    const path = pathOf(metadataUrl).slice(METADATA_PATH.length);
    const endpoints = [named ?? [], publicEndpoint(http, origin), origin + http.path].flat().map(pathOf);
    if (endpoints.includes(path) || (http.sse && path === pathOf(publicSse(http, origin)))) return undefined;
    return endpoints.map((endpoint) => profileInPath(endpoint, path)).find(Boolean);
  }

  /** Await it before scopes are named to a client, or to the callers of one method. Never rejects. */
  async prepare(method?: AuthMethod): Promise<void> {
    await Promise.all(this.grantableBy(method).map((grantable) => grantable.prepare()));
  }

  /** The scopes that a client should ask for at first: one of each `anyOf`. */
  firstScopes(site: ResourceInfo): string[] {
    return [...new Set(this.advertised(site).flatMap((alternatives) => alternatives.slice(0, 1)))];
  }

  /** Whether a caller of this method could get the scope by signing in again. */
  canGrant(scope: string, method: AuthMethod | undefined): boolean {
    return this.grantableBy(method).some((grantable) => grantable.has(scope));
  }

  /** The caller's scopes that this host uses. Groups and roles are left out: no issuer grants them on request. */
  scopesHeld({ tokenInfo }: Caller, site: ResourceInfo): string[] {
    const ours = new Set([
      ...site.scopes.flatMap(scopesMeeting),
      ...this.supportedScopes(site),
      ...this.methods.flatMap(({ requiredScopes = [], impliedScopes = {} }) => [
        ...requiredScopes.flatMap(scopesMeeting),
        ...Object.keys(impliedScopes),
      ]),
    ]);
    const isKey = Object.keys(tokenInfo.claims).length === 0;
    return (isKey ? tokenInfo.scopes : scopesIn(tokenInfo.claims)).filter((scope) => ours.has(scope));
  }

  private supportedScopes(site: ResourceInfo): string[] {
    return [...new Set(this.advertised(site).flat())];
  }

  private advertised(site: ResourceInfo): string[][] {
    return this.grantableBy().flatMap((grantable) =>
      grantable.advertised(site.scopes, site.profile?.hostScopes),
    );
  }

  /** Where clients sign in, other methods' scopes are left out: no issuer knows them. */
  private grantableBy(method?: AuthMethod): Grantable[] {
    const own = this.grantable.filter((one) => one.method === method);
    return own.length > 0 ? own : this.grantable;
  }

  private url({ resourceUrl, isSse, profile }: ResourceInfo): string {
    const { named, http } = this;
    const endpoint = named && isSse ? sseBeside(named, http) : (named ?? resourceUrl);
    return profile ? `${bareUrl(endpoint)}/${profile.name}` : endpoint;
  }
}
