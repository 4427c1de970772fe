// The one JSON reader and writer for values that pass through the host. `JSON.parse` rounds long numbers, and on
// Node 20 it does not show their source text.
import { randomBytes } from 'node:crypto';

/** Tags a long number while `JSON.parse` or `JSON.stringify` runs. It is random, so no input can forge it. */
const MARK = randomBytes(9).toString('hex');
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');
const MAY_HOLD_LONG_NUMBER = /(?:^|[:,[])\s*-?(?:[\d.]{16}|[\d.]{1,15}[eE])/;
const NUMBER = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/;

/** How many exact numbers the running `stringifyJson` has met. Unset outside it. */
let written: number | undefined;

/** A JSON number that a double would change, such as a 64-bit id. `stringifyJson` writes it as it was read. */
export class ExactNumber {
  readonly #text: string;

  constructor(text: string) {
    if (!NUMBER.test(text)) throw new TypeError('An ExactNumber is made from the text of a JSON number.');
    this.#text = text;
  }

  /** The nearest double. */
  valueOf(): number {
    return Number(this.#text);
  }

  toString(): string {
    return this.#text;
  }

  /** Any other writer gets the digits as a string, so that none is lost. */
  toJSON(): string {
    if (written === undefined) return this.#text;
    written++;
    return MARK + this.#text;
  }
}

/**
 * Like `JSON.parse`, but the text of each number that a double would change goes to `read`, which by default gives an
 * `ExactNumber`. `picks` replaces the test for which numbers go to `read`.
 */
export function parseJson(
  text: string,
  read: (number: string) => unknown = (number) => new ExactNumber(number),
  picks?: (number: string) => boolean,
): unknown {
  if (!picks && !MAY_HOLD_LONG_NUMBER.test(text)) return JSON.parse(text);
  const isRead = picks ? (token: string) => NUMBER.test(token) && picks(token) : isChanged;
  // Each is wrapped in an object. A string would also be valid as a key, and so could make invalid JSON parse.
  const marked = replaceScalars(text, { number: (one) => (isRead(one) ? `{"${MARK}":"${one}"}` : one) });
  if (marked === text) return JSON.parse(text);
  return replaceObjects(JSON.parse(marked), (node) => (MARK in node ? read(Reflect.get(node, MARK)) : node));
}

/** As `JSON.stringify`, with each `ExactNumber` written as the number that it was. */
export function stringifyJson(value: unknown, indent?: number | string): string {
  const outer = written;
  written = 0;
  try {
    const json = JSON.stringify(value, undefined, indent);
    return written > 0 ? json.replace(MARKED, '$1') : json;
  } finally {
    written = outer;
  }
}

/** Replaces each `ExactNumber` in `value` with the nearest double, in place. */
export function roundNumbers<T>(value: T, read: (number: string) => number = Number): T {
  return replaceObjects(value, (node) => (node instanceof ExactNumber ? read(String(node)) : node)) as T;
}

/** Whether parsing kept the number: "9007199254740993" parses, but as another one. */
export function hasSameDigits(text: string, value: number): boolean {
  return Number.isFinite(value) && digitsOf(text) === digitsOf(String(value));
}

type Replace = (token: string) => string;

/** JSON text with its numbers, or its strings and keys (quotes included), replaced. */
export function replaceScalars(json: string, replace: { number?: Replace; string?: Replace }): string {
  const start = /"|-?\d[\d.eE+-]*/g;
  const pieces: string[] = [];
  let from = 0;
  for (let found = start.exec(json); found; found = start.exec(json)) {
    const isString = found[0] === '"';
    if (isString) start.lastIndex = endOfString(json, found.index);
    const token = json.slice(found.index, start.lastIndex);
    const replaced = (isString ? replace.string : replace.number)?.(token) ?? token;
    if (replaced === token) continue;
    pieces.push([json.slice(from, found.index), replaced].join(''));
    from = start.lastIndex;
  }
  return from === 0 ? json : pieces.join('') + json.slice(from);
}

/** The index after the string whose opening quote is at `start`. A regular expression would overflow on long ones. */
export function endOfString(json: string, start: number): number {
  for (let end = json.indexOf('"', start + 1); end >= 0; end = json.indexOf('"', end + 1)) {
    let slashes = 0;
    while (json[end - slashes - 1] === '\\') slashes++;
    if (slashes % 2 === 0) return end + 1;
  }
  return json.length;
}

/** JSON text without the members that begin past `length`, and closed again. It does not check the text. */
export function headOfJson(json: string, length: number): string {
  if (json.length <= length) return json;
  const closers: string[] = [];
  for (let at = 0; at < json.length; at++) {
    const char = json[at];
    if (char === '"') at = endOfString(json, at) - 1;
    else if (char === '[' || char === '{') closers.push(char === '[' ? ']' : '}');
    else if (char === ']' || char === '}') closers.pop();
    else if (char === ',' && at > length && closers.length > 0)
      return json.slice(0, at) + closers.reverse().join('');
  }
  return json;
}

function isChanged(token: string): boolean {
  if ((token.length < 16 && !/e/i.test(token)) || !NUMBER.test(token)) return false;
  const value = Number(token);
  return Math.abs(value) > Number.MAX_SAFE_INTEGER ? String(value) !== token : !hasSameDigits(token, value);
}

/** The significant digits of a number, without its point or exponent. */
export function digitsOf(number: string): string {
  return /[1-9](?:\d*[1-9])?/.exec(number.split(/e/i)[0]?.replace('.', '') ?? '')?.[0] ?? '';
}

/** In place, and without recursion, as JSON may nest deeper than the stack. */
function replaceObjects(root: unknown, replace: (node: object) => unknown): unknown {
  const top = [root];
  const holders: object[] = [top];
  for (let holder = holders.pop(); holder; holder = holders.pop()) {
    for (const key of Array.isArray(holder) ? holder.keys() : Object.keys(holder)) {
      const node: unknown = (holder as Record<PropertyKey, unknown>)[key];
      if (typeof node !== 'object' || node === null) continue;
      const replaced = replace(node);
      if (replaced === node) holders.push(node);
      else Reflect.set(holder, key, replaced);
    }
  }
  return top[0];
}
