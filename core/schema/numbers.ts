import { digitsOf, hasSameDigits } from '../model/exact-json.js';
import { takes, type Variant } from './variant.js';

/** A double keeps any number of up to this many digits. */
const SURE_DIGITS = 15;
/** From here on JSON is written with an exponent, as a measurement and not as an id. */
const EXPONENT_FROM = 1e21;

/**
 * Whether a number may have lost digits when its JSON was parsed. Past 2^53 any integer may have, but a
 * quantity such as 6.02e23 passes where the schema does not ask for an integer.
 */
export function mayBeRounded(value: number, variants: readonly Variant[]): boolean {
  const size = Math.abs(value);
  if (size <= Number.MAX_SAFE_INTEGER) return false;
  // It stands in the place of an integer that was seen to lose digits.
  if (size === Infinity) return true;
  const numeric = variants.filter((variant) => takes(variant, 'number'));
  if (numeric.length === 0) return false;
  if (numeric.every(({ types }) => types?.has('number') === false)) return true;
  const isQuantity = size >= EXPONENT_FROM && numeric.some(({ types }) => types);
  return !isQuantity && digitsOf(String(value)).length > SURE_DIGITS;
}

/** Reads a number in a caller's arguments. An integer that would lose digits becomes one that every check refuses. */
export function readArgumentNumber(text: string): number {
  return /^-?\d+$/.test(text) && !hasSameDigits(text, Number(text)) ? Infinity : Number(text);
}
