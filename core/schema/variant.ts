import { isObject, type JsonObject, listOf, typeOf } from '../model/json.js';
import { formsOf, propertiesOf } from './forms.js';

/** Marks, in the host's own copy of a schema, a string that the plugin wants as a `Date`. */
export const DATE_KEYWORD = 'x-flowforge-date';

/** One way to fit a schema, with no reference or union left. It may allow more than the schema does, never less. */
export interface Variant {
  /** JSON Schema's type names, and `date`. With `number` comes `integer`. Undefined when anything goes. */
  readonly types: ReadonlySet<string> | undefined;
  /** Holds the only value allowed, if there is just one. */
  readonly constant: readonly [unknown] | undefined;
  /** Undefined without the keyword. */
  readonly properties: ReadonlyMap<string, unknown> | undefined;
  readonly required: ReadonlySet<unknown>;
  /** Keys that it speaks of outside `properties`, as in `required` or `then`. */
  readonly mentioned: ReadonlySet<unknown>;
  /** The schema of the keys that are not in `properties`, if it gives one. */
  readonly others: unknown;
  readonly prefixItems: readonly unknown[];
  readonly items: unknown;
  readonly writeOnly: boolean;
}

export const ANYTHING: Variant = ownVariant({}, {});

/** Whether it takes values of a type that {@link typeOf} gives. */
export function takes({ types }: Variant, type: string): boolean {
  return !types || types.has(type === 'number' ? 'integer' : type);
}

export function propertySchema({ properties, others }: Variant, key: string): unknown {
  return properties?.get(key) ?? others ?? true;
}

export function elementSchema({ prefixItems, items }: Variant, index: number): unknown {
  return prefixItems[index] ?? items;
}

/** What a schema says by itself, without its reference and its branches. */
export function ownVariant(schema: JsonObject, root: JsonObject): Variant {
  const { properties, items, additionalProperties, unevaluatedProperties } = schema;
  const values = 'const' in schema ? [schema.const] : listOf(schema.enum);
  const conditional = conditionalForms(schema, root);
  const isOpen = (form: JsonObject) =>
    form.patternProperties || form.additionalProperties || form.unevaluatedProperties;
  // Which of these keywords applies to a key is for the validator to say.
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
function conditionalForms(schema: JsonObject, root: JsonObject): JsonObject[] {
  const conditionsOf = (form: JsonObject) =>
    [form.if, form.then, form.else, form.not, ...dependentsOf(form).map(([, value]) => value)].filter(
      isObject,
    );
  const found = new Set([schema]);
  for (const form of found) {
    for (const other of conditionsOf(form).flatMap((condition) => formsOf(condition, root))) found.add(other);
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

function keysNamedBy(form: JsonObject): unknown[] {
  return [
    ...listOf(form.required),
    ...Object.keys(propertiesOf(form)),
    ...dependentsOf(form).flatMap(([key, needed]) => [key, ...listOf(needed)]),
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
  const telling = schemas.filter((schema) => schema !== true);
  return telling.length > 1 ? { allOf: telling } : (telling[0] ?? true);
}

function anyOf(schemas: unknown[]): unknown {
  return schemas.length > 1 ? { anyOf: schemas } : schemas[0];
}
