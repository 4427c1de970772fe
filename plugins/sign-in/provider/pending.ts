// Keeps each sign-in that is under way in an encrypted cookie of its own. The host stores nothing until the provider
// has vouched for someone, so no flood of requests can fill the store or push another person's sign-in out.
import { deflateRawSync } from 'node:zlib';
import { inject, Service, Store } from 'flowforge-mcp';
import { Cookies } from '../cookies.js';
import { Keys } from '../derived-keys.js';
import { digest } from '../tokens.js';
import type { Checks } from './client.js';

const PENDING_MS = 600_000;
const PREFIX = 'pending.';
/** For all of a browser's pending sign-ins. A proxy may refuse a header of over 8 KiB. */
const MAX_COOKIE_BYTES = 5000;

/** What a sign-in is for. */
export interface Purpose {
  readonly kind: 'client' | 'session';
  /** Given back when it ends. It must pass `fitsInCookie`. */
  readonly value: string;
}

export interface Pending extends Checks {
  readonly purpose: Purpose;
  readonly scope: string;
}

/** Whether a purpose may have this value. A browser drops a cookie of over 4 KiB, and nginx such an answer. */
export function fitsInCookie(value: string): boolean {
  return deflateRawSync(JSON.stringify(value)).length <= 2300;
}

@Service()
export class PendingSignIns {
  constructor(
    @inject(Cookies) private readonly cookies: Cookies,
    @inject(Keys) private readonly keys: Keys,
    @inject(Store) private readonly store: Store,
  ) {}

  /** The `Set-Cookie` values that add this sign-in, and drop the browser's oldest if it has too many. */
  async add(request: Request, pending: Pending): Promise<string[]> {
    if (!fitsInCookie(pending.purpose.value)) throw new RangeError('The purpose of a sign-in is too long.');
    const { EncryptJWT } = await import('jose/jwt/encrypt');
    // Its secrets are new each time, so its compressed length tells nothing of them.
    const sealed = await new EncryptJWT({ pending })
      .setProtectedHeader({ alg: 'dir', enc: 'A256GCM', zip: 'DEF' })
      .setExpirationTime(new Date(Date.now() + PENDING_MS))
      .encrypt(await this.key());
    const headers = [this.cookies.set(nameOf(pending.state), sealed, PENDING_MS)];
    let bytes = sealed.length;
    for (const [name, value] of [...this.cookies.all(request)].reverse()) {
      if (!/^pending\.[\w-]{12}$/.test(name)) continue;
      bytes += value.length;
      if (bytes > MAX_COOKIE_BYTES) headers.push(this.cookies.clear(name));
    }
    return headers;
  }

  /** The sign-in with this state, if this browser began it, and it has neither expired nor been used. */
  async find(request: Request, state: string): Promise<Pending | undefined> {
    const sealed = this.cookies.get(request, nameOf(state));
    if (!sealed) return undefined;
    const { jwtDecrypt } = await import('jose/jwt/decrypt');
    const opened = await jwtDecrypt<{ pending: Pending }>(sealed, await this.key(), {
      keyManagementAlgorithms: ['dir'],
    }).catch(() => undefined);
    const pending = opened?.payload.pending;
    return pending?.state === state && !(await this.store.get(`state:${state}`)) ? pending : undefined;
  }

  /** True only the first time, across all processes. */
  async use({ state }: Pending): Promise<boolean> {
    return (
      (await this.store.update<number>(`state:${state}`, (uses = 0) => uses + 1, { ttlMs: PENDING_MS })) === 1
    );
  }

  /** The `Set-Cookie` value that deletes it. */
  clear({ state }: Pending): string {
    return this.cookies.clear(nameOf(state));
  }

  private key(): Promise<Buffer> {
    return this.keys.derive('pending sign-in 1');
  }
}

function nameOf(state: string): string {
  return PREFIX + digest(state).slice(0, 12);
}
