// Keeps only some dotted paths of a JSON value, such as `user.login`.
import { clipList } from './clip-list.js';
import { ExactNumber } from './exact-json.js';
import { isObject, type JsonObject } from './json.js';

const LONGEST_FIELDS = 1000;
/** An object with more keys is a map, and what is in the rest of its values is not listed. */
const MAX_OPENED = 200;
const UNOPENED = new Set<string>();

/** A requested path, and the part of it that is still to be matched. */
interface PathCursor {
  readonly path: string;
  readonly rest: string;
}

/** Keeps the dotted paths of a value. A list is passed through to its items, so `labels[].name` is `labels.name`. */
export function selectPaths(
  value: unknown,
  paths: readonly string[],
): { kept: unknown; unmatched: string[] } {
  const unmatched = new Set(paths);
  const keep = (node: unknown, cursors: readonly PathCursor[]): unknown => {
    if (Array.isArray(node)) {
      if (node.length === 0) for (const { path } of cursors) unmatched.delete(path);
      return node.map((item) => keep(item, cursors));
    }
    if (!hasMembers(node)) return node;
    const members = Object.entries(node).flatMap(([key, member]) => {
      // Matching by prefix also finds a key with a dot in it, such as `@odata.count`.
      const deeper = cursors
        .filter(({ rest }) => rest.startsWith(`${key}.`))
        .map(({ path, rest }) => ({ path, rest: rest.slice(key.length + 1) }));
      const ending = cursors.filter(({ rest }) => rest === key);
      for (const { path } of ending.length > 0 || member === null ? [...ending, ...deeper] : [])
        unmatched.delete(path);
      if (ending.length > 0) return [[key, member]];
      const canHold = typeof member === 'object' && !(member instanceof ExactNumber);
      return deeper.length > 0 && canHold ? [[key, keep(member, deeper)]] : [];
    });
    return Object.fromEntries(members);
  };
  const kept = keep(
    value,
    // Both readings are tried, as a key may have brackets of its own.
    [...unmatched].flatMap((path) =>
      [...new Set([path, path.replace(/^\[\]\.|\[\]/g, '')])].map((rest) => ({ path, rest })),
    ),
  );
  return { kept, unmatched: [...unmatched] };
}

/** Paths that `select` could keep of a value, two levels deep and shallowest first. It says how many are left out. */
export function fieldsOf(value: unknown): string {
  const fields = new Map<string, Set<string>>();
  for (const item of objectsIn(value)) {
    for (const [key, member] of Object.entries(item)) {
      const inner = fields.get(key) ?? (fields.size < MAX_OPENED ? new Set() : UNOPENED);
      fields.set(key, inner);
      if (inner !== UNOPENED) for (const one of objectsIn(member)) for (const name in one) inner.add(name);
    }
  }
  const nested = [...fields].flatMap(([key, inner]) => Array.from(inner, (name) => `${key}.${name}`));
  return clipList([...fields.keys(), ...nested], LONGEST_FIELDS);
}

/** The value if it is an object, or the objects in a list or in a list of lists. */
function objectsIn(value: unknown): JsonObject[] {
  if (Array.isArray(value)) return value.flat().filter(hasMembers);
  return hasMembers(value) ? [value] : [];
}

function hasMembers(value: unknown): value is JsonObject {
  return isObject(value) && !(value instanceof ExactNumber);
}
