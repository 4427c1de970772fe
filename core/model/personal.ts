// The placeholders that are filled for each caller: `${user:NAME}` and `${caller:CLAIM}`. `$${user:NAME}` is plain text.
import { isPlainObject } from './json.js';

/** A secret that each caller enters, or one of the caller's claims. */
export interface Placeholder {
  readonly kind: 'user' | 'caller';
  /** Empty if the placeholder is malformed. */
  readonly name: string;
}

/** An escape, or the start of a placeholder with its name if that is well formed. */
const PERSONAL =
  /\$(\$)?\{(user|caller):(?:(?<=user:)([A-Za-z_][\w.-]{0,63})\}|(?<=caller:)((?:(?!:-)[^\s${}]){1,256})\})?/g;

/** The text with each placeholder replaced, and each escape undone. What `fill` gives is never read again. */
export function replacePlaceholders(text: string, fill: (one: Placeholder, at: number) => string): string {
  return text.replace(PERSONAL, (whole, escaped, kind, secret, claim, at) =>
    escaped ? whole.slice(1) : fill({ kind, name: secret ?? claim ?? '' }, at),
  );
}

/** The placeholders in the texts of a value. */
export function placeholdersIn(value: unknown): Placeholder[] {
  const found: Placeholder[] = [];
  mapPersonalTexts(value, (text) => replacePlaceholders(text, (one) => `${found.push(one)}`) && text);
  return found;
}

/** Makes whatever looks like a placeholder in this text plain text. */
export function escapePlaceholders(text: string): string {
  return text.replace(/\$\{(?:user|caller):/g, '$$$&');
}

/**
 * Changes each text in a value's lists and plain objects that has a placeholder or an escape. What has none stays the
 * same object.
 */
export function mapPersonalTexts<T>(
  value: T,
  change: (text: string, path: readonly string[]) => unknown,
  path: readonly string[] = [],
  holders: readonly unknown[] = [],
): T {
  if (typeof value === 'string')
    return /\$\{(?:user|caller):/.test(value) ? (change(value, path) as T) : value;
  // Options that are written in code may hold themselves.
  if (!(Array.isArray(value) || isPlainObject(value)) || holders.includes(value)) return value;
  const before = Object.entries(value);
  const after = before.map(
    ([key, item]) => [key, mapPersonalTexts(item, change, [...path, key], [...holders, value])] as const,
  );
  if (after.every(([, item], index) => Object.is(item, before[index]?.[1]))) return value;
  return (
    Array.isArray(value) ? after.map(([, item]) => item) : { ...value, ...Object.fromEntries(after) }
  ) as T;
}
