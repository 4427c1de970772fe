// Finds, describes or removes one parameter of an input schema, for the operator's `overrides`.
import { isObject, type JsonObject, listOf } from '../model/json.js';
import { COMBINATORS, propertiesOf, resolve } from './branches.js';
import { withKeywords } from './map-schemas.js';
import { elementSchema, type Variant } from './variant.js';
import { variantsIn } from './variant-reader.js';

/** A parameter's path, such as `['order', 'lines', 'sku']`. Arrays add no step. */
type NamePath = readonly string[];
type Change = (holder: JsonObject, key: string) => JsonObject;

/** Keywords whose schemas describe the same step of a path, so the search looks inside them. */
const SEARCHED = [...COMBINATORS, 'then', 'else', 'items', 'prefixItems'];
/** Ends the search of a schema whose references fan out without end. */
const MAX_REFERENCES = 500;

/** The schema with a new description for the parameter at `path`, or `undefined` if there is no such parameter. */
export function describeAt(root: JsonObject, path: NamePath, description: string): JsonObject | undefined {
  return edit(root, path, (holder, key) => {
    const properties = propertiesOf(holder);
    if (!Object.hasOwn(properties, key) || properties[key] === false) return holder;
    const described = { ...(properties[key] as JsonObject), description };
    return { ...holder, properties: { ...properties, [key]: described } };
  });
}

/** The schema without the parameter at `path`, or `undefined` if there is no such parameter. */
export function removeAt(root: JsonObject, path: NamePath): JsonObject | undefined {
  return edit(root, path, (holder, key) => {
    const { [key]: _, ...others } = propertiesOf(holder);
    const required = listOf(holder.required).filter((name) => name !== key);
    return withKeywords(holder, {
      ...(Object.hasOwn(propertiesOf(holder), key) && { properties: others }),
      ...(listOf(holder.required).includes(key) && { required: required.length > 0 ? required : undefined }),
    });
  });
}

/** The names of the parameters directly within the one at `path`. An empty path gives the outermost ones. */
export function namesAt(root: JsonObject, path: NamePath): string[] {
  const names = new Set<string>();
  edit(root, [...path, ''], (holder) => {
    for (const name of [...Object.keys(propertiesOf(holder)), ...listOf(holder.required)])
      names.add(String(name));
    return holder;
  });
  return [...names];
}

/** Whether the parameter at `path` is a list, and cannot be an object. */
export function isListAt(root: JsonObject, path: NamePath): boolean {
  const variants = variantsAt(root, path);
  const has = (type: string) => variants.some(({ types }) => types?.has(type));
  return has('array') && !has('object');
}

/** The variants that the parameter at `path` allows. */
export function variantsAt(root: JsonObject, path: NamePath): readonly Variant[] {
  const variantsOf = variantsIn(root);
  const withElements = (variants: readonly Variant[]) => {
    const found = new Set(variants);
    for (const variant of found) {
      if (variant.types?.has('array'))
        for (const inner of variantsOf([elementSchema(variant, 0)])) found.add(inner);
    }
    return [...found];
  };
  return path.reduce(
    (outer, key) => variantsOf(withElements(outer).map(({ properties }) => properties?.get(key) ?? false)),
    variantsOf([root]),
  );
}

/** Changes the parameter in every branch. A definition is copied into place first, as others may share it. */
function edit(root: JsonObject, path: NamePath, change: Change): JsonObject | undefined {
  let references = 0;

  function visit(schema: unknown, step: number, followed: readonly unknown[]): unknown {
    if (Array.isArray(schema)) {
      const list = schema.map((member) => visit(member, step, followed));
      return list.some((member, index) => member !== schema[index]) ? list : schema;
    }
    if (!isObject(schema)) return schema;
    const searched = SEARCHED.map((keyword) => [keyword, visit(schema[keyword], step, followed)]);
    const own = visitOwn(withKeywords(schema, Object.fromEntries(searched)), step);
    const target = resolve(schema.$ref, root);
    if (!isObject(target) || followed.includes(target) || ++references > MAX_REFERENCES) return own;
    const edited = visit(target, step, [...followed, target]) as JsonObject;
    return edited === target ? own : inlined(own, edited);
  }

  function visitOwn(schema: JsonObject, step: number): JsonObject {
    const key = path[step] ?? '';
    if (step === path.length - 1) return change(schema, key);
    const properties = propertiesOf(schema);
    if (!Object.hasOwn(properties, key)) return schema;
    const edited = visit(properties[key], step + 1, []);
    return edited === properties[key] ? schema : { ...schema, properties: { ...properties, [key]: edited } };
  }

  const edited = visit(root, 0, []) as JsonObject;
  return edited === root ? undefined : withoutUnusedDefinitions(edited, root);
}

/** Replaces a schema's `$ref` with a copy of its target. */
function inlined({ $ref: _, ...own }: JsonObject, target: JsonObject): JsonObject {
  const { $id, $anchor, $schema, $defs, definitions, ...copy } = target;
  const isNote = (keyword: string) => keyword === 'description' || keyword === 'title';
  const clashes = Object.keys(own).some((key) => !isNote(key) && key in copy && copy[key] !== own[key]);
  return clashes ? { ...own, allOf: [...listOf(own.allOf), copy] } : { ...copy, ...own };
}

/** Drops the definitions that the edit left unused. They would still show the old description or parameter. */
function withoutUnusedDefinitions(edited: JsonObject, original: JsonObject): JsonObject {
  const [before, after] = [original, edited].map(usedDefinitions);
  const kept = ['$defs', 'definitions'].flatMap((keyword) => {
    const all = Object.entries(isObject(edited[keyword]) ? edited[keyword] : {});
    const used = all.filter(([, schema]) => after?.has(schema) || !before?.has(schema));
    return used.length < all.length
      ? [[keyword, used.length > 0 ? Object.fromEntries(used) : undefined]]
      : [];
  });
  return withKeywords(edited, Object.fromEntries(kept));
}

function usedDefinitions(root: JsonObject): Set<unknown> {
  const used = new Set<unknown>([{ ...root, $defs: undefined, definitions: undefined }]);
  for (const schema of used) {
    const references = JSON.stringify(schema).matchAll(/"\$ref":"(#\/(?:\$defs|definitions)\/[^"/]+)/g);
    for (const [, reference] of references) used.add(resolve(reference, root) ?? true);
  }
  return used;
}
