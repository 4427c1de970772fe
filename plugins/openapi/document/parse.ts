// Parses one JSON or YAML file of a document within limits on size and depth, and collects its references.
import {
  decodeUtf8,
  EncodingError,
  foreignCommentLine,
  isCommentedJson,
  jsonProblem,
  parseJson,
  sizeOf,
  sizeOfJson,
  withoutComments,
} from 'flowforge-mcp';
import type { Type } from 'js-yaml';
import { configError } from '../errors.js';
import { asBoolean, asList, asObject, isObject, type JsonObject, Literal, spellingOf } from '../json.js';
import type { Spend } from './budgets.js';

const MAX_DEPTH = 200;
/** The longest string or key, in characters. Processing a string takes many times its size in memory. */
const MAX_TEXT = 2_000_000;
/** What YAML's aliases may add to a document, in characters. A value counts as at least `VALUE_WEIGHT`. */
const MAX_ALIASED = 50_000_000;
const VALUE_WEIGHT = 10;
const OBJECT_BYTES = sizeOf({});

/** YAML's `NULL` or `Null`. `parse` replaces each with null, or with its text in the `enum` of a string schema. */
class NullLiteral extends Literal {
  constructor(text: string) {
    super(text, false);
  }
}

export interface Parsed {
  readonly root: unknown;
  /** Each object that has a `$ref`. */
  readonly referrers: ReadonlySet<JsonObject>;
  /** Each discriminator's `mapping`, whose values are references or the names of schemas. */
  readonly mappings: ReadonlySet<JsonObject>;
}

