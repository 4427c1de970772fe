import { asList, asText, isObject, type JsonObject } from '../json.js';

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']);
const MAX_EXAMPLE_LENGTH = 200;

const isNumber = (value: unknown): value is number => Number.isFinite(value);
const isCount = (value: unknown) => Number.isInteger(value) && (value as number) >= 0;
const isTrue = (value: unknown) => value === true;

/** Keywords that are copied if their value is one that JSON Schema allows. */
const COPIED = new Map<string, (value: unknown) => unknown>([
  ...['title', 'description', 'format', 'contentMediaType', 'contentEncoding'].map(
    (key) => [key, asText] as const,
  ),
  ...['minLength', 'minItems', 'minProperties', 'minContains'].map((key) => [key, isCount] as const),
  ...['maxLength', 'maxItems', 'maxProperties', 'maxContains'].map((key) => [key, isCount] as const),
  ...['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum'].map((key) => [key, isNumber] as const),
  ...['uniqueItems', 'deprecated'].map((key) => [key, isTrue] as const),
  ['multipleOf', (value) => isNumber(value) && value > 0],
  ['default', (value) => value !== undefined],
  ['const', (value) => value !== undefined],
]);

/**
 * The keywords without subschemas of several schemas that apply to one value, as valid JSON Schema 2020-12.
 * Of two bounds the tighter wins, and otherwise the later schema. A keyword that is malformed is left out.
 */
export function plainKeywords(parts: readonly JsonObject[]): JsonObject {
  const merged: JsonObject = {};
  for (const part of parts) {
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
  const types = [...new Set([part.type].flat().map(typeName))].filter((type) => TYPES.has(type));
  if (types.length > 0) keywords.type = types.length === 1 ? types[0] : types;
  for (const key in part) if (COPIED.get(key)?.(part[key])) keywords[key] = part[key];
  if (part.type === 'file') keywords.format = 'binary';

  for (const [flag, bound] of [
    ['exclusiveMinimum', 'minimum'],
    ['exclusiveMaximum', 'maximum'],
  ] as const) {
    if (part[flag] !== true || !(bound in keywords)) continue;
    keywords[flag] = keywords[bound];
    delete keywords[bound];
  }
  if (asList(part.enum).length > 0) keywords.enum = [...byJson(part.enum).values()];
  const pattern = unicodePattern(part.pattern);
  if (pattern) keywords.pattern = pattern;
  const example = part.example ?? asList(part.examples)[0];
  if (example != null && JSON.stringify(example).length <= MAX_EXAMPLE_LENGTH) keywords.examples = [example];
  return keywords;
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
  return [type].flat().some((name) => name === actual || (name === 'integer' && Number.isInteger(value)));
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
