// Scopes that something needs. They are kept as a list of texts, all of which must be met. `{ anyOf: [a, b] }` is
// the one text "(a or b)": a scope that is needed has no spaces, so no scope can be mistaken for it.

/** Met by any one of these scopes. */
export interface AnyOf {
  readonly anyOf: readonly string[];
}

/** Needed scopes as they are written: `[a, b]` is both, and `{ anyOf: [a, b] }` is either, alone or in the list. */
export type Scopes = AnyOf | readonly (string | AnyOf)[];

/** The form that is kept and checked. */
export function neededScopes(written: Scopes): string[] {
  return [...new Set([written].flat().map((one) => (typeof one === 'string' ? one : eitherOf(one.anyOf))))];
}

/** The reverse of `neededScopes`. */
export function writtenScopes(needed: readonly string[]): (string | AnyOf)[] {
  return needed.map((need) => (need.includes(' ') ? { anyOf: scopesMeeting(need) } : need));
}

/** The scopes of which any one meets an item of that form. */
export function scopesMeeting(need: string): string[] {
  return need.includes(' ') ? need.slice(1, -1).split(' or ') : [need];
}

/** A granted group may have spaces in its name, so the text of an `anyOf` is never looked up whole. */
export function isMet(need: string, granted: ReadonlySet<string>): boolean {
  return need.includes(' ') ? scopesMeeting(need).some((scope) => granted.has(scope)) : granted.has(need);
}

function eitherOf(scopes: readonly string[]): string {
  const distinct = [...new Set(scopes)];
  return distinct.length === 1 ? (distinct[0] as string) : `(${distinct.join(' or ')})`;
}

/** For each broad scope, the narrower ones that it grants. */
export type ImpliedScopes = Readonly<Record<string, readonly string[]>>;

/** The scopes held and all that they imply, through any number of steps. */
export function expandScopes(held: readonly string[], implied: ImpliedScopes = {}): ReadonlySet<string> {
  const granted = new Set(held);
  // Iterating a set also visits what is added meanwhile, and each member once, so cycles end.
  for (const scope of granted)
    if (Object.hasOwn(implied, scope)) for (const narrower of implied[scope] ?? []) granted.add(narrower);
  return granted;
}

/** The scopes in texts that separate them by spaces or commas. */
export function splitScopes(texts: string | readonly string[]): string[] {
  return [texts].flat().flatMap((text) => text.match(/[^\s,]+/g) ?? []);
}
