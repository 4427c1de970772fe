// Visits or transforms every schema that is nested in a JSON Schema, without following `$ref`.
import { isObject, type JsonObject } from '../model/json.js';
import { KEYWORDS, type Keyword } from './keywords.js';

/**
 * Changes every schema in a document, innermost first. `change` also gets the keyword that holds the schema,
 * and must not write to what it is given. What does not change is shared with the original.
 */
export function mapSchemas(
  root: JsonObject,
  change: (schema: JsonObject, holder: string) => JsonObject,
): JsonObject {
  const visit = (node: unknown, holder: string): unknown => {
    if (Array.isArray(node)) {
      const list = node.map((member) => visit(member, holder));
      return list.some((member, index) => member !== node[index]) ? list : node;
    }
    if (!isObject(node)) return node;
    const inner = mapValues(node, (value, keyword) => {
      const holds = heldBy(keyword);
      if (holds === 'schemas') return visit(value, keyword);
      return holds && isObject(value) ? mapValues(value, (member) => visit(member, keyword)) : value;
    });
    return change(inner, holder);
  };
  return visit(root, '') as JsonObject;
}

/** Every schema in a document, innermost first. */
export function schemasIn(root: JsonObject): JsonObject[] {
  const found: JsonObject[] = [];
  const visit = (node: unknown): void => {
    if (Array.isArray(node)) node.forEach(visit);
    if (!isObject(node)) return;
    for (const keyword of Object.keys(node)) {
      const holds = heldBy(keyword);
      const value = node[keyword];
      if (holds === 'schemas') visit(value);
      else if (holds && isObject(value)) visit(Object.values(value));
    }
    found.push(node);
  };
  visit(root);
  return found;
}

/** `contentSchema` describes the text inside a string, which no validator reads. */
function heldBy(keyword: string): Keyword['holds'] {
  return keyword === 'contentSchema' ? undefined : KEYWORDS.get(keyword)?.holds;
}

/** Sets these keywords, and removes those that are `undefined`. Returns the same object if nothing changes. */
export function withKeywords(schema: JsonObject, keywords: JsonObject): JsonObject {
  if (Object.keys(keywords).every((keyword) => schema[keyword] === keywords[keyword])) return schema;
  return Object.fromEntries(
    Object.entries({ ...schema, ...keywords }).filter(([, value]) => value !== undefined),
  );
}

function mapValues(object: JsonObject, change: (value: unknown, key: string) => unknown): JsonObject {
  let copy: JsonObject | undefined;
  for (const key of Object.keys(object)) {
    const value = change(object[key], key);
    if (value === object[key]) continue;
    copy ??= { ...object };
    copy[key] = value;
  }
  return copy ?? object;
}
