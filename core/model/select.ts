// Keeps only some dotted paths of a JSON value, such as `user.login`.
import { ExactNumber } from './exact-json.js';
import { isObject, type JsonObject } from './json.js';

const MAX_FIELDS = 60;

/** A requested path, and the part of it that is still to be matched. */
interface PathCursor {
  readonly path: string;
  readonly rest: string;
}

/** Keeps the dotted paths of a value. A list at any depth is passed through to each of its items. */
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
    [...unmatched].map((path) => ({ path, rest: path })),
  );
  return { kept, unmatched: [...unmatched] };
}

/** Paths that `select` could keep of a value, shallowest first, judging a list by its first item. */
export function fieldsOf(value: unknown): string {
  const members = (node: unknown) => {
    const item = Array.isArray(node) ? node[0] : node;
    return hasMembers(item) ? Object.entries(item).slice(0, MAX_FIELDS) : [];
  };
  const top = members(value);
  const nested = top.flatMap(([key, member]) => members(member).map(([inner]) => `${key}.${inner}`));
  return [...top.map(([key]) => key), ...nested].slice(0, MAX_FIELDS).join(', ');
}

function hasMembers(value: unknown): value is JsonObject {
  return isObject(value) && !(value instanceof ExactNumber);
}
