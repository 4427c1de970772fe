// Flattens a schema into its parts: itself, and every schema that applies to the same value through `$ref` or `allOf`.
import type { ApiDocument } from '../document/document.js';
import { OperationError } from '../errors.js';
import {
  asBoolean,
  asList,
  asObject,
  asTexts,
  isBlank,
  isObject,
  type JsonObject,
  objectAt,
  own,
  throwInvalidField,
} from '../json.js';
import { knownTypes, typesOf } from './keywords.js';
import type { TypeInfo } from './values.js';

const MAX_CHAIN = 100;

/** Lists each part once, after the parts that it extends. */
export function partsOf(sources: readonly unknown[], document: ApiDocument): JsonObject[] {
  const [first] = sources;
  if (sources.length === 1 && isObject(first) && !first.$ref && !first.allOf) return [first];
  const seen = new Set<unknown>();
  const parts: JsonObject[] = [];
  const add = (written: unknown, depth: number): void => {
    const source = isObject(written) ? written : shorthand(written);
    if (!source || seen.has(source)) return;
    if (depth > MAX_CHAIN)
      throw new OperationError(`One of its schemas builds on a chain of over ${MAX_CHAIN} others.`);
    seen.add(source);
    if (typeof source.$ref === 'string') add(document.resolveRef(source), depth + 1);
    for (const part of asList(source.allOf)) add(part, depth + 1);
    parts.push(source);
  };
  for (const source of sources) add(source, 0);
  return parts;
}

/** `items: string` stands for `items: { type: string }`. */
function shorthand(written: unknown): JsonObject | undefined {
  if (isBlank(written) || asBoolean(written) !== undefined) return undefined;
  return knownTypes(written) ? { type: written } : throwInvalidField('schema', written, 'an object');
}

/** For a keyword such as `properties`: each name, with its values from all the parts. */
export function collectByName(parts: readonly JsonObject[], keyword: string): Map<string, unknown[]> {
  const gathered = new Map<string, unknown[]>();
  for (const part of parts) {
    for (const [name, value] of Object.entries(objectAt(part, keyword))) {
      if (!gathered.get(name)?.push(value)) gathered.set(name, [value]);
    }
  }
  return gathered;
}

/** The names in `required`, and those of the properties that say `required: true`, as early drafts had it. */
export function requiredBy(
  parts: readonly JsonObject[],
  properties: ReadonlyMap<string, unknown[]>,
): string[] {
  const listed = parts.flatMap(({ required }) =>
    asBoolean(required) === undefined ? asTexts(required) : [],
  );
  const marked = [...properties].filter(([, sources]) =>
    sources.some((one) => asBoolean(asObject(one).required)),
  );
  return [...listed, ...marked.map(([name]) => name)];
}

/** The types by which to read these parts' `enum` or `default`. `around` are the unions that they are a branch of. */
export function typeInfoOf(
  parts: readonly JsonObject[],
  document: ApiDocument,
  around: readonly JsonObject[] = [],
): TypeInfo {
  const branches = parts.flatMap(({ oneOf, anyOf }) => [...asList(oneOf), ...asList(anyOf)]);
  const types = [parts, around].map(typesOf).find(({ length }) => length > 0);
  const ofBranches = () => {
    const each = branches.map((branch) => typesOf(partsOf([branch], document)));
    return each.some(({ length }) => length === 0) ? [] : [...new Set(each.flat())];
  };
  let items: TypeInfo | undefined;
  const inner = (sources: unknown[]) => typeInfoOf(partsOf(sources.filter(isObject), document), document);
  return {
    types: types ?? ofBranches(),
    member(key) {
      if (typeof key === 'number') {
        items ??= inner(parts.map((part) => part.items));
        return items;
      }
      const declared = parts.map((part) => own(objectAt(part, 'properties'), key)).filter(Boolean);
      return inner(declared.length > 0 ? declared : parts.map((part) => part.additionalProperties));
    },
  };
}
