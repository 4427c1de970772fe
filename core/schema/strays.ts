import { distance } from 'fastest-levenshtein';
import type { JsonObject } from '../model/json.js';
import type { Variant } from './variant.js';

/** An object, with what its schema says of it. */
export interface Judged {
  readonly value: JsonObject;
  /** Every variant that takes an object. */
  readonly all: readonly Variant[];
  /** Those that this object is meant as. */
  readonly meant: readonly Variant[];
  /** The top-level parameter that it is in. Undefined for the arguments themselves. */
  readonly param: PropertyKey | undefined;
  /** The declared keys that it lacks, once a rule has needed them. */
  absent?: readonly string[];
}

/** Says whether a key is refused as unknown. */
export type StrayRule = (key: string, object: Judged) => boolean;

/** For zod, which would drop the key without a word. */
export const undeclared: StrayRule = (key, { meant }) =>
  // It drops `__proto__` even from a record. Only a value of no type, as under `z.any()`, is passed on as it came.
  meant.every((variant) => lacks(variant, key) || (key === '__proto__' && variant.types !== undefined));

/** For a plain `input`, which allows unknown keys: this one looks like a slip for a key that is absent. */
export const nearMiss: StrayRule = (key, object) => {
  if (object.all.some(({ mentioned, others }) => others !== undefined || mentioned.has(key))) return false;
  object.absent ??= declaredKeys(object.meant)
    .filter((name) => !Object.hasOwn(object.value, name))
    .map(bare);
  const sent = bare(key);
  return object.absent.some((name) => isSlip(sent, name));
};

/** Whether a variant lists its keys, and this is not one. */
export function lacks({ properties, others }: Variant, key: string): boolean {
  return !properties?.has(key) && (others === false || (!others && properties !== undefined));
}

export function declaredKeys(variants: readonly Variant[]): string[] {
  return [...new Set(variants.flatMap(({ properties }) => [...(properties?.keys() ?? [])]))];
}

function bare(key: string): string {
  return key.toLowerCase().replace(/(?<=.)[-_ ]/g, '');
}

/** The same, a plural, two letters swapped, or one wrong letter (two in a long name). */
function isSlip(key: string, name: string): boolean {
  if (Math.abs(key.length - name.length) > 2) return false;
  if (key === name || `${key}s` === name || key === `${name}s`) return true;
  const edits = distance(key, name);
  // `line2` is no slip for `line1`.
  if (edits > 2 || name.length < 4 || key.replace(/\d/g, '') === name.replace(/\d/g, '')) return false;
  const letters = (text: string) => [...text].sort().join('');
  return edits === 1 || name.length >= 8 || letters(key) === letters(name);
}