/** Error messages never quote the text, since a `$ref` may have named a file of secrets. */
export async function parse(bytes: Buffer, label: string, spendMemory: Spend): Promise<Parsed> {
  const text = decode(bytes, label);
  const isJson = /^\s*\{/.test(text) || (/^\s*\//.test(text) && isCommentedJson(text));
  const root = isJson
    ? readJson(withoutComments(text), label, spendMemory)
    : await readYaml(text, label, spendMemory);
  const referrers = new Set<JsonObject>();
  const mappings = new Set<JsonObject>();
  let expansionLeft = MAX_ALIASED + text.length * VALUE_WEIGHT;

  const visit = (value: unknown, depth: number): void => {
    const length = typeof value === 'string' ? value.length : 0;
    if (length > MAX_TEXT) throw tooLong(label);
    expansionLeft -= VALUE_WEIGHT + length;
    if (expansionLeft < 0) {
      throw configError(
        'openapi-too-large',
        `The aliases in ${label} expand to over 50 MB. Use $ref instead.`,
      );
    }
    if (typeof value !== 'object' || value === null || value instanceof Literal) return;
    if (depth > MAX_DEPTH) throw tooDeep(label);
    const object = value as JsonObject;
    if (typeof object.$ref === 'string') referrers.add(object);
    if (typeof object.propertyName === 'string' && isObject(object.mapping)) mappings.add(object.mapping);
    if (typeof object.url === 'string') keepSpellingOfDefaults(asObject(object.variables));
    if (object.enum || object.const) keepSpellingOfNulls(object);
    for (const key in object) {
      if (key.length > MAX_TEXT) throw tooLong(label);
      if (object[key] instanceof NullLiteral) object[key] = null;
      visit(object[key], depth + 1);
    }
  };
  visit(root, 1);
  return { root, referrers, mappings };
}

function decode(bytes: Buffer, label: string): string {
  try {
    return decodeUtf8(bytes);
  } catch (error) {
    throw error instanceof EncodingError
      ? configError('openapi-unreadable', `${label} ${error.message}`)
      : error;
  }
}

function readJson(text: string, label: string, spendMemory: Spend): unknown {
  spendMemory(sizeOfJson(text));
  const needsLiteral = (number: string) => {
    if (isPlain(number, Number(number))) return false;
    // A `Literal` costs two objects: a temporary one during parsing, and the one that is kept.
    spendMemory(2 * OBJECT_BYTES);
    return true;
  };
  try {
    return parseJson(text, (number) => new Literal(number, Number(number)), needsLiteral);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(label);
    if (!(error instanceof SyntaxError)) throw error;
    throw configError(
      'openapi-unreadable',
      `${label} is not valid JSON${jsonProblem(text)}. Mend it, or get a fresh copy.`,
    );
  }
}

async function readYaml(text: string, label: string, spendMemory: Spend): Promise<unknown> {
  const yaml = await import('js-yaml');
  // The default schema would turn `2024-01-01` into a Date.
  const { merge, int, float, bool, null: nothing } = Reflect.get(yaml, 'types');
  const keepingSpelling = (type: Type & { tag: string }) =>
    new yaml.Type(type.tag, {
      kind: 'scalar',
      resolve: type.resolve,
      construct: (spelling: string) => scalar(spelling, type.construct(spelling)),
    });
  const nulls = new yaml.Type(nothing.tag, {
    kind: 'scalar',
    resolve: nothing.resolve,
    construct: (spelling: string | null) => (spelling?.startsWith('N') ? new NullLiteral(spelling) : null),
  });
  const implicit = [merge, nulls, ...[int, float, bool].map(keepingSpelling)];
  const settings = {
    schema: yaml.CORE_SCHEMA.extend({ implicit }),
    json: true,
    maxTotalMergeKeys: 1_000_000,
    maxDepth: MAX_DEPTH,
    // The listener is not told of implicit objects, as in `[a: 1]`. Each takes two nodes, so a node costs half an
    // object.
    listener: (event: string) => event === 'open' && spendMemory(OBJECT_BYTES / 2),
  };
  try {
    return yaml.load(text, settings);
  } catch (error) {
    if (error instanceof RangeError) throw tooDeep(label);
    if (!(error instanceof yaml.YAMLException)) throw error;
    if (error.reason.includes('maxDepth')) throw tooDeep(label);
    const comment = error.mark && foreignCommentLine(text, error.mark.line + 1);
    const place = error.mark ? ` at line ${comment ?? error.mark.line + 1}` : '';
    const cause = comment ? 'a comment that does not start with #' : error.reason.replace(/ ["!].*/s, '');
    throw configError(
      'openapi-unreadable',
      `${label} is neither JSON nor YAML: ${cause}${place}. Mend it, or check that it is the document and not a page about it.`,
    );
  }
}

function scalar(spelling: string, value: number | boolean): unknown {
  return isPlain(spelling, value) ? value : new Literal(spelling, value);
}

/**
 * Whether the value can be kept without its spelling. Past 2^53 a double may print the same and still be another
 * number.
 */
function isPlain(spelling: string, value: number | boolean): boolean {
  return String(value) === spelling && Math.abs(Number(value)) <= Number.MAX_SAFE_INTEGER;
}

/** A server's variables go into its URL as text, such as the version `1.10`. */
function keepSpellingOfDefaults(variables: JsonObject): void {
  for (const variable of Object.values(variables).map(asObject)) {
    if (variable.default instanceof Literal) variable.default = variable.default.text;
  }
}

function keepSpellingOfNulls(schema: JsonObject): void {
  const types = asList(schema.type).map((type) => (spellingOf(type) ?? 'null').toLowerCase());
  if (!types.includes('string') || types.includes('null') || asBoolean(schema.nullable)) return;
  const spelled = (value: unknown) => (value instanceof NullLiteral ? value.text : value);
  for (const key of ['enum', 'const', 'default', 'example', 'examples']) {
    const value = schema[key];
    if (key in schema) schema[key] = Array.isArray(value) ? value.map(spelled) : spelled(value);
  }
}

function tooLong(label: string): Error {
  return configError('openapi-too-large', `${label} has a text of over two million characters. Shorten it.`);
}

function tooDeep(label: string): Error {
  return configError(
    'openapi-too-deep',
    `${label} is nested over ${MAX_DEPTH} levels deep. Use $ref to flatten it.`,
  );
}
