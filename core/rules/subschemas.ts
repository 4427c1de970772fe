// Lists the schemas in a tool's input and output, each with the name that a finding calls it by.
import { isObject, type JsonObject } from '../model/json.js';
import { KEYWORDS } from '../schema/keywords.js';
import { type Place, placeWithin } from '../schema/walk.js';
import { quote } from './text/quote.js';

export type Side = 'input' | 'output';

export interface Subschema {
  readonly schema: JsonObject;
  readonly root: JsonObject;
  readonly side: Side;
  /** The field that it describes or lies in. In a shared definition, the path starts at that. */
  readonly field: Place | undefined;
}

/**
 * Every schema as written, including unused definitions and conditions, without following `$ref`. For the parameters
 * that a caller can send, use `walk`.
 */
export function subschemasOf(root: unknown, side: Side): Subschema[] {
  if (!isObject(root)) return [];
  const found: Subschema[] = [{ schema: root, root, side, field: undefined }];
  const seen = new Set([root]);
  const add = (schema: unknown, field: Place | undefined) => {
    if (isObject(schema) && !seen.has(schema)) found.push({ schema, root, side, field });
    if (isObject(schema)) seen.add(schema);
  };
  for (const { schema, field } of found) {
    for (const keyword in schema) {
      const known = KEYWORDS.get(keyword);
      const holds = known?.isReplaced ? undefined : known?.holds;
      const value = schema[keyword];
      if (holds === 'schemas') for (const inner of Array.isArray(value) ? value : [value]) add(inner, field);
      if (holds !== 'named schemas' || !isObject(value)) continue;
      const parent = keyword === '$defs' || keyword === 'definitions' ? placeWithin(field, keyword) : field;
      const isNamed = keyword === 'properties' || parent !== field;
      for (const name in value) add(value[name], isNamed ? placeWithin(parent, name) : field);
    }
  }
  return found;
}

/** The parameter that a finding is on, if it is on one. */
export function parameterOf({ side, field }: Subschema): Place | undefined {
  return side === 'input' && field?.top !== '$defs' && field?.top !== 'definitions' ? field : undefined;
}

/** The subject of a message about it, such as `Parameter "id"`. */
export function nameOf(subschema: Subschema): string {
  const { side, field } = subschema;
  if (!field) return `The ${side} schema`;
  return parameterOf(subschema)
    ? `Parameter ${quote(field.path)}`
    : `The ${side} schema's ${quote(field.path)}`;
}

/** Its `pattern` and the keys of its `patternProperties`. */
export function patternsOf({ pattern, patternProperties }: JsonObject): string[] {
  const keys = isObject(patternProperties) ? Object.keys(patternProperties) : [];
  return typeof pattern === 'string' ? [pattern, ...keys] : keys;
}
