import { badApi } from '../failures.js';
import { isObject, type JsonObject } from '../json.js';
import type { Containers } from './containers.js';

const MAX_DEPTH = 200;
/** In characters. Rewriting a text takes many times its size. */
const MAX_TEXT = 2_000_000;
/** What YAML's aliases may add to a document, in characters. A value counts as at least `VALUE_WEIGHT`. */
const MAX_ALIASED = 50_000_000;
const VALUE_WEIGHT = 10;

export interface Parsed {
  readonly root: unknown;
  /** Each object that has a `$ref`. */
  readonly referrers: ReadonlySet<JsonObject>;
  /** Each discriminator's `mapping`, whose values are references or the names of schemas. */
  readonly mappings: ReadonlySet<JsonObject>;
}

/** Reads JSON or YAML. A message never quotes the text, since a `$ref` may have named a file of secrets. */
export async function parse(bytes: Buffer, label: string, containers: Containers): Promise<Parsed> {
  // Neither format allows them, and neither parser says where they come from.
  if (bytes.includes(0))
    throw badApi('openapi-unreadable', `${label} has null bytes, as text in UTF-16 does. Save it as UTF-8.`);
  const text = new TextDecoder().decode(bytes);
  const root = /^\s*\{/.test(text)
    ? parseJson(text, label, containers)
    : await parseYaml(text, label, containers);
  const referrers = new Set<JsonObject>();
  const mappings = new Set<JsonObject>();
  let allowance = MAX_ALIASED + text.length * VALUE_WEIGHT;

  const visit = (value: unknown, depth: number): void => {
    const length = typeof value === 'string' ? value.length : 0;
    if (length > MAX_TEXT) throw tooLong(label);
    allowance -= VALUE_WEIGHT + length;
    if (allowance < 0) {
      throw badApi('openapi-too-large', `The aliases in ${label} expand to over 50 MB. Use $ref instead.`);
    }
    if (typeof value !== 'object' || value === null) return;
    if (depth > MAX_DEPTH) throw tooDeep(label);
    const object = value as JsonObject;
    if (typeof object.$ref === 'string') referrers.add(object);
    if (typeof object.propertyName === 'string' && isObject(object.mapping)) mappings.add(object.mapping);
    for (const key in object) {
      if (key.length > MAX_TEXT) throw tooLong(label);
      visit(object[key], depth + 1);
    }
  };
  visit(root, 1);
  return { root, referrers, mappings };
}

function parseJson(text: string, label: string, containers: Containers): unknown {
  containers.addThoseIn(text);
  try {
    return JSON.parse(text);
  } catch (error) {
    const position = /at position (\d+)/.exec((error as Error).message)?.[1];
    const place = position ? ` at line ${text.slice(0, Number(position)).split('\n').length}` : '';
    throw badApi('openapi-unreadable', `${label} is not valid JSON${place}. Mend it, or get a fresh copy.`);
  }
}

async function parseYaml(text: string, label: string, containers: Containers): Promise<unknown> {
  const yaml = await import('js-yaml');
  // The default schema would turn `2024-01-01` into a Date.
  const { merge } = Reflect.get(yaml, 'types');
  const settings = {
    schema: yaml.CORE_SCHEMA.extend({ implicit: [merge] }),
    json: true,
    maxTotalMergeKeys: 1_000_000,
    maxDepth: MAX_DEPTH,
    // Two nodes can make an object that is not reported, as in `[a: 1]`. So each node counts as half of one.
    listener: (event: string) => event === 'open' && containers.add(0.5),
  };
  try {
    return yaml.load(text, settings);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(label);
    if (!(error instanceof yaml.YAMLException)) throw error;
    if (error.reason.includes('maxDepth')) throw tooDeep(label);
    const place = error.mark ? ` at line ${error.mark.line + 1}` : '';
    throw badApi(
      'openapi-unreadable',
      `${label} is neither JSON nor YAML: ${error.reason.replace(/ ["!].*/s, '')}${place}. Mend it, or check that it is the document and not a page about it.`,
    );
  }
}

function tooLong(label: string): Error {
  return badApi('openapi-too-large', `${label} has a text of over two million characters. Shorten it.`);
}

function tooDeep(label: string): Error {
  return badApi(
    'openapi-too-deep',
    `${label} is nested over ${MAX_DEPTH} levels deep. Use $ref to flatten it.`,
  );
}
