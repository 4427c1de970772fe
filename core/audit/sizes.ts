// Shares a number of bytes among the members of a value, so that a large one cannot push a small one out.
import { ExactNumber } from '../model/exact-json.js';

export interface Bounds {
  /** About how large the copy may be, as JSON. */
  readonly bytes: number;
  /** The most characters of one text, and of one key. */
  readonly text: number;
  readonly key: number;
  readonly depth: number;
  /** Whether JSON in a text is shown as an object or list, and one that lacks members ends in `…`. */
  readonly isForReading: boolean;
  /** Whether files are left out, and only the start of long JSON in a text is read. */
  readonly isResult?: boolean;
}

export type Key = string | number;
export type Fields = Record<Key, unknown>;

/** The least room for one member. An object's keys matter more than the last items of a list. */
const LEAST = { object: 96, list: 512 };
/** Text that JSON writes in one byte for each character. */
const PLAIN = /^[ !#-[\]-~]*$/;

/** Only as many items of a list are looked at as could fit, since each takes at least two bytes. */
export function keysOf(holder: object, room: number): Key[] {
  if (Array.isArray(holder)) return [...(holder.length > room ? holder.slice(0, room) : holder).keys()];
  return Object.keys(holder).filter((key) => {
    const type = typeof (holder as Fields)[key];
    return type !== 'undefined' && type !== 'function';
  });
}

/** As JSON has it. A plugin's result may hold a `Date`. */
export function memberAt(holder: object, key: Key): unknown {
  const given = (holder as Fields)[key];
  if (typeof given !== 'object' || given instanceof ExactNumber) return given;
  return given && 'toJSON' in given && typeof given.toJSON === 'function' ? given.toJSON() : given;
}

/** The members that fit in `room`, each with its share: `Infinity` if all of it fits. */
export function share(holder: object, keys: readonly Key[], room: number, bounds: Bounds): Map<Key, number> {
  const isList = Array.isArray(holder);
  const least = Math.min(LEAST[isList ? 'list' : 'object'], room / 2);
  const measure = (key: Key) => {
    const label = sizeOfKey(key, bounds);
    return { key, label, size: label + sizeOf(memberAt(holder, key), room, bounds) };
  };
  type Member = ReturnType<typeof measure>;
  const bySize = (a: Member, b: Member) => a.size - b.size;
  const fitting: Member[] = [];
  let spare = room;
  // A list keeps its first items, and an object its smallest members.
  for (const next of isList ? keys : keys.map(measure).sort(bySize)) {
    const member = typeof next === 'object' ? next : measure(next);
    spare -= Math.min(member.size, member.label + least);
    if (spare < 0) break;
    fitting.push(member);
  }
  const shares = new Map<Key, number>();
  let left = room;
  for (const { key, label, size } of fitting.sort(bySize)) {
    const own = Math.min(size, Math.floor(left / (fitting.length - shares.size)));
    shares.set(key, own < size ? Math.max(own - label, 0) : Infinity);
    left -= own;
  }
  return shares;
}

/** How many characters of this text may be kept in `room`. */
export function lengthWithin(text: string, room: number, bounds: Bounds): number {
  let length = Math.min(bounds.text, room);
  if (room === Infinity) return length;
  for (let bytes = bytesOf(text, length); bytes > room; bytes = bytesOf(text, length))
    length = Math.floor((Math.min(length, text.length) * room) / bytes);
  return length;
}

/** It stops counting past `most`. */
function sizeOf(value: unknown, most: number, bounds: Bounds, depth = 0): number {
  if (typeof value === 'string')
    // JSON in a text is copied member by member, so the limit for one text does not bound it.
    return (
      bytesOf(value, value.length > bounds.text && /^\s*[[{]/.test(value) ? bounds.bytes : bounds.text) + 2
    );
  if (typeof value !== 'object' || value === null || value instanceof ExactNumber)
    return Math.min(String(value).length, bounds.key);
  if (depth >= bounds.depth) return bounds.bytes;
  let size = 2;
  for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
    size += sizeOfKey(key, bounds) + sizeOf(memberAt(value, key), most - size, bounds, depth + 1);
    if (size > most) break;
  }
  return size;
}

function sizeOfKey(key: Key, bounds: Bounds): number {
  return typeof key === 'string' ? bytesOf(key, bounds.key) + 4 : 1;
}

/** The size of a text's first characters as JSON, without the quotes. */
function bytesOf(text: string, length: number): number {
  const head = text.length > length ? text.slice(0, length) : text;
  return PLAIN.test(head) ? head.length : Buffer.byteLength(JSON.stringify(head)) - 2;
}
