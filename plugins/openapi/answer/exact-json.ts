import { randomUUID } from 'node:crypto';

// JSON.parse rounds long numbers, and on Node 20 it does not show their source. So they pass through as marked
// strings. No API can know the mark.
const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');
export const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MAY_ROUND = /[\d.]{16}|\d[eE][+-]?\d{3}/;

/** Throws if the text is not JSON. */
export function parseExact(text: string): unknown {
  const value = JSON.parse(text);
  if (!MAY_ROUND.test(text)) return value;
  return JSON.parse(
    text.replace(STRING_OR_NUMBER, (token) =>
      token.startsWith('"') || !MAY_ROUND.test(token) ? token : `"${MARK}${token}"`,
    ),
  );
}

/** Compact JSON, in which each long number is as `parseExact` read it. */
export function stringifyExact(value: unknown): string {
  return JSON.stringify(value).replace(MARKED, '$1');
}
