// Reads and changes the value at a path of what a file holds.
import { EditError } from './tree.js';

/** Keys of objects, and indexes of lists. */
export type Path = readonly (string | number)[];

/** Without a `value` it deletes. Missing parents are made, and the index after a list's last item appends. */
export interface Edit {
  readonly path: Path;
  readonly value?: unknown;
}

export function valueAt(whole: unknown, path: Path): unknown {
  return path.reduce(
    (value, key) => (Object.hasOwn(Object(value), key) ? Object(value)[key] : undefined),
    whole,
  );
}

/** A copy with the value at the path set, or without a value deleted. */
export function withValue(whole: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const isList = typeof key === 'number';
  const parent = whole ?? (isList ? [] : {});
  if (typeof parent !== 'object' || Array.isArray(parent) !== isList)
    throw new EditError(`has no ${isList ? 'list' : 'object'} where "${key}" belongs. Correct it.`);
  const inner = withValue(valueAt(parent, [key]), rest, value);
  if (Array.isArray(parent)) return parent.toSpliced(Number(key), 1, ...(inner === undefined ? [] : [inner]));
  return Object.fromEntries(
    Object.entries({ ...parent, [key]: inner }).filter(([, one]) => one !== undefined),
  );
}
