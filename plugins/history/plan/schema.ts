// Reads from a JSON Schema whether its verdict can depend on a value, or only on that value's type.
import { ExactNumber, resolveRef } from 'flowforge-mcp';

export type Fields = Readonly<Record<string, unknown>>;
export type Path = readonly (string | number)[];

/** What a schema does with one place in the arguments. */
export interface Reading {
  /** Every schema that may be applied to it, in any branch. */
  readonly schemas: readonly Fields[];
  /** The outermost place whose other problems may come from this value, as when it chooses a branch there. */
  readonly reach: Path | undefined;
  /** Whether something that holds it is compared as a whole. */
  readonly isCompared: boolean;
}

const COMPARING = ['enum', 'const', '$dynamicRef', '$recursiveRef'];
const CHOOSING = ['anyOf', 'oneOf', 'if', 'not', 'contains', 'dependentSchemas', 'dependencies'];
const APPLYING = ['allOf', 'anyOf', 'oneOf', 'not', 'if', 'then', 'else'];
const LENGTHS = ['minLength', 'maxLength'];

/** The keywords that look at more than the type. */
const BY_TYPE: Readonly<Record<string, readonly string[]>> = {
  string: ['pattern', ...LENGTHS],
  number: ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'multipleOf'],
  array: ['items', 'prefixItems', 'contains', 'minItems', 'maxItems', 'unevaluatedItems'],
  object: [
    ...['properties', 'required', 'additionalProperties', 'patternProperties', 'propertyNames'],
    ...[
      'minProperties',
      'maxProperties',
      'unevaluatedProperties',
      'dependencies',
      'dependentRequired',
      'dependentSchemas',
    ],
  ],
};

export function isFields(value: unknown): value is Fields {
  return (
    typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof ExactNumber)
  );
}

export function readingAt(root: Fields, path: Path): Reading {
  let schemas = withBranches([root], root);
  let [reach, isCompared]: [Path | undefined, boolean] = [undefined, false];
  const isChoosing = () => schemas.some((schema) => CHOOSING.some((one) => one in schema));
  for (const [depth, step] of path.entries()) {
    const compares = schemas.some((schema) => isComparing(schema, root));
    isCompared ||= compares;
    if (compares || isChoosing()) reach ??= path.slice(0, depth);
    schemas = withBranches(
      schemas.flatMap((schema) => membersOf(schema, step)),
      root,
    );
  }
  return { schemas, reach: reach ?? (isChoosing() ? path : undefined), isCompared };
}

/** Whether any of them names this type, or none names any. */
export function takes(schemas: readonly Fields[], type: string): boolean {
  const types = typesIn(schemas);
  return types.length === 0 || types.includes(type);
}

/** Whether two values of this type, and of this length if it is given, may get different verdicts. */
export function dependsOnValue(
  root: Fields,
  { schemas, isCompared }: Reading,
  type?: string,
  length?: number,
): boolean {
  if (type === 'null') return false;
  if (isCompared || schemas.some((schema) => isComparing(schema, root))) return true;
  const types = typesIn(schemas);
  if (type === undefined && types.length > 0) return true;
  // Repair reads a text as JSON where no text is taken.
  if (type === 'string' && !takes(schemas, type)) return true;
  if (type === 'number' && types.includes('integer')) return true;
  const keywords = type === undefined ? Object.values(BY_TYPE).flat() : (BY_TYPE[type] ?? []);
  const open = keywords.filter((keyword) => length === undefined || !LENGTHS.includes(keyword));
  return schemas.some((schema) => open.some((keyword) => restricts(keyword, schema[keyword])));
}

/** The only names that an object may have, if its schema lists them all in one place. */
export function closedKeys(root: Fields, path: Path): string[] | undefined {
  const [only, other] = readingAt(root, path).schemas;
  const isClosed = only?.additionalProperties === false && !only.patternProperties && !other;
  return isClosed ? Object.keys(Object(only.properties)) : undefined;
}

function typesIn(schemas: readonly Fields[]): unknown[] {
  return schemas.flatMap(({ type = [] }) => type);
}

function restricts(keyword: string, value: unknown): boolean {
  if (value === undefined || value === true) return false;
  if (value === 0) return !/^min[A-Z]/.test(keyword);
  return typeof value !== 'object' || Object.keys(value ?? {}).length > 0;
}

/** A reference that cannot be followed here may lead to anything. */
function isComparing(schema: Fields, root: Fields): boolean {
  if (schema.$ref !== undefined && resolveRef(schema.$ref, root) === undefined) return true;
  return schema.uniqueItems === true || COMPARING.some((one) => one in schema);
}

function membersOf(schema: Fields, step: string | number): unknown[] {
  const { properties, patternProperties, additionalProperties, unevaluatedProperties } = schema;
  const { items, prefixItems, additionalItems, unevaluatedItems, contains } = schema;
  if (typeof step === 'number')
    return [
      Object(prefixItems)[step],
      Array.isArray(items) ? items[step] : items,
      additionalItems,
      unevaluatedItems,
      contains,
    ];
  const own = Object.hasOwn(Object(properties), step)
    ? [Object(properties)[step]]
    : [additionalProperties, unevaluatedProperties];
  return [...own, ...Object.values(Object(patternProperties))];
}

function withBranches(given: readonly unknown[], root: Fields): Fields[] {
  const found = new Set(given.filter(isFields));
  // Iterating a set also visits what is added meanwhile, and each member once, so cycles end.
  for (const schema of found) {
    const dependent = [schema.dependentSchemas, schema.dependencies].flatMap((one) =>
      Object.values(Object(one)),
    );
    for (const branch of [
      resolveRef(schema.$ref, root),
      ...APPLYING.map((one) => schema[one]),
      ...dependent,
    ].flat())
      if (isFields(branch)) found.add(branch);
  }
  return [...found];
}
