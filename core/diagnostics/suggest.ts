// Suggests the valid name that a misspelled one was meant to be.
import { closest, distance } from 'fastest-levenshtein';

// Nothing longer is a typo of a name, and comparing it would cost time.
const LONGEST_NAME = 128;

/** The valid name nearest to a wrong one. */
export function nearest(wrong: string, valid: readonly string[]): string | undefined {
  const name = wrong.slice(0, LONGEST_NAME);
  // Two swapped letters count as two edits, so "onwer" would be as near to "order" as to "owner".
  const letters = (text: string) => [...text].sort().join();
  const isSwap = (one: string) =>
    one.length === name.length && distance(one, name) === 2 && letters(one) === letters(name);
  return valid.length > 0 ? closest(name, [...valid.filter(isSwap), ...valid]) : undefined;
}

/** A sentence to append if `wrong` looks like a typo of a valid name; otherwise nothing. */
export function didYouMean(wrong: string, valid: readonly string[]): string {
  const name = wrong.length > LONGEST_NAME ? undefined : nearest(wrong, valid);
  if (name === undefined) return '';
  const isClose = distance(wrong, name) <= Math.max(2, name.length / 3) || name.includes(wrong);
  return isClose ? ` Did you mean "${name}"?` : '';
}
