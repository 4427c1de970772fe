// Lenient readers for the values of a document, which often have the wrong type, such as `required: "true"`.
import { OperationError } from './errors.js';

export type JsonObject = Record<string, unknown>;

/**
 * A number or boolean whose spelling would be lost in parsing, such as `01`, `1.10` or a 64-bit id. Whether the
 * text or the value is meant depends on where it stands.
 */
export class Literal {
  constructor(
    readonly text: string,
    readonly value: number | boolean,
  ) {}

  // js-yaml calls `toString` on a key only if it has a `toStringTag`, so these two keep a key's spelling.
  get [Symbol.toStringTag](): string {
    return 'Literal';
  }

  toString(): string {
    return this.text;
  }
}

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof Literal);
}

const EMPTY: JsonObject = Object.freeze({});

export function asObject(value: unknown): JsonObject {
  return isObject(value) ? value : EMPTY;
}

/** A lone value, as in `tags: pets`, is a list of one. */
export function asList(value: unknown): unknown[] {
  return Array.isArray(value) ? value : isBlank(value) ? [] : [value];
}

/** A string, number or boolean as the document spells it. */
export function spellingOf(value: unknown): string | undefined {
  if (typeof value === 'string') return value;
  const isScalar = typeof value === 'number' || typeof value === 'boolean' || value instanceof Literal;
  return isScalar ? String(value) : undefined;
}

export function asText(value: unknown): string | undefined {
  return spellingOf(value)?.trim() || undefined;
}

export function asTexts(value: unknown): string[] {
  return asList(value).flatMap((item) => spellingOf(item) ?? []);
}

/** Also accepts `"true"`, and YAML 1.1's `yes`, `no`, `on` and `off`. */
export function asBoolean(value: unknown): boolean | undefined {
  if (typeof value === 'boolean') return value;
  const text = asText(value) ?? '';
  return /^(true|yes|on|1)$/i.test(text) ? true : /^(false|no|off|0)$/i.test(text) ? false : undefined;
}

/** Also accepts `"10"`. Returns the nearest double. */
export function asNumber(value: unknown): number | undefined {
  const plain = value instanceof Literal ? value.value : value;
  if (typeof plain === 'number') return plain;
  const text = asText(plain) ?? '';
  return /^[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i.test(text) ? Number(text) : undefined;
}

// These three read fields that affect the request. On a bad value they withhold the operation rather than guess.

export function booleanAt(holder: JsonObject, key: string): boolean | undefined {
  const value = holder[key];
  return isBlank(value) ? undefined : (asBoolean(value) ?? throwInvalidField(key, value, 'true or false'));
}

export function numberAt(holder: JsonObject, key: string): number | undefined {
  const value = holder[key];
  return isBlank(value) ? undefined : (asNumber(value) ?? throwInvalidField(key, value, 'a number'));
}

export function objectAt(holder: JsonObject, key: string): JsonObject {
  const value = holder[key];
  return isObject(value) ? value : isBlank(value) ? EMPTY : throwInvalidField(key, value, 'an object');
}

export function throwInvalidField(key: string, value: unknown, expected: string): never {
  const shown = spellingOf(value)?.slice(0, 80);
  const found = shown === undefined ? (Array.isArray(value) ? 'a list' : 'an object') : JSON.stringify(shown);
  throw new OperationError(`Its \`${key}\` is ${found}, but must be ${expected}. Mend the document.`);
}

/** Whether a field is unset: null, `''`, `[]` or `{}`. PHP generators write `{}` as `[]`, and Lua's do the reverse. */
export function isBlank(value: unknown): boolean {
  if (value === undefined || value === null || value === '') return true;
  return Array.isArray(value) ? value.length === 0 : isObject(value) && Object.keys(value).length === 0;
}

/** Reads an own property, so that a key from a document, such as `constructor`, never reaches the prototype. */
export function own(object: object, key: string): unknown {
  return Object.hasOwn(object, key) ? Reflect.get(object, key) : undefined;
}
