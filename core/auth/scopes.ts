/** For each broad scope, the narrower ones that it grants. */
export type ImpliedScopes = Readonly<Record<string, readonly string[]>>;

/** The scopes held and all that they imply, through any number of steps. */
export function expandScopes(held: readonly string[], implied: ImpliedScopes = {}): ReadonlySet<string> {
  const granted = new Set(held);
  // Iterating a set also visits what is added meanwhile, and each member once, so cycles end.
  for (const scope of granted) {
    if (!Object.hasOwn(implied, scope)) continue;
    for (const narrower of implied[scope] ?? []) granted.add(narrower);
  }
  return granted;
}
