import { clip, isObject, type JsonObject, listOf } from '../model/json.js';
import { branchesOf, propertiesOf } from './forms.js';

/** Where a parameter or a nested field is. Arrays and records add nothing to the path. */
export interface Place {
  readonly name: string;
  /** The top-level parameter that holds it. */
  readonly top: string;
  readonly path: string;
}

export interface Visit {
  /** Anything at all, in a foreign listing. */
  readonly schema: unknown;
  readonly role: 'root' | 'property' | 'item' | 'record value' | 'branch';
  readonly at: Place | undefined;
}

export function placeWithin(parent: Place | undefined, name: string): Place {
  return { name, top: parent?.top ?? name, path: clip(parent ? `${parent.path}.${name}` : name) };
}

/** Opens each schema once and uses no call stack, so sharing, cycles and depth cost nothing extra. */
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
