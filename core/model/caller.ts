// Who made a request, and what its scopes allow.

import type { TokenInfo } from './context.js';
import { isObject } from './json.js';
import { isMet } from './scopes.js';

/** Who made a request, whichever way they proved it. */
export interface Caller {
  /** The same for one subject across tokens. Sessions, answers and rate limits are bound to it. */
  readonly id: string;
  /** The scopes granted, implied ones included; or all of them. */
  readonly scopes: ReadonlySet<string> | 'all';
  readonly tokenInfo: TokenInfo;
  /** The claims that gave a token its scopes, if `auth` names them. */
  readonly scopeClaims?: readonly string[];
}

/**
 * Tells apart whoever can be told apart: by credentials, else by session, else by address and the client's name. The
 * last proves nothing, so it may keep things from a client but must never grant it any state.
 */
export function clientIdOf(
  { caller, address }: { readonly caller?: Caller; readonly address?: string },
  sessionId: string | undefined,
  clientName = '',
): string {
  if (caller) return `caller ${caller.id}`;
  return sessionId === undefined ? `client ${address} ${clientName.slice(0, 100)}` : `session ${sessionId}`;
}

/** Without authentication there is no caller, and scopes do not apply. */
export function hasScopes(caller: Caller | undefined, needed: readonly string[]): boolean {
  const granted = caller?.scopes ?? 'all';
  return granted === 'all' || needed.every((need) => isMet(need, granted));
}

/** A claim by its name or dotted path. A name may itself hold dots, as `https://example.com/roles` does. */
export function claimAt(claims: unknown, path: string): unknown {
  if (!isObject(claims)) return undefined;
  if (Object.hasOwn(claims, path)) return claims[path];
  return Object.keys(claims)
    .filter((name) => path.startsWith(`${name}.`))
    .map((name) => claimAt(claims[name], path.slice(name.length + 1)))
    .find((value) => value !== undefined);
}
