// Finds values that `JSON.stringify` would lose, such as `NaN` or a `Map`.
import type { Fault } from './problems.js';

const DEEPEST = 1000;
/** Built-in classes that `JSON.stringify` writes as `{}`, or garbles. */
const OPAQUE = /^(Weak)?(Map|Set)$|^(Promise|ArrayBuffer|Generator)$|Iterator$|\dArray$/;

/** The first place in a value that JSON would silently drop or change, or cannot hold at all. */
export function jsonLossOf(root: unknown): Fault | undefined {
  const path: PropertyKey[] = [];
  const visit = (given: unknown): string | undefined => {
    const { toJSON } = (given ?? {}) as { toJSON?: unknown };
    if (given instanceof Date && Number.isNaN(given.getTime())) return 'an invalid Date';
    const value: unknown = typeof toJSON === 'function' ? toJSON.call(given) : given;
    if (typeof value === 'number') return Number.isFinite(value) ? undefined : String(value);
    if (value === undefined) return typeof path.at(-1) === 'string' ? undefined : 'undefined';
    if (typeof value === 'string' || typeof value === 'boolean' || value === null) return undefined;
    if (typeof value !== 'object') return `a ${typeof value}`;
    const kind = (value as { [Symbol.toStringTag]?: string })[Symbol.toStringTag];
    if (kind && OPAQUE.test(kind)) return `a ${kind}`;
    if (path.length === DEEPEST) {
      path.length = 1;
      return `circular, or nested over ${DEEPEST} deep`;
    }
    for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      path.push(key);
      const lost = visit(member);
      if (lost) return lost;
      path.pop();
    }
    return undefined;
  };
  const lost = visit(root);
  return lost ? { path, advice: `It is ${lost}, which JSON cannot hold` } : undefined;
}
