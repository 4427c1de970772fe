// Estimates how much work a value is to validate.
import { countValues } from '../model/size.js';

/** Up to this many values, it is cheap to collect every error. */
export const FEW_VALUES = 500;

/** About how many values there are, counting those in JSON text that repair may parse. It stops past `limit`. */
export function valuesToCheck(value: unknown, limit = Infinity): number {
  return countValues(value, limit, inText);
}

function inText(value: unknown): number | undefined {
  return typeof value === 'string' && /^\s*[[{]/.test(value) ? Math.ceil(value.length / 2) : undefined;
}
