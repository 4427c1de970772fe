// Shortens a JSON value and keeps its shape: a list loses its last items, and a text its end.
import { clip, ExactNumber, stringifyJson } from 'flowforge-mcp';

const MAX_DEPTH = 100;
/** The lengths to which texts and inner lists are cut, tried in turn until the value shows enough of itself. */
const STEPS = [
  { chars: 1000, items: 20 },
  { chars: 200, items: 5 },
  { chars: 40, items: 1 },
];
const MAX_CUTS_NAMED = 3;

export interface Shrunk {
  readonly value: unknown;
  /** What it shows where it is cut, outermost first: `12 of 3000 items of data.rows`. */
  readonly cuts: string;
}

interface Cut {
  readonly path: string;
  readonly unit: 'items' | 'characters' | 'fields';
  readonly total: number;
  readonly shown: number;
}

interface Copy {
  readonly value: unknown;
  readonly cuts: readonly Cut[];
  readonly lostFields: number;
}

interface Limits {
  /** Of a text, and of an inner list. */
  readonly chars: number;
  readonly items: number;
  /** Whether a list's first item too is left out if it does not fit whole. */
  readonly isWholeItems?: boolean;
}

/** As much of the value as fits `maxChars` of JSON. */
export function shrink(value: unknown, maxChars: number): Shrunk {
  // Loose limits show whole items. Tighter ones keep one large member from crowding out those after it.
  const copies = [{ chars: maxChars, items: maxChars }, ...STEPS].map((limits) =>
    copyOf(value, maxChars, limits),
  );
  return described(copies.reduce((best, next) => (next.lostFields < best.lostFields ? next : best)));
}

/** The same, but each item of a list is whole or left out. `undefined` if not even the first fits. */
export function shrinkLists(value: unknown, maxChars: number): Shrunk | undefined {
  const copy = copyOf(value, maxChars, { chars: maxChars, items: maxChars, isWholeItems: true });
  return copy.cuts.some(({ unit, shown }) => unit === 'items' && shown === 0) ? undefined : described(copy);
}

function copyOf(value: unknown, maxChars: number, limits: Limits): Copy {
  const copier = new Copier(maxChars, limits);
  return { value: copier.copy(value, '', 0) ?? null, cuts: copier.cuts, lostFields: copier.lostFields };
}

function described(copy: Copy): Shrunk {
  const byPath = new Map(copy.cuts.toReversed().map((cut) => [`${cut.unit} ${cut.path}`, cut]));
  const cuts = [...byPath.values()]
    .sort((a, b) => a.path.length - b.path.length)
    .map(({ path, unit, total, shown }) => `${shown} of ${total} ${unit}${path && ` of ${clip(path, 40)}`}`);
  const more = cuts.length > MAX_CUTS_NAMED ? ['and other parts'] : [];
  return { value: copy.value, cuts: [...cuts.slice(0, MAX_CUTS_NAMED), ...more].join(', ') };
}

/** Copies a value until its characters are used up. It never looks at more than it copies. */
class Copier {
  readonly cuts: Cut[] = [];
  /** Whether something was left out for lack of room, and not for one of the limits. */
  private isFull = false;

  constructor(
    private left: number,
    private readonly limits: Limits,
  ) {}

  get lostFields(): number {
    return this.cuts.reduce(
      (sum, { unit, total, shown }) => sum + (unit === 'fields' ? total - shown : 0),
      0,
    );
  }

  /** `undefined` if there is no room for any of it. */
  copy(value: unknown, path: string, depth: number): unknown {
    if (typeof value === 'string') return this.copyText(value, path);
    if (typeof value !== 'object' || value === null || value instanceof ExactNumber)
      return this.take(stringifyJson(value).length) ? value : undefined;
    if (depth > MAX_DEPTH || !this.take(2)) return undefined;
    return Array.isArray(value) ? this.copyList(value, path, depth) : this.copyObject(value, path, depth);
  }

  private copyText(text: string, path: string): string | undefined {
    for (let shown = Math.min(this.limits.chars, this.left - 3); shown > 0; shown = Math.floor(shown * 0.8)) {
      const start = clip(text, shown);
      if (!this.take(JSON.stringify(start).length)) continue;
      if (text.length <= shown) return text;
      this.isFull ||= shown < this.limits.chars;
      this.cuts.push({ path, unit: 'characters', total: text.length, shown: start.length - 1 });
      return start;
    }
    this.isFull = true;
    return undefined;
  }

  private copyList(list: readonly unknown[], path: string, depth: number): unknown[] {
    const items: unknown[] = [];
    for (const item of list) {
      if (depth > 0 && items.length === this.limits.items) break;
      const [left, cuts] = [this.left, this.cuts.length];
      const copy = this.take(1) ? this.copy(item, path, depth + 1) : undefined;
      // Only the first item is shown in part. It is there to show the shape.
      const isPart = this.limits.isWholeItems ? this.cuts.length > cuts : this.isFull && items.length > 0;
      if (copy === undefined || isPart) {
        [this.left, this.cuts.length, this.isFull] = [left, cuts, items.length === 0];
        break;
      }
      items.push(copy);
    }
    if (items.length < list.length)
      this.cuts.push({ path, unit: 'items', total: list.length, shown: items.length });
    return items;
  }

  private copyObject(object: object, path: string, depth: number): object {
    const keys = Object.keys(object);
    const fields: [string, unknown][] = [];
    for (const key of keys) {
      const inner = path ? `${path}.${key}` : key;
      const fits = this.take(JSON.stringify(key).length + 2);
      const copy = fits ? this.copy(Reflect.get(object, key), inner, depth + 1) : undefined;
      if (copy === undefined) break;
      fields.push([key, copy]);
    }
    if (fields.length < keys.length)
      this.cuts.push({ path, unit: 'fields', total: keys.length, shown: fields.length });
    return Object.fromEntries(fields);
  }

  private take(chars: number): boolean {
    const fits = chars <= this.left;
    if (fits) this.left -= chars;
    else this.isFull = true;
    return fits;
  }
}
