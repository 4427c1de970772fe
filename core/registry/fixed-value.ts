import { RawScalar } from '../config/raw-scalar.js';
import type { Entry } from '../model/entry.js';
import { isPlainObject } from '../model/json.js';
import { variantsAt } from '../schema/edit.js';
import { elementSchema, propertySchema, type Variant } from '../schema/variant.js';
import { variantsIn } from '../schema/variant-reader.js';

/** Converts a `fixed` value to the type of the parameter at `path`: YAML's `1.10` is "1.10" for a string, else 1.1. */
export function fixedValue({ kind, input }: Entry, path: readonly string[], written: unknown): unknown {
  const variantsOf = variantsIn(input.advertised);
  const read = (value: unknown, variants: readonly Variant[]): unknown => {
    if (value instanceof RawScalar) {
      const has = (type: string) => variants.some(({ types }) => types?.has(type));
      const isText = has('string') && !has(typeof value.value === 'number' ? 'integer' : 'boolean');
      if (isText || kind !== 'tool') return value.text;
      if (!value.isText) return value.value;
      // Left as text: the argument check converts it to a number only if no digit is lost.
      return has('string') || !has('integer') ? value.text : value.text.replace(/^(-?)0+(?=\d)/, '$1');
    }
    if (Array.isArray(value))
      return value.map((item, i) => read(item, variantsOf(variants.map((one) => elementSchema(one, i)))));
    if (!isPlainObject(value)) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        key,
        read(item, variantsOf(variants.map((one) => propertySchema(one, key)))),
      ]),
    );
  };
  return typeof written === 'object' ? read(written, variantsAt(input.advertised, path)) : written;
}
