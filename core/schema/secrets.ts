import { isObject, type JsonObject } from '../model/json.js';
import { elementSchema, formsOf, propertySchema } from './merged-forms.js';
import type { Path } from './repair.js';

const SECRET_NAME = /(secret|password|token|api.?key|authorization)$/i;

/**
 * Whether a parameter's value must stay out of messages: by its name, by `writeOnly` in its schema, or
 * because `value` holds such a field.
 */
export function isSecret(root: JsonObject, path: Path, value?: unknown): boolean {
  const hides = (schemas: readonly unknown[], rest: Path, inner: unknown): boolean => {
    const { all } = formsOf(schemas, root);
    if (all.some((form) => form.writeOnly === true)) return true;
    const enter = (key: PropertyKey, child: unknown) =>
      SECRET_NAME.test(String(key)) ||
      hides(
        all.map((form) =>
          typeof key === 'number' ? elementSchema(form, key) : propertySchema(form, String(key)),
        ),
        rest.slice(1),
        child,
      );
    if (rest[0] !== undefined) return enter(rest[0], inner);
    if (Array.isArray(inner)) return inner.some((element, index) => enter(index, element));
    return isObject(inner) && Object.entries(inner).some(([key, child]) => enter(key, child));
  };
  return hides([root], path, value);
}
