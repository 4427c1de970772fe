// Safe readers for JSON of unknown shape, from a server or a client's file.
import { ExactNumber } from 'flowforge-mcp';

export type Json = Record<string, unknown>;

export function isJson(value: unknown): value is Json {
  return Object.prototype.toString.call(value) === '[object Object]' && !(value instanceof ExactNumber);
}

/** The value if it is an object, else an empty one: what an upstream sends may have any shape. */
export function fieldsOf(value: unknown): Json {
  return isJson(value) ? value : {};
}

/** The value if it is a list, else an empty one. */
export function itemsOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** The value if it is text. */
export function textIn(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}
