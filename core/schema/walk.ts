import { clip, isObject, type JsonObject, listOf } from '../model/json.js';
import { branchesOf } from './forms.js';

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
    for (const [name, property] of entriesOf(schema.properties)) {
      visits.push({ schema: property, role: 'property', at: placeWithin(at, name) });
    }
    for (const item of itemsOf(schema)) visits.push({ schema: item, role: 'item', at });
    for (const value of recordValuesOf(schema)) visits.push({ schema: value, role: 'record value', at });
    for (const branch of branchesOf(schema, root)) visits.push({ schema: branch, role: 'branch', at });
  }
  return visits;
}

function entriesOf(value: unknown): [string, unknown][] {
  return isObject(value) ? Object.entries(value) : [];
}

function itemsOf({ items, prefixItems }: JsonObject): readonly unknown[] {
  if (items === undefined && !prefixItems) return [];
  return listOf(prefixItems).concat(items ?? []);
}

function recordValuesOf({ additionalProperties, patternProperties }: JsonObject): JsonObject[] {
  if (!additionalProperties && !patternProperties) return [];
  return [additionalProperties, ...entriesOf(patternProperties).map(([, value]) => value)].filter(isObject);
}
