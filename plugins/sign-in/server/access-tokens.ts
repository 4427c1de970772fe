// Says whose access token a request has. It runs for every request, so it does not load the library.
import { isDeepStrictEqual } from 'node:util';
import { type Identity, inject, Service, ToolError } from 'flowforge-mcp';
import { LRUCache } from 'lru-cache';
import { People } from '../provider/people.js';
import { Grants } from './grants.js';
import { hasExpired, hasPrefix, Signers, type TokenFacts } from './signer.js';

/** How long another replica's revocation can go unnoticed. An open stream adds up to a second. */
const CACHE_MS = 3000;

interface Check extends TokenFacts {
  readonly at: number;
  readonly revocations: number;
  readonly identity: Promise<Identity | undefined>;
}

@Service()
export class IssuedTokens {
  private readonly checks = new LRUCache<string, Check>({ max: 10_000, ttl: 60_000, ttlAutopurge: true });

  constructor(
    @inject(Signers) private readonly signers: Signers,
    @inject(Grants) private readonly grants: Grants,
    @inject(People) private readonly people: People,
  ) {}

  /** `undefined` if it lacks the form of ours. It rejects with a `ToolError` if it has that form and is not valid. */
  async verify(token: string): Promise<Identity | undefined> {
    if (!hasPrefix('access', token)) return undefined;
    const facts = this.checks.get(token) ?? (await this.signers.get()).read('access', token);
    if (!facts) throw new ToolError('This host did not issue the token. Sign in again.');
    if (hasExpired(facts)) throw new ToolError('The token has expired.');
    const identity = await this.check(token, facts).identity;
    if (!identity) throw new ToolError('The sign-in of this token has ended. Sign in again.');
    return identity;
  }

  private check(token: string, facts: TokenFacts): Check {
    const [last, at, { revocations }] = [this.checks.get(token), Date.now(), this.grants];
    if (last && Math.abs(at - last.at) < CACHE_MS && last.revocations === revocations) return last;
    const check = { ...facts, at, revocations, identity: this.identify(facts, last?.identity) };
    this.checks.set(token, check);
    check.identity.catch(() => this.checks.delete(token));
    return check;
  }

  private async identify({ grantId, exp }: TokenFacts, last?: Check['identity']): Check['identity'] {
    const grant = await this.grants.find(grantId);
    const claims = grant && (await this.people.current(grant.person));
    if (!claims) {
      // This rejects if the whole store is gone, and not just the sign-in.
      await this.signers.get();
      return undefined;
    }
    const identity = { claims: { ...claims, aud: grant.resource, exp } };
    // The host makes a caller only once for each object.
    const before = await last?.catch(() => undefined);
    return isDeepStrictEqual(before, identity) ? before : identity;
  }
}
