import { countValues } from '../model/size.js';

/** Up to this many values, listing all that is wrong with them is cheap whatever they hold. */
export const SMALL = 500;

/** About how many values a check meets, with those that repair may unpack from text. It stops past `limit`. */
export function valuesToCheck(value: unknown, limit = Infinity): number {
  return countValues(value, limit, inText);
}

function inText(value: unknown): number | undefined {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? Math.ceil(value.length / 2) : undefined;
}
