// Decides which undeclared keys in a call's arguments are refused.
import { distance } from 'fastest-levenshtein';
import type { JsonObject } from '../model/json.js';
import type { Variant } from './variant.js';

/** An object in the arguments, with what its schema says of it. */
export interface CheckedObject {
  readonly value: JsonObject;
  /** Every variant that takes an object. */
  readonly all: readonly Variant[];
  /** The variants that this object most likely is meant to match. */
  readonly meant: readonly Variant[];
  /** The top-level parameter that it is in. Undefined for the arguments themselves. */
  readonly param: PropertyKey | undefined;
  /** A cache of the declared keys that the object lacks. */
  absent?: readonly string[];
}

/** Says whether a key is refused as unknown. */
export type UnknownKeyRule = (key: string, object: CheckedObject) => boolean;

/** The rule for zod schemas: every undeclared key is refused, because zod would silently drop it. */
export const undeclared: UnknownKeyRule = (key, { meant }) =>
  // zod drops `__proto__` even from a record. It keeps it only in a value of no type, as under `z.any()`.
  meant.every((variant) => lacks(variant, key) || (key === '__proto__' && variant.types !== undefined));

/** The rule for JSON Schemas: a key is refused only if it looks like a typo of an absent one, as `limt` for `limit`. */
export const nearMiss: UnknownKeyRule = (key, object) => {
  if (object.all.some(({ mentioned, others }) => others !== undefined || mentioned.has(key))) return false;
  object.absent ??= declaredKeys(object.meant)
    .filter((name) => !Object.hasOwn(object.value, name))
    .map(normalized);
  const sent = normalized(key);
  return object.absent.some((name) => isTypo(sent, name));
};

/** Not a refusal: the object's schema lists its keys, says nothing of others, and has this one in no variant. */
export const isUnlisted: UnknownKeyRule = (key, { all, meant }) =>
  meant.every((variant) => lacks(variant, key)) && !all.some(({ mentioned }) => mentioned.has(key));

/** Whether a variant has a fixed list of keys, and this key is not in it. */
export function lacks({ properties, others }: Variant, key: string): boolean {
  return !properties?.has(key) && (others === false || (!others && properties !== undefined));
}

export function declaredKeys(variants: readonly Variant[]): string[] {
  return [...new Set(variants.flatMap(({ properties }) => [...(properties?.keys() ?? [])]))];
}

export function normalized(key: string): string {
  return key.toLowerCase().replace(/(?<=.)[-_ ]/g, '');
}

/** The same, a plural, two letters swapped, or one wrong letter (two in a long name). */
export function isTypo(key: string, name: string): boolean {
  if (Math.abs(key.length - name.length) > 2) return false;
  if (key === name || `${key}s` === name || key === `${name}s`) return true;
  const edits = distance(key, name);
  // `line2` is not a typo of `line1`.
  if (edits > 2 || name.length < 4 || key.replace(/\d/g, '') === name.replace(/\d/g, '')) return false;
  const letters = (text: string) => [...text].sort().join('');
  return edits === 1 || name.length >= 8 || letters(key) === letters(name);
}
