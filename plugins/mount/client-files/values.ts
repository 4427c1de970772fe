// Lenient readers for the booleans and lists in clients' files.
import type { Json } from '../json.js';

/** Also accepts `"true"` and `"false"`, as an expanded variable is text. `undefined` for anything else. */
export function flagOf(value: unknown): boolean | undefined {
  const word = typeof value === 'string' ? value.trim().toLowerCase() : value;
  return word === true || word === 'true' ? true : word === false || word === 'false' ? false : undefined;
}

/** Whether a value is anything but false, null or empty. */
export function isSet(value: unknown): boolean {
  if (!value || flagOf(value) === false) return false;
  return typeof value !== 'object' || value instanceof Error || Object.keys(value).length > 0;
}

/** The items of all these lists. A lone value is a list of one. */
export function allOf(...lists: unknown[]): unknown[] {
  return [...new Set(lists.flatMap((list) => list ?? []))];
}

export function defined(fields: Json): Json {
  return Object.fromEntries(
    Object.entries(fields).filter(([, value]) => value !== undefined && value !== null),
  );
}
