import { types } from 'node:util';

/**
 * A copy of a value, frozen at every depth. A `Date`, `Map`, `Set` or byte array cannot be frozen, so it is only
 * copied. An instance of any other class, as a schema's transform may give, is shared.
 */
export function frozenCopy<T>(value: T): T {
  return copy(value) as T;
}

function copy(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return Object.freeze(value.map(copy));
  if (value instanceof Date) return new Date(value);
  if (value instanceof URL) return new URL(value);
  if (value instanceof Map) return new Map([...value].map(([key, item]) => [key, copy(item)]));
  if (value instanceof Set) return new Set([...value].map(copy));
  if (types.isUint8Array(value)) return Uint8Array.prototype.slice.call(value);
  if (![Object.prototype, null].includes(Object.getPrototypeOf(value))) return value;
  const fields: Record<string, unknown> = { ...value };
  for (const key of Object.keys(fields)) if (typeof fields[key] === 'object') fields[key] = copy(fields[key]);
  return Object.freeze(fields);
}

const copies = new WeakMap<object, object>();

/** As `frozenCopy`, for a value that never changes: each call gives the same copy. */
export function sharedFrozenCopy<T extends object>(value: T): T {
  const known =
    copies.get(value) ??
    (Array.isArray(value) ? Object.freeze(value.map(sharedFrozenCopy)) : frozenCopy(value));
  copies.set(value, known).set(known, known);
  return known as T;
}
