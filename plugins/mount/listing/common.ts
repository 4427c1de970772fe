// Finds what several people's versions of one item have in common, so that nobody is shown another's text.
import { isDeepStrictEqual } from 'node:util';
import { fieldsOf, isJson, itemsOf, type Json } from '../json.js';

const MAX_DEPTH = 64;
const FEW = 4;
const NO_DESCRIPTION = 'The server describes this differently to each person.';

/** Gives what is common to one field's values, which differ. `undefined` leaves the field out. */
type Merger = (values: readonly unknown[], depth: number) => unknown;

/** Of tools, prompts or resources that share a name or URI, or of texts. */
export function commonOf(versions: readonly unknown[]): unknown {
  if (versions.length === 1) return versions[0];
  if (!versions.every(isJson)) return commonText(versions);
  const item = commonFields(versions, 0, {
    description: (texts) => commonText(texts) ?? NO_DESCRIPTION,
    inputSchema: commonSchema,
    annotations: (values, depth) => commonFields(values, depth),
    _meta: (values, depth) => commonFields(values, depth),
    arguments: commonArguments,
  });
  return { ...item, name: item.name ?? item.uri ?? item.uriTemplate };
}

/**
 * Whether `common` still holds after some versions were `added` to `all`, and perhaps others removed. This looks at a
 * few versions only. `false` means that all must be compared.
 */
export function stillCommon(
  common: unknown,
  all: readonly string[],
  added: readonly string[],
  hasRemoved: boolean,
): boolean {
  const gives = (versions: readonly unknown[]) => isDeepStrictEqual(commonOf(versions), common);
  const parsed = (texts: readonly string[]) => texts.map((json) => JSON.parse(json));
  if (all.length <= FEW || (added.length > 0 && !gives([common, ...parsed(added)]))) return false;
  // If a few have no more in common than that, neither have all.
  return !hasRemoved || gives(parsed(all.slice(0, FEW)));
}

/** The fields that are the same in all, and what `mergers` make of the others. */
function commonFields(values: readonly unknown[], depth: number, mergers: Record<string, Merger> = {}): Json {
  const objects = values.map(fieldsOf);
  const fields = [...new Set(objects.flatMap(Object.keys))].map((key) => {
    const all = objects.map((object) => (Object.hasOwn(object, key) ? object[key] : undefined));
    if (all.every((value) => isDeepStrictEqual(value, all[0]))) return [key, all[0]];
    const merge = depth < MAX_DEPTH && Object.hasOwn(mergers, key) ? mergers[key] : undefined;
    return [key, merge?.(all, depth + 1)];
  });
  return Object.fromEntries(fields.filter(([, value]) => value !== undefined));
}

/** The sentences that all have, or else the words that all begin with. */
function commonText(values: readonly unknown[]): string | undefined {
  if (!values.every((value) => typeof value === 'string')) return undefined;
  // Sorted, so that every replica gets the same text.
  const [first = '', ...others] = values.toSorted();
  const sentencesOf = (text: string) => text.split(/(?<=[.!?] |\n)/);
  const sets = others.map((text) => new Set(sentencesOf(text).map((sentence) => sentence.trim())));
  const shared = sentencesOf(first).filter((sentence) => sets.every((set) => set.has(sentence.trim())));
  // In sorted texts, whatever the first and the last begin with is in all.
  const last = (others.at(-1) ?? '').split(/(?<= )/);
  const words = first.split(/(?<= )/);
  const start = words.slice(
    0,
    Math.max(
      0,
      words.findIndex((word, index) => word !== last[index]),
    ),
  );
  return shared.join('').trim() || (start.length > 0 ? `${start.join('')}…` : undefined);
}

/** A keyword that differs, such as an `enum`, is left out. The server still checks each person's arguments. */
function commonSchema(schemas: readonly unknown[], depth: number): Json {
  const schema = commonFields(schemas, depth, {
    description: commonText,
    properties: commonSchemas,
    $defs: commonSchemas,
    definitions: commonSchemas,
    items: (all) => (all.every(isJson) ? commonSchema(all, depth + 1) : undefined),
    required: (all) => sharedItems(all.map(itemsOf)).sort(),
  });
  const count = (one: unknown) => Object.keys(fieldsOf(fieldsOf(one).properties)).length;
  // No guard could see a parameter that is left out, so it must not be sent either.
  return schemas.some((one) => count(one) > count(schema))
    ? { ...schema, additionalProperties: false }
    : schema;
}

/** Of the schemas that all have under one name. */
function commonSchemas(values: readonly unknown[], depth: number): Json {
  const maps = values.map(fieldsOf);
  const mergers = sharedItems(maps.map(Object.keys)).map((name) => [name, commonSchema]);
  return commonFields(maps, depth, Object.fromEntries(mergers));
}

/** Of a prompt's arguments. */
function commonArguments(values: readonly unknown[], depth: number): Json[] {
  const maps = values.map((list) => new Map(itemsOf(list).map((one) => [fieldsOf(one).name, one])));
  return sharedItems(maps.map((map) => [...map.keys()])).map((name) =>
    commonFields(
      maps.map((map) => map.get(name)),
      depth,
      { description: commonText },
    ),
  );
}

function sharedItems<T>([first = [], ...others]: readonly (readonly T[])[]): T[] {
  const sets = others.map((items) => new Set(items));
  return first.filter((item) => sets.every((set) => set.has(item)));
}
