// Finds and validates the parameters that an input schema marks with `x-mcp-header`.
import { isObject, type JsonObject, preview } from '../model/json.js';
import { propertiesOf } from './branches.js';
import { schemasIn } from './map-schemas.js';

const MARK = 'x-mcp-header';
const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const TYPES: readonly unknown[] = ['string', 'integer', 'boolean'];

/** A parameter that a 2026 client repeats in the HTTP header `Mcp-Param-NAME`, for proxies to route by. */
export interface ParamHeader {
  readonly path: readonly string[];
  readonly name: unknown;
  readonly type: unknown;
}

/** The marked parameters that are reached through `properties` alone. Clients look nowhere else. */
export function paramHeadersOf(schema: JsonObject, path: readonly string[] = []): ParamHeader[] {
  return Object.entries(propertiesOf(schema)).flatMap(([key, property]) => {
    if (!isObject(property)) return [];
    const inner = paramHeadersOf(property, [...path, key]);
    return MARK in property
      ? [{ path: [...path, key], name: property[MARK], type: property.type }, ...inner]
      : inner;
  });
}

/** What is wrong with a tool's marks, if anything is. Clients must drop such a tool from their list. */
export function problemInParamHeaders(schema: JsonObject): string | undefined {
  if (!JSON.stringify(schema).includes(`"${MARK}":`)) return undefined;
  const marked = paramHeadersOf(schema);
  const taken = new Set<string>();
  for (const { path, name, type } of marked) {
    const subject = `the ${MARK} of ${preview(path.join('.'))}`;
    if (typeof name !== 'string' || !TOKEN.test(name))
      return `${subject} is ${preview(name)}. Write a header's name, with no spaces, as in "Region".`;
    if (!TYPES.includes(type))
      return `${subject} needs a parameter of type string, integer or boolean. Change the type, or remove it.`;
    if (taken.has(name.toLowerCase()))
      return `${subject} is ${preview(name)}, as another's is, case aside. Rename one.`;
    taken.add(name.toLowerCase());
  }
  return schemasIn(schema).filter((inner) => MARK in inner).length > marked.length
    ? `an ${MARK} is on the root, or within a list, a union, a condition or a definition. Move it to a plain parameter.`
    : undefined;
}
