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
  readonly cutsFiles?: boolean;
}

interface Member {
  readonly key: string | number;
  readonly value: unknown;
  /** `Infinity` if all of it fits. */
  room: number;
}

/** The least room for one member. An object's keys matter more than the last items of a list. */
const LEAST = { object: 96, list: 512 };
/** The size of a smaller object or list is found again, which costs less than remembering it. */
const REMEMBERED = 512;
/** Text that JSON writes in one byte for each character. */
const PLAIN = /^[ !#-[\]-~]*$/;

export class Sizes {
  private readonly remembered = new Map<object, number>();

  constructor(private readonly bounds: Bounds) {}

  /** The members of an object or list that fit, in their order, each with its share of `room`; and how many it has. */
  share(holder: object, room: number): { members: Member[]; count: number } {
    const isList = Array.isArray(holder);
    // Each item takes at least two bytes.
    const all = membersOf(isList && holder.length > room ? holder.slice(0, room) : holder);
    if (room === Infinity) return { members: all, count: all.length };
    const sized = all.map((member) => ({ member, size: this.ofMember(member, 0) }));
    const bySize = (a: { size: number }, b: { size: number }) => a.size - b.size;
    let spare = room;
    const fitting = (isList ? sized : sized.sort(bySize)).filter(({ member, size }) => {
      spare -= Math.min(size, this.ofKey(member.key) + Math.min(LEAST[isList ? 'list' : 'object'], room / 2));
      return spare >= 0;
    });
    let left = room;
    for (const [index, { member, size }] of fitting.sort(bySize).entries()) {
      const share = Math.min(size, Math.floor(left / (fitting.length - index)));
      if (share < size) member.room = Math.max(share - this.ofKey(member.key), 0);
      left -= share;
    }
    const kept = new Set(fitting.map(({ member }) => member));
    return {
      members: all.filter((member) => kept.has(member)),
      count: (isList ? holder : all).length,
    };
  }

  /** How many characters of this text may be kept in `room`. */
  lengthWithin(text: string, room: number): number {
    const most = Math.min(this.bounds.text, room);
    if (room === Infinity) return most;
    let length = most;
    for (let bytes = bytesOf(text, length); bytes > room; bytes = bytesOf(text, length))
      length = Math.floor((Math.min(length, text.length) * room) / bytes);
    return length;
  }

  private ofMember({ key, value }: Member, depth: number): number {
    return this.ofKey(key) + this.of(value, depth);
  }

  private ofKey(key: string | number): number {
    return typeof key === 'string' ? bytesOf(key, this.bounds.key) + 4 : 1;
  }

  private of(value: unknown, depth: number): number {
    if (typeof value === 'string')
      // JSON in a text is copied member by member, so the limit for one text does not bound it.
      return bytesOf(value, /^\s*[[{]/.test(value) ? this.bounds.bytes : this.bounds.text) + 2;
    if (typeof value !== 'object' || value === null || value instanceof ExactNumber)
      return Math.min(String(value).length, this.bounds.key);
    if (depth >= this.bounds.depth) return this.bounds.bytes;
    let size = this.remembered.get(value);
    if (size !== undefined) return size;
    size = 2;
    // Past the bound, the size makes no difference.
    for (const key of Array.isArray(value) ? value.keys() : Object.keys(value)) {
      size += this.ofMember(memberAt(value, key), depth + 1);
      if (size > this.bounds.bytes) break;
    }
    if (size > REMEMBERED) this.remembered.set(value, size);
    return size;
  }
}

function membersOf(holder: object): Member[] {
  if (Array.isArray(holder)) return Array.from(holder.keys(), (index) => memberAt(holder, index));
  return Object.keys(holder)
    .map((key) => memberAt(holder, key))
    .filter(({ value }) => value !== undefined && typeof value !== 'function');
}

/** As JSON has it. A plugin's result may hold a `Date`. */
function memberAt(holder: object, key: string | number): Member {
  const given = Reflect.get(holder, key);
  const converts = typeof given?.toJSON === 'function' && !(given instanceof ExactNumber);
  return { key, value: converts ? given.toJSON() : given, room: Infinity };
}

/** The size of a text's first characters as JSON, without the quotes. */
function bytesOf(text: string, length: number): number {
  const head = text.slice(0, length);
  return PLAIN.test(head) ? head.length : Buffer.byteLength(JSON.stringify(head)) - 2;
}
