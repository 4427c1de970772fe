// Makes and checks the codes and tokens that clients get. Each names its grant and carries an HMAC, so none is stored.
import { createHmac } from 'node:crypto';
import { inject, Service } from 'flowforge-mcp';
import { Keys } from '../derived-keys.js';
import { isSameToken } from '../tokens.js';

const PREFIXES = { code: 'ffmcp_ac_', access: 'ffmcp_at_', refresh: 'ffmcp_rt_' } as const;
// It has no dots, so that nothing takes it for a JWT.
const FORM = /^\w{9}([\w-]{44})~(\d{1,15})~(\d{1,15})~[\w-]{43}$/;

export type TokenKind = keyof typeof PREFIXES;

export interface TokenFacts {
  readonly grantId: string;
  /** The grant's, when this was issued. */
  readonly generation: number;
  /** In epoch seconds. It is 0 for a code or a refresh token, which ends with its grant. */
  readonly exp: number;
}

export function hasExpired({ exp }: TokenFacts): boolean {
  return exp > 0 && exp * 1000 <= Date.now();
}

export function hasPrefix(kind: TokenKind, token: string): boolean {
  return token.startsWith(PREFIXES[kind]);
}

export class Signer {
  constructor(private readonly key: Buffer) {}

  /** False once the store has been replaced by another. */
  equals(other: Signer): boolean {
    return this.key.equals(other.key);
  }

  /** The same facts give the same token, on every replica. */
  issue(kind: TokenKind, { grantId, generation, exp }: TokenFacts): string {
    const text = `${PREFIXES[kind]}${grantId}~${generation}~${exp}`;
    return `${text}~${createHmac('sha256', this.key).update(text).digest('base64url')}`;
  }

  /** `undefined` unless this host issued it, as that kind. */
  read(kind: TokenKind, token: string): TokenFacts | undefined {
    const [, grantId, generation, exp] = FORM.exec(token) ?? [];
    if (!grantId) return undefined;
    const facts = { grantId, generation: Number(generation), exp: Number(exp) };
    return isSameToken(token, this.issue(kind, facts)) ? facts : undefined;
  }
}

@Service()
export class Signers {
  constructor(@inject(Keys) private readonly keys: Keys) {}

  /** Its key is in the store, which is read each time. */
  async get(): Promise<Signer> {
    return new Signer(await this.keys.derive('client tokens 1'));
  }
}
