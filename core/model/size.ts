// The one estimate of how much memory JSON takes, before or after it is parsed. Every limit on that uses it.
import { endOfString } from './exact-json.js';

const VALUE_BYTES = 32;
// V8 takes 64 for an object or array, and a value is copied as it is checked and passed on.
const CONTAINER_BYTES = 160;
const LONG_TEXT = 256;
const LONG_NUMBER = 16;
/** Matches JSON text or a URI, which may be parsed later. Its brackets and commas count even if quoted or escaped. */
const PACKED = /^(?:\s*[[{]|[a-z][\w+.-]*:\S)/i;
const CONTAINER = /[[{]|(?:%|u00)[57]b/gi;
const SEPARATOR = /,|(?:%|u00)2c/gi;

/** About how many bytes of memory a parsed value takes. */
export function sizeOf(value: unknown): number {
  return typeof value === 'string' ? VALUE_BYTES + sizeOfText(value) : sizeWith(value, sizeOf);
}

function sizeWith(value: unknown, sizeOfMember: (member: unknown) => number): number {
  if (typeof value !== 'object' || value === null) return VALUE_BYTES;
  let size = CONTAINER_BYTES;
  if (Array.isArray(value)) for (const member of value) size += sizeOfMember(member);
  else for (const key in value) size += key.length + sizeOfMember(Reflect.get(value, key));
  return size;
}

/** About what `sizeOf` would give once this text is parsed, so that it can be refused before it fills the heap. */
export function sizeOfJson(json: string): number {
  let size = sizeOfText(json);
  let digits = 0;
  for (let at = 0; at < json.length; at++) {
    const character = json[at] as string;
    const isDigit = (character >= '0' && character <= '9') || character === '.';
    // A number that is long, or has an exponent, may become an `ExactNumber`.
    const mayBeObject = isDigit ? digits + 1 === LONG_NUMBER : digits > 0 && 'eE'.includes(character);
    digits = isDigit ? digits + 1 : 0;
    if (character === '"') at = endOfString(json, at) - 1;
    else if (character === ',') size += VALUE_BYTES;
    else if (character === '{' || character === '[' || mayBeObject) size += CONTAINER_BYTES;
  }
  return size;
}

/** As `sizeOf`, for what a caller sends. The check of its arguments may turn a text in it into lists and objects. */
export function sizeOfSent(value: unknown): number {
  if (typeof value !== 'string') return sizeWith(value, sizeOfSent);
  if (!PACKED.test(value)) return sizeOf(value);
  return (
    sizeOf(value) + CONTAINER_BYTES * countIn(value, CONTAINER) + VALUE_BYTES * countIn(value, SEPARATOR)
  );
}

/** How many values there are in one. It stops past `limit`. Where `countOf` gives a number, it looks no deeper. */
export function countValues(
  value: unknown,
  limit: number,
  countOf: (value: unknown) => number | undefined,
): number {
  const given = countOf(value);
  if (given !== undefined || typeof value !== 'object' || value === null) return given ?? 1;
  let count = 1;
  for (const member of Array.isArray(value) ? value : Object.values(value)) {
    if (count > limit) break;
    count += countValues(member, limit - count, countOf);
  }
  return count;
}

function countIn(text: string, pattern: RegExp): number {
  let count = 0;
  while (pattern.test(text)) count++;
  return count;
}

/** One character outside Latin-1 makes V8 keep two bytes for each. */
function sizeOfText(text: string): number {
  return text.length > LONG_TEXT && /[\u0100-\uffff]/.test(text) ? 2 * text.length : text.length;
}
