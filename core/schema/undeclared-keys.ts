// Finds the keys that a JSON Schema lets through although it does not declare them, for a tool that wants to warn.
import type { JsonObject } from '../model/json.js';
import { KeyHints } from './key-hints.js';
import { dotted } from './path.js';
import { repair } from './repair.js';
import { isUnlisted, type UnknownKeyRule } from './unknown-keys.js';

const MAX_KEYS = 20;

export interface UndeclaredKey {
  /** Such as `body.labels.0.colour`. */
  readonly path: string;
  /** A sentence on what it was probably meant to be. */
  readonly hint: string | undefined;
}

/**
 * The first such keys in checked arguments, at any depth. A key is given once for each schema, so once for a list. An object
 * whose schema has no `properties`, or allows others in so many words, has none. Neither a key nor a hint names a path
 * that `isHidden`.
 */
export function undeclaredKeys(
  args: JsonObject,
  schema: JsonObject,
  isHidden: (path: string) => boolean = () => false,
): { keys: UndeclaredKey[]; hasMore: boolean } {
  const seen = new Map<unknown, Set<string>>();
  const isNew: UnknownKeyRule = (key, object) => {
    if (!isUnlisted(key, object)) return false;
    // The items of a list have the same variants.
    const known = seen.get(object.meant[0]) ?? new Set();
    seen.set(object.meant[0], known);
    return known.size <= MAX_KEYS && !known.has(key) && Boolean(known.add(key));
  };
  const found = repair(args, schema, 0, isNew).unknownKeys.filter(({ path }) => !isHidden(dotted(path)));
  const hints = new KeyHints(args, schema);
  const keys = found.slice(0, MAX_KEYS).map((key) => {
    const valid = key.valid.filter((name) => !isHidden(dotted([...key.path.slice(0, -1), name])));
    return { path: dotted(key.path), hint: hints.for({ ...key, valid }) };
  });
  return { keys, hasMore: found.length > MAX_KEYS };
}
