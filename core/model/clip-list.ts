// Writes a list for a message, and says how much of it was left out.
import { clip } from './json.js';

/** The first items that fit in about `length` characters, as in "a, b and 12 more". There is always one. */
export function clipList(items: readonly string[], length: number, separator = ', '): string {
  const shown: string[] = [];
  let used = 0;
  for (const item of items) {
    used += item.length + separator.length;
    if (used > length && shown.length > 0) break;
    shown.push(clip(item, length));
  }
  const rest = items.length - shown.length;
  return shown.join(separator) + (rest > 0 ? ` and ${rest} more` : '');
}
