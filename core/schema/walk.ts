// Lists the parameters of an input schema at every depth, following `$ref`s and branches.
import { clip, isObject, type JsonObject, listOf } from '../model/json.js';
import { branchesOf, propertiesOf } from './branches.js';

/** Where a parameter or a nested field is. Arrays and records add nothing to the path. */
export interface Place {
  readonly name: string;
  /** The top-level parameter that holds it. */
  readonly top: string;
  readonly path: string;
}

export interface Visit {
  /** It may be any value, since a mounted server's listing may be malformed. */
  readonly schema: unknown;
  readonly role: 'root' | 'property' | 'item' | 'record value' | 'branch';
  readonly at: Place | undefined;
}

export function placeWithin(parent: Place | undefined, name: string): Place {
  return { name, top: parent?.top ?? name, path: clip(parent ? `${parent.path}.${name}` : name) };
}

/** Expands each schema once, without recursion, so cycles, shared schemas and deep nesting are safe. */
export function walk(root: JsonObject): Visit[] {
  const visits: Visit[] = [{ schema: root, role: 'root', at: undefined }];
  const opened = new Set<JsonObject>();
  for (const { schema, at } of visits) {
    if (!isObject(schema) || opened.has(schema)) continue;
    opened.add(schema);
    for (const [name, property] of Object.entries(propertiesOf(schema))) {
      visits.push({ schema: property, role: 'property', at: placeWithin(at, name) });
    }
    for (const item of itemsOf(schema)) visits.push({ schema: item, role: 'item', at });
    for (const value of recordValuesOf(schema)) visits.push({ schema: value, role: 'record value', at });
    for (const branch of branchesOf(schema, root)) visits.push({ schema: branch, role: 'branch', at });
  }
  return visits;
}

function itemsOf({ items, prefixItems }: JsonObject): readonly unknown[] {
  return listOf(prefixItems).concat(items ?? []);
}

function recordValuesOf({ additionalProperties, patternProperties }: JsonObject): JsonObject[] {
  return [
    additionalProperties,
    ...(isObject(patternProperties) ? Object.values(patternProperties) : []),
  ].filter(isObject);
}
