import { randomUUID } from 'node:crypto';

// JSON.parse rounds long numbers, and on Node 20 it does not show their source. So they pass through as marked
// strings. No API can know the mark.
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|(-?\d[\d.eE+-]*)/g;
const MAY_ROUND = /[\d.]{16}|\d[eE][+-]?\d{3}/;
/** Each takes at least 64 bytes once it is parsed. */
const COSTLY = new RegExp(`[{[]|${MAY_ROUND.source}`, 'g');
const MOST_COSTLY = 2_000_000;

/** Whether JSON may hold too many objects, arrays and long numbers to be parsed. */
export function isCrowded(text: string): boolean {
  if (text.length <= MOST_COSTLY) return false;
  let count = 0;
  for (const _ of text.matchAll(COSTLY)) if (++count > MOST_COSTLY) return true;
  return false;
}

/** Throws if the text is not JSON. */
export function parseExact(text: string): unknown {
  if (!MAY_ROUND.test(text)) return JSON.parse(text);
  // Quoting would make some malformed numbers pass.
  JSON.parse(text);
  return JSON.parse(quoteNumbers(text, (number) => MAY_ROUND.test(number), MARK));
}

/** Turns the chosen numbers of JSON text into strings. `replace` would hold every token in memory at once. */
export function quoteNumbers(json: string, isChosen: (number: string) => boolean, prefix = ''): string {
  const pieces: string[] = [];
  let from = 0;
  for (const { 1: number, index } of json.matchAll(STRING_OR_NUMBER)) {
    if (!number || !isChosen(number)) continue;
    pieces.push([json.slice(from, index), '"', prefix, number, '"'].join(''));
    from = index + number.length;
  }
  return pieces.join('') + json.slice(from);
}

/** Compact JSON, in which each long number is as `parseExact` read it. */
export function stringifyExact(value: unknown): string {
  return JSON.stringify(value).replace(MARKED, '$1');
}
