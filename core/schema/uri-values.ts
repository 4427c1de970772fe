import { type JsonObject, parsedOr } from '../model/json.js';
import type { Variable } from './uri-template-parser.js';
import { propertySchema, takes } from './variant.js';
import { variantsIn } from './variant-reader.js';

/**
 * Decodes a URI template's variable into the string, list or object that its parameter takes. It splits before it
 * decodes, so an escaped comma stays inside its item. Throws a `URIError` for a bad escape.
 */
export function readVariable(variable: Variable, encoded: string, input: JsonObject): unknown {
  const variantsOf = variantsIn(input);
  const variants = variantsOf(variantsOf([input]).map((owner) => propertySchema(owner, variable.name)));
  const isTaken = (type: string) => variants.some((variant) => takes(variant, type));
  const text = decodeURIComponent(encoded);
  // JSON text is left for `repair` to parse.
  if (isTaken('string') || parsedOr(text) !== text) return text;
  const items = encoded === '' ? [] : encoded.split(variable.separator);
  if (isTaken('array')) return items.map(decodeURIComponent);
  if (!isTaken('object')) return text;
  const pairs = variable.explodes
    ? items.map((item) => item.split(/=(.*)/s, 2))
    : items.flatMap((_, index) => (index % 2 ? [] : [items.slice(index, index + 2)]));
  if (pairs.some((pair) => pair.length < 2)) return text;
  return Object.fromEntries(pairs.map((pair) => pair.map(decodeURIComponent)));
}
