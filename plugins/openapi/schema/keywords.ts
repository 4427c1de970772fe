import { asList, asText, isObject, type JsonObject } from '../json.js';

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']);
const MAX_EXAMPLE_LENGTH = 200;

type Read = (value: unknown) => unknown;

const number: Read = (value) => (Number.isFinite(value) ? value : undefined);
const count: Read = (value) => (Number.isInteger(value) && (value as number) >= 0 ? value : undefined);
const each = (keys: string, read: Read) => keys.split(' ').map((key): [string, Read] => [key, read]);

/** Each gives a keyword's value in a form that JSON Schema allows, or `undefined`. */
const KEYWORDS = new Map<string, Read>([
  ['type', knownTypes],
  ['enum', distinct],
  ['pattern', unicodePattern],
  ['example', shortExample],
  ['examples', (examples) => shortExample(asList(examples)[0])],
  ['multipleOf', (value) => (number(value) && (value as number) > 0 ? value : undefined)],
  ...each('title description format contentMediaType contentEncoding', asText),
  ...each('minLength minItems minProperties minContains maxLength maxItems maxProperties maxContains', count),
  ...each('minimum maximum exclusiveMinimum exclusiveMaximum', number),
  ...each('uniqueItems deprecated', (value) => value === true || undefined),
  ['const', (value) => value],
  ['default', (value) => (hasLongInteger(value) ? undefined : value)],
]);

/**
 * The keywords without subschemas of several schemas that apply to one value, as valid JSON Schema 2020-12.
 * Of two bounds the tighter wins, and otherwise the later schema. A keyword that is malformed is left out.
 */
export function plainKeywords(parts: readonly JsonObject[]): JsonObject {
  const merged = keywordsOf(parts[0] ?? {});
  for (const part of parts.slice(1)) {
    for (const [key, value] of Object.entries(keywordsOf(part))) {
      merged[key] = key in merged ? combine(key, merged[key], value) : value;
    }
  }
  // Documents often give an enum of another type than they declare, which no value could pass.
  const { type, enum: values } = merged;
  if (type && values && !asList(values).some((value) => hasType(value, type))) {
    if (type === 'array') delete merged.enum;
    else delete merged.type;
  }
  return merged;
}

function keywordsOf(part: JsonObject): JsonObject {
  const keywords: JsonObject = {};
  for (const key in part) {
    const value = KEYWORDS.get(key)?.(part[key]);
    if (value !== undefined) keywords[key === 'example' ? 'examples' : key] = value;
  }
  if (part.type === 'file') keywords.format = 'binary';
  if (part.exclusiveMinimum === true) rename(keywords, 'minimum', 'exclusiveMinimum');
  if (part.exclusiveMaximum === true) rename(keywords, 'maximum', 'exclusiveMaximum');
  return keywords;
}

function rename(keywords: JsonObject, from: string, to: string): void {
  if (from in keywords) keywords[to] = keywords[from];
  delete keywords[from];
}

function knownTypes(type: unknown): unknown {
  if (TYPES.has(type as string)) return type;
  const types = [...new Set([type].flat().map(typeName))].filter((name) => TYPES.has(name));
  return types.length > 1 ? types : types[0];
}

function distinct(values: unknown): unknown[] | undefined {
  const list = asList(values);
  if (list.length === 0) return undefined;
  return [...(list.every((value) => typeof value === 'string') ? new Set(list) : byJson(list).values())];
}

function shortExample(example: unknown): unknown[] | undefined {
  return example != null && JSON.stringify(example).length <= MAX_EXAMPLE_LENGTH ? [example] : undefined;
}

/** Parsing has rounded such a number, and a default may be sent. */
function hasLongInteger(value: unknown): boolean {
  if (typeof value === 'object' && value !== null) return Object.values(value).some(hasLongInteger);
  return typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;
}

export function allows(schema: JsonObject, type: string): boolean {
  return [schema.type].flat().includes(type);
}

function typeName(type: unknown): string {
  return type === 'file' ? 'string' : type === null ? 'null' : (asText(type)?.toLowerCase() ?? '');
}

function combine(key: string, earlier: unknown, later: unknown): unknown {
  if (/^(min|exclusiveMin)/.test(key)) return Math.max(earlier as number, later as number);
  if (/^(max|exclusiveMax)/.test(key)) return Math.min(earlier as number, later as number);
  if (key === 'type') {
    const [first, second] = [[earlier].flat(), [later].flat()];
    const allows = (types: unknown[], type: unknown) =>
      types.includes(type) || (type === 'integer' && types.includes('number'));
    const shared = [...new Set([...first, ...second])].filter(
      (type) => allows(first, type) && allows(second, type),
    );
    return shared.length > 1 ? shared : (shared[0] ?? later);
  }
  if (key !== 'enum') return later;
  const allowed = byJson(earlier);
  const shared = asList(later).filter((value) => allowed.has(JSON.stringify(value)));
  return shared.length > 0 ? shared : later;
}

function byJson(values: unknown): Map<string, unknown> {
  return new Map(asList(values).map((value) => [JSON.stringify(value), value]));
}

function hasType(value: unknown, type: unknown): boolean {
  const actual = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  return (
    type === actual ||
    [type].flat().some((name) => name === actual || (name === 'integer' && Number.isInteger(value)))
  );
}

/** Validators compile a pattern with the `u` flag, which refuses the needless escapes of other dialects. */
export function unicodePattern(pattern: unknown): string | undefined {
  // `/…/i` is a literal of some language: as a pattern it would refuse every value.
  if (typeof pattern !== 'string' || /^\/\^.*\/[a-z]*$/s.test(pattern)) return undefined;
  const hexEscapes = () =>
    pattern.replace(/\\(.)/gs, (escaped, character) =>
      /[ !"#%&',:;<=>@_`~-]/.test(character) ? `\\x${character.charCodeAt(0).toString(16)}` : escaped,
    );
  return compiles(pattern) ? pattern : [hexEscapes()].find(compiles);
}

function compiles(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, 'u'));
  } catch {
    return false;
  }
}

/** The same schema, accepting `null` too. */
export function withNull(schema: JsonObject): JsonObject {
  if (schema.allOf || schema.not || schema.if || 'const' in schema) {
    const { description, ...rest } = schema;
    return { ...(description !== undefined && { description }), anyOf: [rest, { type: 'null' }] };
  }
  const widened = { ...schema };
  if (schema.type) widened.type = [...new Set([schema.type, 'null'].flat())];
  if (schema.enum) widened.enum = [...new Set([...asList(schema.enum), null])];
  if (schema.anyOf && !asList(schema.anyOf).some((branch) => isObject(branch) && branch.type === 'null')) {
    widened.anyOf = [...asList(schema.anyOf), { type: 'null' }];
  }
  return widened;
}
