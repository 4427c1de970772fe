// The names by which an operator refers to a caller, and whether two callers are the same person.
import type { CallerInfo } from './context.js';

/** The names of a caller and of its owners. It is JSON, so it can be stored. Without authentication it is empty. */
export type Person = readonly string[];

/**
 * An email address is the same in any letter case. A key's name or an opaque `sub` is not.
 * The issuer in `ISSUER#SUB` is the same with or without a final slash.
 */
export function normalizeCaller(given: string): string {
  const name = given.replace(/^(https?:[^#]*)\/#/, '$1#');
  return name.includes('@') ? name.toLowerCase() : name;
}

/** Its id, its `sub` or key's name, its email and its owners. Never its username: a person may change theirs, and another take it. */
export function personOf({ callerId, tokenInfo }: CallerInfo): Person {
  const names = [callerId, tokenInfo?.sub, tokenInfo?.email, ...(tokenInfo?.owners ?? [])];
  return [...new Set(names.flatMap((name) => (name ? normalizeCaller(name) : [])))];
}

/** True if they are one caller, one owns the other, or they have an owner in common. */
export function isSamePerson(one: Person, other: Person): boolean {
  const names = new Set(one);
  return other.some((name) => names.has(name));
}

export interface OwnedKey {
  /** What an `owner` may call it. */
  readonly names: readonly string[];
  readonly owner?: string | null | undefined;
}

/** Gives a function from a key's owners to those and, where they are among these keys, their owners in turn. */
export function ownerChains(keys: readonly OwnedKey[]): (owners: readonly string[]) => string[] {
  const byName = new Map<string, string[]>();
  for (const { names, owner } of keys) {
    const linked = [...names, ...(owner ? [owner] : [])].map(normalizeCaller);
    for (const name of names.map(normalizeCaller)) {
      const known = byName.get(name) ?? [];
      known.push(...linked);
      byName.set(name, known);
    }
  }
  return (owners) => {
    const chain = new Set(owners.map(normalizeCaller));
    // Iterating a set also visits what is added meanwhile, and each member once, so cycles end.
    for (const name of chain) for (const next of byName.get(name) ?? []) chain.add(next);
    return [...chain];
  };
}
