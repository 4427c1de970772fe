// Reads a JSON Schema that may be malformed, and follows its `$ref`, `anyOf`, `oneOf` and `allOf`.
import { isObject, type JsonObject, listOf, memberOf } from '../model/json.js';

export const COMBINATORS = ['anyOf', 'oneOf', 'allOf'] as const;

/** Bounds the work for one parameter, however its references chain or fan out. */
const MAX_BRANCHES = 64;

/** Empty if the schema has no `properties`, or is malformed. */
export function propertiesOf(schema: unknown): JsonObject {
  return isObject(schema) && isObject(schema.properties) ? schema.properties : {};
}

export function hasType(schema: JsonObject, type: string): boolean {
  return schema.type === type || listOf(schema.type).slice(0, 7).includes(type);
}

/** The schemas that apply directly to the same value: the `$ref` target, and the members of each combinator. */
export function branchesOf(
  schema: JsonObject,
  root: JsonObject,
  limit = Number.POSITIVE_INFINITY,
): JsonObject[] {
  if (!isBranched(schema)) return [];
  const branches = COMBINATORS.flatMap((keyword) => listOf(schema[keyword]).slice(0, limit));
  return [resolve(schema.$ref, root), ...branches].filter(isObject);
}

/** A schema with its branches and theirs, so that a nullable or shared schema reads like a plain one. */
export function withBranches(schema: unknown, root: JsonObject): JsonObject[] {
  if (isObject(schema) && !isBranched(schema)) return [schema];
  return reachable([schema], (one) => branchesOf(one, root, MAX_BRANCHES));
}

/** Adds the schemas of an array's items, with their branches, however deeply the arrays nest. */
export function withItems(schemas: readonly JsonObject[], root: JsonObject): readonly JsonObject[] {
  if (schemas.every((one) => one.items === undefined)) return schemas;
  return reachable(schemas, (one) => [one.items, ...branchesOf(one, root, MAX_BRANCHES)]);
}

function isBranched({ $ref, anyOf, oneOf, allOf }: JsonObject): boolean {
  return ($ref ?? anyOf ?? oneOf ?? allOf) !== undefined;
}

function reachable(
  start: readonly unknown[],
  next: (schema: JsonObject) => readonly unknown[],
): JsonObject[] {
  const found = new Set(start.filter(isObject));
  for (const schema of found) {
    if (found.size >= MAX_BRANCHES) break;
    for (const other of next(schema)) if (isObject(other)) found.add(other);
  }
  return [...found];
}

/** Resolves a reference such as `#/$defs/order`. Any that is not a JSON Pointer into `root` gives `undefined`. */
export function resolve(ref: unknown, root: JsonObject): unknown {
  if (typeof ref !== 'string' || ref.length > 1024 || !/^#(?:\/|$)/.test(ref)) return undefined;
  return ref
    .split('/')
    .slice(1)
    .map((step) => decode(step).replaceAll('~1', '/').replaceAll('~0', '~'))
    .reduce<unknown>(memberOf, root);
}

function decode(segment: string): string {
  try {
    return decodeURIComponent(segment);
  } catch {
    return segment;
  }
}
