// Judges a token's audience: whether the token is for this host, and whether it is only for some of its profiles.
import { bareUrl, type PublicAddress, publicEndpoint, splitProfileUrl } from '../config/address.js';
import type { AuthMethod } from '../config/auth.js';
import { claimAt } from '../model/caller.js';
import { sseBeside } from './site.js';
import { BadCredentials, FIT } from './verifier.js';

type Claims = Readonly<Record<string, unknown>>;

/** What a token for profiles' URLs is limited to. */
export interface Confinement {
  readonly profiles: readonly string[];
  /** The method would take it as the host's own. On a host without profiles, its URL only looks like a profile's. */
  readonly mayBeOwn: boolean;
}

/** The audiences of one method of `auth`. It trusts only the config, never a request's Host. */
export class Audiences {
  private readonly claim: string = 'aud';
  /** The method's `audience`, with the HTTP+SSE endpoint beside it. */
  private readonly listed: readonly string[] | undefined;
  /** The URLs that the config gives the MCP endpoint. */
  private readonly named: readonly string[];
  /** Those, and the ones that `audience` shows by their path. */
  private readonly endpoints: readonly string[];

  constructor(
    private readonly method: AuthMethod,
    private readonly http: PublicAddress,
  ) {
    if ((method.type === 'jwt' || method.type === 'oauth') && method.audience !== undefined) {
      const hasSse = method.type === 'oauth' && http.sse;
      this.listed = [method.audience].flat().flatMap((url) => (hasSse ? [url, sseBeside(url, http)] : url));
      this.claim = method.audienceClaim ?? this.claim;
    }
    const base = http.publicUrl ?? http.endpointUrl;
    const named = [base && publicEndpoint(http, base), method.type === 'oauth' && method.resourceUrl];
    this.named = named.flatMap((url) => (url ? bareUrl(url) : []));
    const shown = (this.listed ?? []).flatMap((url) => {
      // `audience` may list only profiles.
      const above = this.named.length === 0 ? splitProfileUrl(url)?.endpoint : undefined;
      return above ? [bareUrl(url), above] : bareUrl(url);
    });
    this.endpoints = [...this.named, ...shown.filter((url) => this.hasEndpointPath(url))];
  }

  /** @throws BadCredentials for a token that is neither for the method's `audience` nor for a profile below it. */
  check(claims: Claims): void {
    const { listed, claim } = this;
    if (!listed) return;
    const given = [claimAt(claims, claim) ?? []].flat();
    if (given.length === 0)
      throw new BadCredentials(`The token has no valid ${claim} claim.`, FIT.incomplete);
    const isOurs = (url: string) =>
      listed.includes(url) || listed.some((one) => bareUrl(one) === this.profileAt(url)?.endpoint);
    if (given.some((url) => typeof url === 'string' && isOurs(url))) return;
    throw new BadCredentials(`The token is for another audience (${claim}).`, FIT.signed);
  }

  /** A token that names profiles' URLs, and not the MCP endpoint's too, works only at those. */
  confinementOf(claims: Claims): Confinement | undefined {
    const urls = [claimAt(claims, this.claim), claims.aud].flat().filter((url) => typeof url === 'string');
    const profiles = urls.flatMap((url) => this.profileAt(url)?.name ?? []);
    const isForAll = (url: string) => this.isEndpoint(bareUrl(url)) && !this.profileAt(url);
    if (profiles.length === 0 || urls.some(isForAll)) return undefined;
    const given = [claimAt(claims, this.claim)].flat();
    return {
      profiles,
      mayBeOwn: this.listed?.some((url) => given.includes(url)) ?? this.method.type === 'jwt',
    };
  }

  private profileAt(url: string): ReturnType<typeof splitProfileUrl> {
    const split = splitProfileUrl(url);
    if (!split || !this.isEndpoint(split.endpoint) || this.named.includes(bareUrl(url))) return undefined;
    // With `http.path: /`, the HTTP+SSE endpoint is where a profile would be.
    return this.http.sse && sseBeside(split.endpoint, this.http) === bareUrl(url) ? undefined : split;
  }

  /** If the config has no URL for it, clients may know the host under any name. */
  private isEndpoint(url: string): boolean {
    return this.endpoints.length > 0 ? this.endpoints.includes(url) : this.hasEndpointPath(url);
  }

  private hasEndpointPath(url: string): boolean {
    if (!/^https?:/.test(url) || !URL.canParse(url)) return false;
    const [given, path] = [url.slice(new URL(url).origin.length), this.http.path.replace(/\/$/, '')];
    return path ? given.endsWith(path) : !given;
  }
}
