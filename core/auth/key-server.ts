import type { JSONWebKeySet } from 'jose';
import { z } from 'zod';
import { DEADLINE_MS, discover, fetchJson } from './issuer.js';

const keySet = z.object({ keys: z.array(z.looseObject({})) });

/** Fetches an issuer's public keys: from `jwksUrl`, or from where its metadata says they are. */
export class KeyServer {
  private discovered?: string;

  constructor(private readonly config: { readonly issuer: string; readonly jwksUrl?: string }) {}

  /** @throws an error that says which URL failed and how. */
  async fetchKeys(): Promise<JSONWebKeySet> {
    const signal = AbortSignal.timeout(DEADLINE_MS);
    const url =
      this.config.jwksUrl ?? this.discovered ?? (await discover(this.config.issuer, 'jwks_uri', signal));
    // Kept only while it works, so that keys that have moved are found again.
    this.discovered = undefined;
    const keys = await fetchJson(url, keySet, 'a JSON Web Key Set', { signal });
    this.discovered = url;
    return keys;
  }
}
