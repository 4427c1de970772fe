// Caches one OAuth access token, and renews it shortly before it expires.
import type { Tokens } from './tokens.js';

/** A token is renewed after this fraction of its lifetime. */
const RENEW_AT = 0.9;

/** Calls that need a new token at the same time share one request for it. */
export class AccessTokens {
  private current?: { readonly token: string; readonly renewAt: number };
  private pending?: Promise<string>;

  /** `obtain` is given the token that it replaces. */
  constructor(private readonly obtain: (old: string | undefined) => Promise<Tokens>) {}

  /** Whether there has been a token yet. */
  get isStarted(): boolean {
    return this.current !== undefined;
  }

  async get(): Promise<string> {
    if (this.current && Date.now() < this.current.renewAt) return this.current.token;
    this.pending ??= this.obtain(this.current?.token)
      .then((tokens) => this.set(tokens))
      .finally(() => {
        this.pending = undefined;
      });
    return this.pending;
  }

  /** Stores a token that was obtained elsewhere, such as by `login`. */
  set({ access_token: token, expires_in: seconds }: Tokens): string {
    this.current = { token, renewAt: Date.now() + (seconds || Number.POSITIVE_INFINITY) * 1000 * RENEW_AT };
    return token;
  }

  /** Notes that a server has refused this token, so that `get` obtains another, unless it already has. */
  discard(token: string | undefined): void {
    if (this.current && this.current.token === token) this.current = { token, renewAt: 0 };
  }
}
