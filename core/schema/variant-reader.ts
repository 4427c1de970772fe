// Expands a JSON Schema's references and unions into a list of variants, and caches the result.
import { isObject, type JsonObject, listOf } from '../model/json.js';
import { resolve } from './branches.js';
import type { Path } from './path.js';
import {
  ANYTHING,
  both,
  either,
  elementSchema,
  ownVariant,
  propertySchema,
  takes,
  type Variant,
} from './variant.js';

/** Past this many, a schema's variants are merged into one that allows what any of them does. */
const MAX_VARIANTS = 256;
const LONGEST_CHAIN = 128;

/** Gives the ways in which a value can fit one of the schemas. */
export type VariantsOf = (schemas: readonly unknown[]) => readonly Variant[];

const readers = new WeakMap<JsonObject, VariantsOf>();
const UNKNOWN = [{ ...ANYTHING, others: true }];

/** Reads the schemas within one document. Each is read once, however its references chain, fan out or loop. */
export function variantsIn(root: JsonObject): VariantsOf {
  const reader = readers.get(root) ?? newReader(root);
  readers.set(root, reader);
  return reader;
}

function newReader(root: JsonObject): VariantsOf {
  const known = new WeakMap<JsonObject, readonly Variant[]>();

  function read(schema: unknown, chain: readonly unknown[]): readonly Variant[] {
    if (schema === false) return [];
    if (!isObject(schema)) return UNKNOWN;
    const remembered = known.get(schema);
    if (remembered) return remembered;
    if (chain.length > LONGEST_CHAIN || chain.includes(schema)) return UNKNOWN;
    const longer = [...chain, schema];
    const reference = schema.$ref ?? schema.$dynamicRef ?? schema.$recursiveRef;
    const variants = [
      ...(reference === undefined ? [] : [read(resolve(schema.$ref, root), longer)]),
      ...listOf(schema.allOf).map((part) => read(part, longer)),
      ...[schema.anyOf, schema.oneOf].filter(Array.isArray).map((union) => readAny(union, longer)),
    ].reduce(combine, [ownVariant(schema, root)]);
    known.set(schema, variants);
    return variants;
  }

  function readAny(schemas: readonly unknown[], chain: readonly unknown[]): readonly Variant[] {
    if (schemas.length === 1) return read(schemas[0], chain);
    const variants = [...new Set(schemas.flatMap((schema) => read(schema, chain)))];
    return variants.length > MAX_VARIANTS ? [either(variants)] : variants;
  }

  return (schemas) => readAny(schemas, []);
}

function combine(left: readonly Variant[], right: readonly Variant[]): readonly Variant[] {
  const isTooMany = left.length > 1 && left.length * right.length > MAX_VARIANTS / 4;
  const choices = isTooMany && right.length > 1 ? [either(right)] : right;
  return left.flatMap((a) => choices.map((b) => both(a, b))).filter(({ types }) => types?.size !== 0);
}

/** The variants of the value at `path`, which starts at the root or at `from`. */
export function variantsAlong(root: JsonObject, path: Path, from?: readonly Variant[]): readonly Variant[] {
  const variantsOf = variantsIn(root);
  const schemasAt = (holders: readonly Variant[], key: PropertyKey) =>
    typeof key === 'number'
      ? holders.filter((one) => takes(one, 'array')).map((one) => elementSchema(one, key))
      : holders.filter((one) => takes(one, 'object')).map((one) => propertySchema(one, String(key)));
  return path.reduce((holders, key) => variantsOf(schemasAt(holders, key)), from ?? variantsOf([root]));
}
