// Tells the scopes that a client can ask an issuer for from the groups and roles that a person has or lacks.
import type { AuthMethod } from '../config/auth.js';
import { scopesMeeting } from '../model/scopes.js';
import { SCOPE_CLAIMS } from './callers.js';

const FRESH_MS = 5 * 60_000;
const RETRY_MS = 10_000;

/** What one method's callers can be granted by asking. An issuer may refuse a sign-in that asks for anything else. */
export class Grantable {
  private readonly reads: 'scopes' | 'groups' | 'both';
  /** The issuer's `scopes_supported`. */
  private listed: readonly string[] | undefined;
  private firstRead: Promise<void> | undefined;
  private readAgainAt = 0;

  constructor(readonly method: AuthMethod) {
    const claims = ('scopeClaims' in method && method.scopeClaims) || SCOPE_CLAIMS;
    const count = claims.filter((claim) => SCOPE_CLAIMS.includes(claim)).length;
    // A plugin's caller has the claims that the plugin gives it, whatever its client asked for.
    const isGiven = method.type === 'plugin' && method.issuesTokens;
    this.reads = isGiven || count === 0 ? 'groups' : count === claims.length ? 'scopes' : 'both';
  }

  has(scope: string): boolean {
    if (this.reads !== 'both') return this.reads === 'scopes';
    return this.configured?.includes(scope) || (this.listed?.includes(scope) ?? !this.configured);
  }

  /**
   * For each thing that is needed, the scopes that meet it and that a client may ask for. `scopesSupported` replaces
   * them, but for those of `hostScopes` that are not needed here.
   */
  advertised(needed: readonly string[], hostScopes: readonly string[] = []): string[][] {
    const { configured, method } = this;
    const needs = [...(method.requiredScopes ?? []), ...needed].map(scopesMeeting);
    if (!configured) return needs.map((alternatives) => alternatives.filter((one) => this.has(one)));
    const [here, all] = [new Set(needs.flat()), new Set(hostScopes.flatMap(scopesMeeting))];
    return configured.filter((scope) => here.has(scope) || !all.has(scope)).map((scope) => [scope]);
  }

  /** Where names may be of either kind, reads the issuer's metadata. Only the first read is waited for. Never rejects. */
  prepare(): Promise<void> | undefined {
    if (this.reads !== 'both' || this.method.type !== 'oauth') return undefined;
    if (Date.now() >= this.readAgainAt) {
      const reading = this.read(this.method.issuer);
      this.firstRead ??= reading;
    }
    return this.firstRead;
  }

  private get configured(): readonly string[] | undefined {
    return this.method.type === 'oauth' ? this.method.scopesSupported : undefined;
  }

  private async read(issuer: string): Promise<void> {
    this.readAgainAt = Date.now() + RETRY_MS;
    try {
      const { DEADLINE_MS, discoverScopes } = await import('./issuer.js');
      this.listed = await discoverScopes(issuer, AbortSignal.timeout(DEADLINE_MS));
      this.readAgainAt = Date.now() + FRESH_MS;
    } catch {
      // What was last read stays. An issuer that is down is logged when a token needs it.
    }
  }
}
