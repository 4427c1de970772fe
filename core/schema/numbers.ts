// Detects numbers in arguments that a double cannot hold exactly, such as 64-bit ids, so that the call is refused.
import { digitsOf, hasSameDigits } from '../model/exact-json.js';
import { takes, type Variant } from './variant.js';

/** A double keeps any number of up to this many digits. */
const SURE_DIGITS = 15;
/** From this size on, JavaScript writes a number with an exponent, so it is taken for a quantity and not an id. */
const EXPONENT_FROM = 1e21;
/** A number with up to four decimals, as money has. One with more is taken for a measurement. */
const AMOUNT = /^-?(\d+)\.(\d{0,4}?)0*$/;

/**
 * Whether a number may have lost digits when its JSON was parsed. Past 2^53 any integer may have, but a
 * quantity such as 6.02e23 passes where the schema does not ask for an integer.
 */
export function mayBeRounded(value: number, variants: readonly Variant[]): boolean {
  const size = Math.abs(value);
  if (size <= Number.MAX_SAFE_INTEGER) return false;
  // `readArgumentNumber` gives Infinity or NaN for a number that lost digits.
  if (!Number.isFinite(size)) return true;
  const numeric = variants.filter((variant) => takes(variant, 'number'));
  if (numeric.length === 0) return false;
  if (numeric.every(({ types }) => types?.has('number') === false)) return true;
  const isQuantity = size >= EXPONENT_FROM && numeric.some(({ types }) => types);
  return !isQuantity && digitsOf(String(value)).length > SURE_DIGITS;
}

/**
 * Parses a number in a caller's arguments to the nearest double. If rounding would change its meaning, it gives a value
 * that every check refuses: Infinity for a long integer, and NaN for a long amount or one that would become 0.
 */
export function readArgumentNumber(text: string): number {
  const value = Number(text);
  if (hasSameDigits(text, value)) return value;
  if (/^-?\d+$/.test(text)) return Infinity;
  if (value === 0) return NaN;
  if (!Number.isFinite(value) || !changesAmount(text, Math.abs(value))) return value;
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? Infinity : NaN;
}

/**
 * Whether rounding changes the last decimal that was written. It never does for text that was printed from a double.
 */
function changesAmount(text: string, size: number): boolean {
  const [, whole, decimals = ''] = AMOUNT.exec(text) ?? [];
  if (whole === undefined) return false;
  const unit = 10 ** decimals.length;
  const held = Number(BigInt(Math.trunc(size)) - BigInt(whole)) + (size % 1);
  return Math.abs(held * unit - Number(decimals)) > 0.5;
}
