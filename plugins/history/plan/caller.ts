// Rebuilds the caller of a recorded call, with the claims that were kept.
import { claimAt, type DryRequest, type Unknown } from 'flowforge-mcp';
import type { CallRecord } from '../calls/types.js';

export interface KeptCaller {
  readonly caller: DryRequest['caller'];
  /** Unset if all its claims are known. */
  readonly unknown: Unknown | undefined;
}

/** A path in `audit.claims`, unlike a name such as `https://example.com/roles`. */
const NESTED = /^[\w-]+(\.[\w-]+)+$/;

export function keptCaller({ row, details: { caller } }: CallRecord): KeptCaller {
  if (!caller) return { caller: row.address ? 'anonymous' : undefined, unknown: undefined };
  const { id, isKey, ownScopes: scopes, scopeClaims, hasAllClaims } = caller;
  // A token without `sub` is named by its id.
  const named = isKey ? {} : { sub: row.caller === id ? null : row.caller, iss: row.issuer ?? null };
  const kept: Record<string, unknown> = { ...named, ...caller.claims };
  const claims: Record<string, unknown> = Object.create(null);
  const unknown = open();
  for (const [name, value] of Object.entries(kept)) {
    const path = NESTED.test(name) ? name.split('.') : [name];
    if (path.length > 1 && Object.hasOwn(kept, path[0] as string)) continue;
    put([name], value, claims, unknown);
    if (path.length > 1 && value !== null && !hasAllClaims) put(path, value, claims, unknown);
  }
  const isAboveOrAt = (name: string, claim: string) => `${claim}.`.startsWith(`${name}.`);
  const knows = (claim: string) =>
    hasAllClaims ||
    claimAt(claims, claim) !== undefined ||
    Object.keys(kept).some((name) => isAboveOrAt(name, claim));
  return {
    caller: {
      id,
      name: row.caller,
      issuer: row.issuer,
      isKey,
      scopes,
      scopeClaims,
      claims: { ...claims },
      knows,
    },
    unknown: hasAllClaims ? undefined : unknown,
  };
}

interface Open extends Unknown {
  readonly members: Map<string, Open | undefined>;
}

function open(): Open {
  return { members: new Map(), isOpen: true };
}

/** `null` stands for a claim that the caller lacks. */
function put(
  [key = '', ...rest]: string[],
  value: unknown,
  holder: Record<string, unknown>,
  { members }: Open,
): void {
  if (rest.length === 0) {
    if (value !== null) holder[key] = value;
    members.set(key, undefined);
  } else if (!members.has(key) || members.get(key)) {
    const inner = members.get(key) ?? open();
    members.set(key, inner);
    holder[key] ??= Object.create(null);
    put(rest, value, holder[key] as Record<string, unknown>, inner);
  }
}
