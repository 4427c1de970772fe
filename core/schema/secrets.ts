import { isObject, type JsonObject } from '../model/json.js';
import type { Path } from './repair.js';
import { elementSchema, propertySchema, type Variant } from './variant.js';
import { variantsIn } from './variants.js';

const SECRET_NAME =
  /(secret|passw(or)?d|passphrase|token|credentials?|cookie|(api|access|private).?key|authorization)$/i;

/**
 * Whether a parameter's value must stay out of messages: by its name, by `writeOnly` in its schema, or
 * because `value` holds such a field.
 */
export function isSecret(root: JsonObject, path: Path, value?: unknown): boolean {
  const variantsOf = variantsIn(root);
  const hides = (variants: readonly Variant[], step: number, inner: unknown): boolean => {
    if (variants.some(({ writeOnly }) => writeOnly)) return true;
    const enter = (key: PropertyKey, child: unknown) => {
      if (typeof key === 'string' && SECRET_NAME.test(key)) return true;
      const schemas = variants.map((variant) =>
        typeof key === 'number' ? elementSchema(variant, key) : propertySchema(variant, String(key)),
      );
      return hides(variantsOf(schemas), step + 1, child);
    };
    const next = path[step];
    if (next !== undefined) return enter(next, inner);
    if (Array.isArray(inner)) return inner.some((element, index) => enter(index, element));
    return isObject(inner) && Object.keys(inner).some((key) => enter(key, inner[key]));
  };
  return hides(variantsOf([root]), 0, value);
}
