// Copies a JSON value, cut short and with its secrets masked, and lists what differs from the original.

import type { Kept } from '../model/audit-line.js';
import { ExactNumber, headOfJson, parseJson, stringifyJson } from '../model/exact-json.js';
import { type JsonObject, parsedOr, typeOf } from '../model/json.js';
import { memoize } from '../model/memoize.js';
import { type Place, placeOf } from '../schema/secret-arguments.js';
import { isSecretName, nameOfField } from '../secrets/recognize.js';
import { CUT, LINE_TEXT, MASK, type Masks, maskText } from './mask.js';
import { type Bounds, type Fields, type Key, keysOf, lengthWithin, memberAt, share } from './sizes.js';

/** The bounds of a value in an audit line, and of a payload for a hook. */
export const LINE: Bounds = { bytes: 4096, text: LINE_TEXT, key: 80, depth: 8, isForReading: true };
export const PAYLOAD: Bounds = { bytes: 32_768, text: 32_768, key: 256, depth: 32, isForReading: false };
/** How much is parsed of JSON in a result's text. It is more than a copy has room for. */
const LONGEST_JSON = 65_536;

/** Arguments for the audit trail: secrets masked by name and by `writeOnly`, and all cut to a few kilobytes. */
export function maskArguments(args: JsonObject, schema: JsonObject): unknown {
  return keep(args, LINE, placeOf(schema)).value;
}

/** `root` says what the value's schema makes secret. */
export function keep(original: unknown, bounds: Bounds, root: Place = placeOf(), masks: Masks = {}): Kept {
  const altered: Kept['altered'][number][] = [];
  const path: Key[] = [];
  // The items of a list mostly have the same keys.
  const maskKey = memoize((key: string) => maskText(key, masks, bounds.key));
  const namesSecret = memoize((name: string) => isSecretName(name));
  const parse = (json: string) => parseJson(bounds.isResult ? headOfJson(json, LONGEST_JSON) : json);

  /** Notes a change of the value at `path`, in place of those within it, which begin at `from`. */
  function note<T>(value: unknown, copy: T, from = altered.length, length?: number): T {
    const type = value instanceof ExactNumber ? 'number' : typeOf(value);
    altered.splice(from, Infinity, { path: [...path], type, ...(length !== undefined && { length }) });
    return copy;
  }

  function visit(value: unknown, place: Place, room: number, field?: string): unknown {
    const inner = typeof value === 'string' ? parsedOr(value, parse) : value;
    if (path.length > 0 && place.isSecret(inner)) return note(value, MASK);
    if (typeof inner === 'string') {
      const text = maskText(inner, masks, lengthWithin(inner, room, bounds), field);
      if (text === inner) return inner;
      const isOnlyCut = text.endsWith(CUT) && inner.startsWith(text.slice(0, -1));
      return note(inner, text, undefined, isOnlyCut ? codePointsIn(inner) : undefined);
    }
    if (typeof inner === 'number' || inner instanceof ExactNumber) {
      const digits = String(inner);
      // A number that could not be read exactly has become `Infinity` or `NaN`.
      if (!/^-?\d/.test(digits) || digits.length > bounds.key) return note(value, CUT);
      return maskText(digits, masks, bounds.key, field) === digits ? inner : note(value, MASK);
    }
    if (typeof inner !== 'object' || inner === null) return inner ?? null;
    if (path.length >= bounds.depth) return note(value, CUT);
    const from = altered.length;
    const copy = copyMembers(inner, place, room, field);
    if (typeof value !== 'string' || bounds.isForReading) return copy;
    // JSON in a text stays a text, and the very same one if nothing in it had to change.
    const isSame = altered.length === from && lengthWithin(value, room, bounds) >= value.length;
    return isSame ? value : note(value, stringifyJson(copy), from);
  }

  function copyMembers(holder: object, place: Place, room: number, field?: string): unknown {
    const [from, isList, keys] = [altered.length, Array.isArray(holder), keysOf(holder, room)];
    const shares = room === Infinity ? undefined : share(holder, keys, room, bounds);
    const kept = shares ? keys.filter((key) => shares.has(key)) : keys;
    const copy = (isList ? [] : {}) as Fields;
    let hasSameKeys = true;
    for (const key of kept) {
      const value = memberAt(holder, key);
      const name = typeof key === 'string' ? maskKey(key) : key;
      const label = typeof key === 'string' ? String(nameOfField(holder, key)).slice(-200) : field;
      hasSameKeys &&= name === key;
      // Assigning this key would set the copy's prototype.
      if (name === '__proto__') Object.defineProperty(copy, name, { writable: true, enumerable: true });
      path.push(name);
      if (label !== undefined && namesSecret(label)) copy[name] = note(value, MASK);
      else if (bounds.isResult && isFile(holder, key)) copy[name] = note(value, CUT);
      else copy[name] = visit(value, place.enter(key), shares?.get(key) ?? Infinity, label);
      path.pop();
    }
    const { length } = Array.isArray(holder) ? holder : keys;
    if (kept.length < length) {
      note(holder, copy, undefined, length);
      if (bounds.isForReading) copy[isList ? kept.length : CUT] = CUT;
    }
    if (hasSameKeys && altered.length === from) return copy;
    // The list of changes is bounded too. Deeper values get less of it, so that they are the ones named as a whole.
    const listed = altered.slice(from).reduce((sum, one) => sum + one.path.join().length + 32, 0);
    return hasSameKeys && listed <= bounds.bytes / 2 / (path.length + 1) ? copy : note(holder, copy, from);
  }

  return { value: visit(original, root, bounds.bytes), altered };
}

function codePointsIn(text: string): number {
  let count = text.length;
  for (const _ of text.matchAll(/[\ud800-\udbff][\udc00-\udfff]/g)) count--;
  return count;
}

/** The Base64 of an image, a sound or a blob in an MCP result. */
function isFile(holder: object, key: Key): boolean {
  const { type, uri } = holder as Fields;
  return key === 'data' ? type === 'image' || type === 'audio' : key === 'blob' && uri !== undefined;
}
