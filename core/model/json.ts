// Small helpers to inspect JSON values and to quote them in messages.

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** False for an instance of a class, which a config in code may hold. */
export function isPlainObject(value: unknown): value is JsonObject {
  return isObject(value) && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** The value if it is an array, else an empty one. */
export function listOf(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : [];
}

/** JSON Schema's name for the type of a value. An integer is a `number`. */
export function typeOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

/** An own property of an object or array. `path.reduce(memberOf, value)` follows a path. */
export function memberOf(value: unknown, key: PropertyKey): unknown {
  const has = typeof value === 'object' && value !== null && Object.hasOwn(value, key);
  return has ? (value as JsonObject)[key as string] : undefined;
}

/** Whether objects and arrays nest more than `limit` deep. It looks no deeper than that. */
export function isDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return limit === 0 || Object.values(value).some((child) => isDeeperThan(child, limit - 1));
}

/** A value as JSON, cut short, for a message. */
export function preview(value: unknown, length = 80): string {
  return clip(JSON.stringify(value) ?? 'nothing', length);
}

/** Text cut short for a message, never in the middle of a character. */
export function clip(text: string, length = 200): string {
  return text.length > length ? `${text.slice(0, length).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** JSON that is the same for equal values, in whatever order their keys came. */
export function canonicalJson(value: unknown, indent?: number): string {
  const sorted = (_: string, node: unknown) =>
    isObject(node) ? Object.fromEntries(Object.entries(node).sort(([a], [b]) => (a < b ? -1 : 1))) : node;
  return JSON.stringify(value, sorted, indent);
}

/** The texts in a value, down to this depth, each with the key that it or its list is under. */
export function textsIn(value: unknown, name = '', depth = 5): [name: string, text: string][] {
  if (typeof value === 'string') return [[name, value]];
  if (depth === 0) return [];
  if (Array.isArray(value)) return value.flatMap((item) => textsIn(item, name, depth - 1));
  return isObject(value) ? Object.entries(value).flatMap(([key, item]) => textsIn(item, key, depth - 1)) : [];
}

/** Parses text that is a JSON object or array, as models often send one. Any other text is returned as it is. */
export function parsedOr(text: string, parse: (json: string) => unknown = JSON.parse): unknown {
  if (!/^\s*[[{]/.test(text)) return text;
  try {
    return parse(text);
  } catch {
    return text;
  }
}
