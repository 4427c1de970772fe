import type { TokenInfo } from './context.js';

/** Who made a request, whichever way they proved it. */
export interface Caller {
  /** The same for one subject across tokens. Sessions, answers and rate limits are bound to it. */
  readonly id: string;
  /** The scopes granted, implied ones included; or all of them. */
  readonly scopes: ReadonlySet<string> | 'all';
  readonly tokenInfo: TokenInfo;
}

/** Without authentication there is no caller, and scopes do not apply. */
export function hasScopes(caller: Caller | undefined, needed: readonly string[]): boolean {
  const granted = caller?.scopes ?? 'all';
  return granted === 'all' || needed.every((scope) => granted.has(scope));
}
