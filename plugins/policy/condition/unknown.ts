// For a dry run: makes each use of a value that is not known an error, which CEL passes over if the rest decides.
import type { Unknown } from 'flowforge-mcp';
import { type Path, type Syntax, testedPath } from './syntax.js';

/** Says of a path whether the condition only asks if it is there, as `has(args.password)` does. */
export function presenceTests({ reads, calls }: Syntax): (path: Path) => boolean {
  const tested = calls.flatMap((call) => (call.op === 'call' && call.args[0] === 'has' ? call.args[1] : []));
  const isWithin = (path: Path, above: Path) => above.every((step, at) => path[at] === step);
  return (path) =>
    reads.every(({ path: read, node }) =>
      isWithin(path, read) ? tested.includes(node) || testedPath(node) !== undefined : !isWithin(read, path),
    );
}

export class Hider {
  constructor(
    private readonly isOnlyTested: (path: Path) => boolean,
    private readonly onUse: (path: Path) => void,
  ) {}

  /** Changes a converted value in place. Its constructor stays, as the library goes by that. */
  hide(value: unknown, unknown: Unknown | undefined, path: Path): void {
    if (!unknown) return;
    if (value instanceof Map) this.hideInMap(value, unknown, path);
    if (!Array.isArray(value)) return;
    for (const [index, inner] of unknown.members ?? []) {
      if (!inner || Number(index) >= value.length) continue;
      if (isPartlyKnown(value[Number(index)], inner))
        this.hide(value[Number(index)], inner, [...path, index]);
      else this.hideField(value, index, path);
    }
  }

  hideField(holder: object, key: string, path: Path): void {
    Object.defineProperty(holder, key, { get: () => this.refuse([...path, key]) });
  }

  private hideInMap(map: Map<string, unknown>, { members, isOpen }: Unknown, path: Path): void {
    const given = new Map(map);
    const isUnknown = (key: string) => {
      if (!members?.has(key)) return isOpen === true;
      const inner = members.get(key);
      if (!inner || inner.mayBeMissing) return inner !== undefined;
      return !isPartlyKnown(given.get(key), inner) && !this.isOnlyTested([...path, key]);
    };
    for (const [key, value] of given) this.hide(value, members?.get(key), [...path, key]);
    const get = (key: string) => (isUnknown(key) ? this.refuse([...path, key]) : given.get(key));
    const hasKnownKeys = !isOpen && ![...(members?.values() ?? [])].some((inner) => inner?.mayBeMissing);
    const keys = () => (hasKnownKeys ? given.keys() : this.refuse(path));
    // The library reads the first entry to name a map's type, so those that are known come first.
    function* entries() {
      const sorted = [...given.keys()].sort((a, b) => Number(isUnknown(a)) - Number(isUnknown(b)));
      for (const key of sorted) yield [key, get(key)];
    }
    Object.assign(map, { get, keys, entries, [Symbol.iterator]: entries });
    Object.defineProperty(map, 'size', { get: () => [...keys()].length });
  }

  private refuse(path: Path): never {
    this.onUse(path);
    throw new Error('This value is not known.');
  }
}

/** A schema's transform may have made something else of an object, and then nothing is known of that. */
function isPartlyKnown(value: unknown, { members }: Unknown): boolean {
  return members !== undefined && (value instanceof Map || Array.isArray(value));
}
