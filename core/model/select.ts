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

/** The paths that end at a key, and those that go on below it. */
interface Step {
  readonly ending: readonly PathCursor[];
  readonly deeper: readonly PathCursor[];
}

const steps = new WeakMap<readonly PathCursor[], Map<string, Step>>();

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
    const members: [string, unknown][] = [];
    for (const key of Object.keys(node)) {
      const member = node[key];
      const { ending, deeper } = stepOf(cursors, key);
      for (const { path } of ending) unmatched.delete(path);
      if (ending.length > 0 || member === null) for (const { path } of deeper) unmatched.delete(path);
      const canHold = typeof member === 'object' && !(member instanceof ExactNumber);
      if (ending.length > 0) members.push([key, member]);
      else if (deeper.length > 0 && canHold) members.push([key, keep(member, deeper)]);
    }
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

/** The items of a list have the same keys, so what a key matches is worked out once. */
function stepOf(cursors: readonly PathCursor[], key: string): Step {
  const known = steps.get(cursors) ?? new Map<string, Step>();
  const step = known.get(key) ?? {
    ending: cursors.filter(({ rest }) => rest === key),
    // Matching by prefix also finds a key with a dot in it, such as `@odata.count`.
    deeper: cursors
      .filter(({ rest }) => rest.startsWith(`${key}.`))
      .map(({ path, rest }) => ({ path, rest: rest.slice(key.length + 1) })),
  };
  if (known.size === 0) steps.set(cursors, known);
  if (known.size < MAX_OPENED) known.set(key, step);
  return step;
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
