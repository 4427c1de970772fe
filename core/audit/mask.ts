// Copies a value for the audit trail or an `audit` hook: cut short, and with its secrets masked.
import type { Kept } from '../model/audit-line.js';
import type { SecretMask } from '../model/entry.js';
import { ExactNumber, parseJson, stringifyJson } from '../model/exact-json.js';
import { clip, isObject, type JsonObject, parsedOr, typeOf } from '../model/json.js';
import { type Place, placeOf } from '../schema/secret-arguments.js';
import { isSecretName, nameOfField, replaceSecretsIn } from '../secrets/recognize.js';
import { replaceWellKnown } from '../secrets/tokens.js';
import { type Bounds, Sizes } from './sizes.js';

export const MASK = '(hidden)';
const CUT = '…';
/** How far past a cut a text is searched, so that no secret is cut in two and then missed. */
const MARGIN = { pattern: 768, known: 16_384 };

export const LINE: Bounds = { bytes: 4096, text: 256, key: 80, depth: 8, isForReading: true };
export const PAYLOAD: Bounds = { bytes: 32_768, text: 32_768, key: 256, depth: 32, isForReading: false };

type Path = readonly (string | number)[];

/** Arguments for the audit trail: secrets masked by name and by `writeOnly`, and all cut to a few kilobytes. */
export function maskArguments(args: JsonObject, schema: JsonObject): unknown {
  return keep(args, LINE, placeOf(schema)).value;
}

/** `root` says what the value's schema makes secret, and `secrets` are masked wherever they stand. */
export function keep(original: unknown, bounds: Bounds, root: Place, secrets?: SecretMask): Kept {
  const altered: Kept['altered'][number][] = [];
  const sizes = new Sizes(bounds);
  const known = secrets?.isEmpty === false ? secrets : undefined;
  // The items of a list mostly have the same keys.
  const maskKey = memoized((key) => maskText(key, known, bounds.key));
  const namesSecret = memoized((name) => isSecretName(name));

  /** Notes a change of this value, in place of those within it, which begin at `from`. */
  function note<T>(value: unknown, path: Path, copy: T, from = altered.length): T {
    altered.length = from;
    altered.push({ path, type: value instanceof ExactNumber ? 'number' : typeOf(value) });
    return copy;
  }

  function visit(value: unknown, path: Path, place: Place, room: number): unknown {
    const inner = typeof value === 'string' ? parsedOr(value, parseJson) : value;
    if (path.length > 0 && place.isSecret(inner)) return note(value, path, MASK);
    if (typeof inner === 'string') {
      const text = maskText(inner, known, sizes.lengthWithin(inner, room));
      if (text === inner) return inner;
      const isOnlyCut = text.endsWith(CUT) && inner.startsWith(text.slice(0, -1));
      altered.push({ path, type: 'string', ...(isOnlyCut && { length: codePointsIn(inner) }) });
      return text;
    }
    if (typeof inner === 'number' || inner instanceof ExactNumber) {
      const digits = String(inner);
      if (known && known.mask(digits) !== digits) return note(value, path, MASK);
      // A number that could not be read exactly has become `Infinity` or `NaN`.
      return /^-?\d/.test(digits) && digits.length <= bounds.key ? inner : note(value, path, CUT);
    }
    if (typeof inner !== 'object' || inner === null) return inner ?? null;
    if (path.length >= bounds.depth) return note(value, path, CUT);
    const from = altered.length;
    const copy = copyMembers(inner, path, place, room);
    if (typeof value !== 'string' || bounds.isForReading) return copy;
    // JSON in a text stays a text, and the very same one if nothing in it had to change.
    const isSame = altered.length === from && sizes.lengthWithin(value, room) >= value.length;
    return isSame ? value : note(value, path, stringifyJson(copy), from);
  }

  function copyMembers(holder: object, path: Path, place: Place, room: number): unknown {
    const from = altered.length;
    const { members, count } = sizes.share(holder, room);
    let hasSameKeys = true;
    const entries = members.map(({ key, value, room: share }): [string, unknown] => {
      const name = typeof key === 'string' ? maskKey(key) : key;
      hasSameKeys &&= name === key;
      const at = [...path, name];
      if (typeof key === 'string' && namesSecret(String(nameOfField(holder, key))))
        return [String(name), note(value, at, MASK)];
      const isCut = bounds.cutsFiles && typeof value === 'string' && isFile(holder, key);
      return [String(name), isCut ? note(value, at, CUT) : visit(value, at, place.enter(key), share)];
    });
    if (members.length < count) {
      altered.push({ path, type: typeOf(holder), length: count });
      if (bounds.isForReading) entries.push([CUT, CUT]);
    }
    const copy = Array.isArray(holder) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
    // The list of changes is bounded too. Deeper values get less of it, so that they are the ones named as a whole.
    const listed = altered.slice(from).reduce((sum, one) => sum + one.path.join().length + 32, 0);
    return hasSameKeys && listed <= bounds.bytes / 2 / (path.length + 1)
      ? copy
      : note(holder, path, copy, from);
  }

  return { value: visit(original, [], root, bounds.bytes), altered };
}

/**
 * A text cut short, without `secrets`, well-known tokens, a password in a URL or the like. `hide` gives what replaces
 * one that is found by its place in the text.
 */
export function maskText(
  text: string,
  secrets?: SecretMask,
  length: number = LINE.text,
  hide: (secret: string, before: string) => string = () => MASK,
): string {
  const known = secrets ? secrets.mask(text.slice(0, length + MARGIN.known)) : text;
  const head = replaceWellKnown(known.slice(0, length + MARGIN.pattern), MASK);
  const masked = replaceSecretsIn(head, 'setting', (secret, at) => hide(secret, head.slice(0, at)));
  if (text.length <= length + MARGIN.pattern && known.length <= length + MARGIN.pattern)
    return clip(masked, length);
  // A copy, since a slice would keep all of a long text in memory.
  return structuredClone(clip(`${masked}${CUT}`, length));
}

function memoized<T>(read: (text: string) => T): (text: string) => T {
  const known = new Map<string, T>();
  return (text) => known.get(text) ?? (known.set(text, read(text)).get(text) as T);
}

function codePointsIn(text: string): number {
  let count = text.length;
  for (const _ of text.matchAll(/[\u{10000}-\u{10ffff}]/gu)) count--;
  return count;
}

/** The Base64 of an image, a sound or a blob in an MCP result. */
function isFile(holder: object, key: string | number): boolean {
  if (!isObject(holder)) return false;
  return key === 'data'
    ? holder.type === 'image' || holder.type === 'audio'
    : key === 'blob' && 'uri' in holder;
}
