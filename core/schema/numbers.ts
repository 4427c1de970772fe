import { takes, type Variant } from './variant.js';

/** A double keeps any number of up to this many digits. */
const SURE_DIGITS = 15;
/** From here on JSON is written with an exponent, as a measurement and not as an id. */
const EXPONENT_FROM = 1e21;
const MAY_HAVE_LONG_INTEGER = /[:,[]\s*-?\d{16}/;
// Escapes and quotes are matched too, to know whether the digits stand in a string.
const TOKEN = /\\.|"|(?<![\d.eE+-])-?\d{16,}(?![\d.eE])/g;
const INFINITY = '1e999';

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
  // It stands in the place of an integer that was seen to lose digits.
  if (size === Infinity) return true;
  const numeric = variants.filter((variant) => takes(variant, 'number'));
  if (numeric.length === 0) return false;
  if (numeric.every(({ types }) => types?.has('number') === false)) return true;
  const isQuantity = size >= EXPONENT_FROM && numeric.some(({ types }) => types);
  return !isQuantity && digitsOf(String(value)).length > SURE_DIGITS;
}

/** JSON text with a number too large for any check in the place of each member that parsing would round. */
export function withInfinities(text: string): string {
  if (!MAY_HAVE_LONG_INTEGER.test(text)) return text;
  let isInString = false;
  return text.replace(TOKEN, (token) => {
    if (token === '"') isInString = !isInString;
    else if (!isInString && !isExactNumber(token, Number(token))) return INFINITY;
    return token;
  });
}

function digitsOf(number: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(number.split(/e/i)[0]?.replace('.', '') ?? '')?.[0] ?? '';
}
