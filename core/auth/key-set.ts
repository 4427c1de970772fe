// Fetches and caches an issuer's public keys (JWKS), through key rotations and outages.
import { type CryptoKey, createLocalJWKSet, errors, type JWSHeaderParameters } from 'jose';
import type { Logger } from 'pino';
import { z } from 'zod';
import { DEADLINE_MS, discover, fetchJson } from './issuer.js';

/** Keys older than this are fetched again, which is how a withdrawn key is noticed. */
const FRESH_MS = 5 * 60_000;
/** How long cached keys are used while the key server is down. */
const USABLE_MS = 60 * 60_000;
/** The pause after a failed fetch. */
const RETRY_MS = 1000;
/** Anyone can make up a `kid`, so only this many fetches in a window may fail to find one. */
const MISSES = { limit: 2, windowMs: 10_000 };

const keySetSchema = z.object({ keys: z.array(z.looseObject({})) });

/** The keys could not be fetched, so the token is neither accepted nor refused. */
export class KeysUnavailable extends Error {
  override name = 'KeysUnavailable';
}

/**
 * jose's `createRemoteJWKSet` is not enough: it drops its keys while the server is down,
 * retries without a pause, and refuses a new key for a while after every fetch.
 */
export class KeySet {
  private keys?: { find: ReturnType<typeof createLocalJWKSet>; json: string; at: number };
  private failure?: { reason: string; at: number };
  private fetching?: Promise<void>;
  private missedAt: number[] = [];
  private discoveredUrl?: string;

  constructor(
    private readonly config: { readonly issuer: string; readonly jwksUrl?: string },
    private readonly log: Logger,
    /** Called when the keys are no longer the ones that verified earlier tokens. */
    private readonly onChange: () => void,
  ) {}

  /** @throws KeysUnavailable, or jose's error for a key that the issuer does not have. */
  async find(header: JWSHeaderParameters): Promise<CryptoKey> {
    const stale = this.age() >= FRESH_MS;
    if (stale) {
      const refreshed = this.refresh();
      // Once the server is known to be down, no request waits for it while the cached keys are usable.
      if (!this.failure || this.age() >= USABLE_MS) await refreshed;
    }
    try {
      return await this.findCached(header);
    } catch (error) {
      if (!(error instanceof errors.JWKSNoMatchingKey)) throw error;
      const justFetched = stale && !this.failure;
      if (justFetched || !this.mayLookAgain()) throw error;
      return this.findNew(header);
    }
  }

  private findCached(header: JWSHeaderParameters): Promise<CryptoKey> {
    if (!this.keys || this.age() >= USABLE_MS) throw this.unavailable();
    return this.keys.find(header);
  }

  private async findNew(header: JWSHeaderParameters): Promise<CryptoKey> {
    const ownFetch = !this.fetching;
    await this.refresh();
    // The key may exist, so this is a 503 and not a 401.
    if (this.failure) throw this.unavailable();
    try {
      return await this.findCached(header);
    } catch (error) {
      if (ownFetch) this.missedAt = [...this.missedAt, Date.now()].slice(-MISSES.limit);
      throw error;
    }
  }

  private mayLookAgain(): boolean {
    const recent = this.missedAt.filter((at) => Date.now() - at < MISSES.windowMs);
    return this.failure !== undefined || recent.length < MISSES.limit;
  }

  /** Never rejects. Requests that come together share one fetch. */
  private async refresh(): Promise<void> {
    if (this.failure && Date.now() - this.failure.at < RETRY_MS) return;
    this.fetching ??= this.load().finally(() => {
      this.fetching = undefined;
    });
    await this.fetching;
  }

  private async load(): Promise<void> {
    try {
      const { issuer, jwksUrl } = this.config;
      const signal = AbortSignal.timeout(DEADLINE_MS);
      const url = jwksUrl ?? this.discoveredUrl ?? (await discover(issuer, 'jwks_uri', signal));
      const jwks = await fetchJson(url, keySetSchema, 'a JSON Web Key Set', { signal });
      this.discoveredUrl = url;
      const json = JSON.stringify(jwks);
      if (json !== this.keys?.json) this.onChange();
      this.keys = { find: createLocalJWKSet(jwks), json, at: Date.now() };
      if (this.failure) this.log.info('the key server is back');
      this.failure = undefined;
    } catch (error) {
      const reason = (error as Error).message;
      if (!this.failure) this.log.warn({ reason }, 'the key server is unavailable');
      this.failure = { reason, at: Date.now() };
      // The keys may have moved, so the next fetch reads the metadata again.
      this.discoveredUrl = undefined;
    }
  }

  private age(): number {
    return this.keys ? Date.now() - this.keys.at : Number.POSITIVE_INFINITY;
  }

  private unavailable(): KeysUnavailable {
    return new KeysUnavailable(`The signing keys could not be fetched: ${this.failure?.reason}`);
  }
}
