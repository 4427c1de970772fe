import { takes, type Variant } from './variant.js';

/** A double keeps any number of up to this many digits. */
const SURE_DIGITS = 15;
/** From here on JSON is written with an exponent, as a measurement and not as an id. */
const EXPONENT_FROM = 1e21;

/** Whether parsing kept the number: "9007199254740993" parses, but as another one. */
export function isExactNumber(text: string, value: number): boolean {
  return Number.isFinite(value) && digitsOf(text) === digitsOf(String(value));
}

/**
 * Whether a number may have lost digits when its JSON was parsed. Past 2^53 any integer may have, but a
 * quantity such as 6.02e23 passes where the schema does not ask for an integer.
 */
export function mayBeRounded(value: number, variants: readonly Variant[]): boolean {
  const size = Math.abs(value);
  if (size <= Number.MAX_SAFE_INTEGER) return false;
  // The transports put this in the place of an integer that they saw lose digits.
  if (size === Infinity) return true;
  const numeric = variants.filter((variant) => takes(variant, 'number'));
  if (numeric.length === 0) return false;
  if (numeric.every(({ types }) => types?.has('number') === false)) return true;
  const isQuantity = size >= EXPONENT_FROM && numeric.some(({ types }) => types);
  return !isQuantity && digitsOf(String(value)).length > SURE_DIGITS;
}

function digitsOf(number: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(number.split(/e/i)[0]?.replace('.', '') ?? '')?.[0] ?? '';
}
