// What a form holds, and its JSON. Numbers stay text, so that none is rounded, and objects are maps, so any key is safe.

/** Text that goes into the JSON as it is: a number, or a part that is edited as JSON. It may not be valid yet. */
export class Raw {
  constructor(
    readonly kind: 'number' | 'json',
    readonly text: string,
  ) {}
}

export type Value = null | boolean | string | Raw | Items | Members;
/** An item is `undefined` while it is not filled in. */
export type Items = readonly (Value | undefined)[];
export type Members = ReadonlyMap<string, Value>;

/** What is wrong with the value at a dotted path. */
export class Problem extends Error {
  constructor(
    readonly path: string,
    message: string,
  ) {
    super(message);
  }
}

const MAX_DEPTH = 200;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

export function isMembers(value: unknown): value is Members {
  return value instanceof Map;
}

export function isItems(value: unknown): value is Items {
  return Array.isArray(value);
}

export function pathTo(parent: string, key: string | number): string {
  return parent ? `${parent}.${key}` : String(key);
}

/** Throws a `SyntaxError` that says what is wrong. */
export function parse(json: string): Value {
  // From here on the text is known to be valid, so commas and colons can be skipped.
  JSON.parse(json);
  const tokens = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s,:[\]{}]+/gs;
  const next = () => tokens.exec(json)?.[0] ?? '';
  const read = (token: string, depth: number): Value => {
    if (depth > MAX_DEPTH) throw new SyntaxError(`It nests more than ${MAX_DEPTH} deep.`);
    if (token === '[') {
      const items: Value[] = [];
      for (let item = next(); item !== ']'; item = next()) items.push(read(item, depth + 1));
      return items;
    }
    if (token !== '{') return NUMBER.test(token) ? new Raw('number', token) : JSON.parse(token);
    const members = new Map<string, Value>();
    for (let key = next(); key !== '}'; key = next()) members.set(JSON.parse(key), read(next(), depth + 1));
    return members;
  };
  return read(next(), 0);
}

/** As `parse`, with `undefined` for a text that cannot be read. */
export function parsedOrNothing(json: string | undefined): Value | undefined {
  try {
    return parse(json ?? '');
  } catch {
    return undefined;
  }
}

/** JSON on one line, or with `isIndented` on many. Throws a `Problem` for a part that is not valid yet. */
export function stringify(value: Value, isIndented = false, at = ''): string {
  const write = (part: Value | undefined, path: string, margin: string): string => {
    if (part === undefined) throw new Problem(path, 'Fill in this item, or remove it.');
    if (part instanceof Raw)
      return part.kind === 'number' ? numberIn(part, path) : write(jsonIn(part, path), path, margin);
    if (typeof part !== 'object' || part === null) return JSON.stringify(part);
    const inner = isIndented ? `${margin}  ` : '';
    const colon = isIndented ? ': ' : ':';
    const [open, close] = isItems(part) ? '[]' : '{}';
    const parts = isItems(part)
      ? part.map((item, index) => write(item, pathTo(path, index), inner))
      : [...part].map(([key, one]) => JSON.stringify(key) + colon + write(one, pathTo(path, key), inner));
    if (!isIndented || parts.length === 0) return `${open}${parts.join(',')}${close}`;
    return `${open}\n${inner}${parts.join(`,\n${inner}`)}\n${margin}${close}`;
  };
  return write(value, at, '');
}

function numberIn({ text }: Raw, path: string): string {
  if (!NUMBER.test(text.trim())) throw new Problem(path, 'Enter a number, such as 42 or -0.5.');
  return text.trim();
}

/** The value that a part which is edited as JSON stands for. */
export function jsonIn({ text }: Raw, path: string): Value {
  try {
    return parse(text);
  } catch (error) {
    throw new Problem(path, `This is not valid JSON. ${(error as Error).message}`);
  }
}

/** How many values it is made of, itself included. */
export function sizeOf(value: Value | undefined): number {
  const parts = isMembers(value) ? [...value.values()] : isItems(value) ? value : [];
  return parts.reduce<number>((sum, part) => sum + sizeOf(part), 1);
}

/** A copy with this member, or without it for `undefined`. */
export function withMember(members: Members, key: string, value: Value | undefined): Members {
  const copy = new Map(members);
  if (value === undefined) copy.delete(key);
  else copy.set(key, value);
  return copy;
}
