// Suggests the valid name that a misspelled one was meant to be.
import { closest, distance } from 'fastest-levenshtein';

// Nothing longer is a typo of a name, and comparing it would cost time.
const LONGEST_NAME = 128;

/** The valid name nearest to a wrong one. */
export function nearest(wrong: string, valid: readonly string[]): string | undefined {
  return valid.length > 0 ? closest(wrong.slice(0, LONGEST_NAME), valid) : undefined;
}

/** A sentence to append if `wrong` looks like a typo of a valid name; otherwise nothing. */
export function didYouMean(wrong: string, valid: readonly string[]): string {
  const name = wrong.length > LONGEST_NAME ? undefined : nearest(wrong, valid);
  if (name === undefined) return '';
  const isClose = distance(wrong, name) <= Math.max(2, name.length / 3) || name.includes(wrong);
  return isClose ? ` Did you mean "${name}"?` : '';
}
