// A variant is one alternative of a JSON Schema, flattened for repair: `string | { id }` has two.
import { isObject, type JsonObject, listOf, typeOf } from '../model/json.js';
import { propertiesOf, withBranches } from './branches.js';

/** Marks, in the host's own copy of a schema, a string that the plugin wants as a `Date`. */
export const DATE_KEYWORD = 'x-flowforge-date';

/** It has no `$ref` or union left. It may allow more than the schema does, but never less. */
export interface Variant {
  /** JSON Schema's type names, and `date`. With `number` comes `integer`. Undefined when anything goes. */
  readonly types: ReadonlySet<string> | undefined;
  /** Holds the only value allowed, if there is just one. */
  readonly constant: readonly [unknown] | undefined;
  /** Undefined without the keyword. */
  readonly properties: ReadonlyMap<string, unknown> | undefined;
  readonly required: ReadonlySet<unknown>;
  /** Every key that the schema names, also outside `properties`, as in `required` or `then`. */
  readonly mentioned: ReadonlySet<unknown>;
  /** The schema of the keys that are not in `properties`, if it gives one. */
  readonly others: unknown;
  readonly prefixItems: readonly unknown[];
  readonly items: unknown;
  readonly writeOnly: boolean;
}

export const ANYTHING: Variant = ownVariant({}, {});

/** Whether a variant allows values of a type, as `typeOf` names it. */
export function takes({ types }: Variant, type: string): boolean {
  return !types || types.has(type === 'number' ? 'integer' : type);
}

export function propertySchema({ properties, others }: Variant, key: string): unknown {
  return properties?.get(key) ?? others ?? true;
}

export function elementSchema({ prefixItems, items }: Variant, index: number): unknown {
  return prefixItems[index] ?? items;
}

/** The variant of a schema's own keywords, ignoring its `$ref` and its branches. */
export function ownVariant(schema: JsonObject, root: JsonObject): Variant {
  const { properties, items, additionalProperties, unevaluatedProperties } = schema;
  const values = 'const' in schema ? [schema.const] : listOf(schema.enum);
  const conditional = conditionalSchemas(schema, root);
  const isOpen = (one: JsonObject) =>
    one.patternProperties || one.additionalProperties || one.unevaluatedProperties;
  // With these keywords, only a validator can tell which schema a key must match, so any key is allowed.
  const isUnclear = schema.patternProperties || unevaluatedProperties || conditional.some(isOpen);
  return {
    types: typesOf(schema, values),
    constant: values.length === 1 ? [values[0]] : undefined,
    properties: isObject(properties) ? new Map(Object.entries(properties)) : undefined,
    required: new Set(listOf(schema.required)),
    mentioned: new Set([schema, ...conditional].flatMap(keysNamedBy)),
    others: schema.patternProperties ? true : (additionalProperties ?? (isUnclear ? true : undefined)),
    prefixItems: listOf(schema.prefixItems ?? items),
    items: (Array.isArray(items) ? schema.additionalItems : items) ?? true,
    writeOnly: schema.writeOnly === true || schema.format === 'password',
  };
}

function typesOf(schema: JsonObject, values: readonly unknown[]): Set<string> | undefined {
  if (schema[DATE_KEYWORD]) return new Set(['date']);
  const types = new Set(schema.type ? [schema.type].flat().map(String) : values.map(typeOf));
  if (types.size === 0) return undefined;
  if (types.has('number')) types.add('integer');
  return schema.nullable === true ? types.add('null') : types;
}

/** The schemas that apply to the same value only in some cases. */
function conditionalSchemas(schema: JsonObject, root: JsonObject): JsonObject[] {
  const conditionsOf = (one: JsonObject) =>
    [one.if, one.then, one.else, one.not, ...dependentsOf(one).map(([, value]) => value)].filter(isObject);
  const found = new Set([schema]);
  for (const one of found) {
    for (const other of conditionsOf(one).flatMap((condition) => withBranches(condition, root)))
      found.add(other);
  }
  return [...found].slice(1);
}

function dependentsOf({
  dependencies,
  dependentRequired,
  dependentSchemas,
}: JsonObject): [string, unknown][] {
  return [dependencies, dependentRequired, dependentSchemas].filter(isObject).flatMap(Object.entries);
}

function keysNamedBy(one: JsonObject): unknown[] {
  return [
    ...listOf(one.required),
    ...Object.keys(propertiesOf(one)),
    ...dependentsOf(one).flatMap(([key, needed]) => [key, ...listOf(needed)]),
  ];
}

export function both(a: Variant, b: Variant): Variant {
  const { types } = b;
  const others = [a.others, b.others].filter((schema) => schema !== undefined);
  return {
    ...membersOf([a, b], allOf, (variant, key) => variant.properties?.get(key) ?? (variant.others || true)),
    types: a.types && types ? new Set([...a.types].filter((type) => types.has(type))) : (a.types ?? types),
    constant: a.constant ?? b.constant,
    required: new Set([...a.required, ...b.required]),
    others: others.length > 0 ? allOf(others) : undefined,
  };
}

export function either(variants: readonly Variant[]): Variant {
  const isTyped = variants.every(({ types }) => types);
  return {
    ...membersOf(variants, anyOf, propertySchema),
    types: isTyped ? new Set(variants.flatMap(({ types }) => [...(types ?? [])])) : undefined,
    constant: undefined,
    required: new Set(),
    others: variants.some(({ others }) => others) ? true : undefined,
  };
}

function membersOf(
  variants: readonly Variant[],
  join: (schemas: unknown[]) => unknown,
  schemaOf: (variant: Variant, key: string) => unknown,
): Omit<Variant, 'types' | 'constant' | 'required' | 'others'> {
  const joined = (pick: (variant: Variant) => unknown) => join([...new Set(variants.map(pick))]);
  const keys = new Set(variants.flatMap(({ properties }) => [...(properties?.keys() ?? [])]));
  const length = variants.reduce((longest, { prefixItems }) => Math.max(longest, prefixItems.length), 0);
  return {
    properties: variants.some(({ properties }) => properties)
      ? new Map([...keys].map((key) => [key, joined((variant) => schemaOf(variant, key))]))
      : undefined,
    mentioned: new Set(variants.flatMap(({ mentioned }) => [...mentioned])),
    prefixItems: Array.from({ length }, (_, index) => joined((variant) => elementSchema(variant, index))),
    items: joined(({ items }) => items),
    writeOnly: variants.some(({ writeOnly }) => writeOnly),
  };
}

function allOf(schemas: unknown[]): unknown {
  const constraining = schemas.filter((schema) => schema !== true);
  return constraining.length > 1 ? { allOf: constraining } : (constraining[0] ?? true);
}

function anyOf(schemas: unknown[]): unknown {
  return schemas.length > 1 ? { anyOf: schemas } : schemas[0];
}
