// A place in a JSON value, and how a message writes it.
import { clip } from '../model/json.js';

/** Keys, and numbers for the items of arrays. */
export type Path = readonly PropertyKey[];

export function dotted(path: Path): string {
  return path.map((key) => clip(String(key), 80)).join('.');
}
