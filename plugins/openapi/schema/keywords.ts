// Normalises and merges the schema keywords that have no subschemas, such as `type`, `enum` and `minimum`.
import {
  asBoolean,
  asList,
  asText,
  booleanAt,
  isBlank,
  isObject,
  type JsonObject,
  numberAt,
  own,
  spellingOf,
  throwInvalidField,
} from '../json.js';
import { asTyped, type TypeInfo, typeValues, type ValueEncoding } from './values.js';

const TYPES = new Set(['string', 'number', 'integer', 'boolean', 'array', 'object', 'null']);
const TYPE_ALIASES = {
  ...{ int: 'integer', int32: 'integer', int64: 'integer', long: 'integer' },
  ...{ float: 'number', double: 'number', decimal: 'number', bool: 'boolean', file: 'string' },
};

type KeywordReader = (part: JsonObject, key: string) => unknown;

const numberIf =
  (isValid: (value: number) => boolean): KeywordReader =>
  (part, key) => {
    const value = numberAt(part, key);
    return value !== undefined && Number.isFinite(value) && isValid(value) ? value : undefined;
  };
const number = numberIf(() => true);
const count = numberIf((value) => Number.isInteger(value) && value >= 0);
const each = (keys: string, read: KeywordReader) =>
  keys.split(' ').map((key): [string, KeywordReader] => [key, read]);

/** Each gives a keyword's value in a form that JSON Schema allows, or `undefined`. */
const KEYWORDS = new Map<string, KeywordReader>([
  ['type', ({ type }) => knownTypes(type)],
  ['enum', ({ enum: values }) => choices(values)],
  ['pattern', ({ pattern }) => unicodePattern(spellingOf(pattern))],
  ['example', ({ example }) => (example == null ? undefined : [example])],
  [
    'examples',
    ({ examples }) => (Array.isArray(examples) && examples[0] != null ? [examples[0]] : undefined),
  ],
  ['multipleOf', numberIf((value) => value > 0)],
  ...each('title description format contentMediaType contentEncoding', (part, key) => asText(part[key])),
  ...each('minLength minItems minProperties minContains maxLength maxItems maxProperties maxContains', count),
  ...each('minimum maximum', number),
  ...each('exclusiveMinimum exclusiveMaximum', (part, key) =>
    isFlag(part[key]) ? undefined : number(part, key),
  ),
  ...each('uniqueItems writeOnly', (part, key) => booleanAt(part, key) || undefined),
  ['deprecated', (part) => isDeprecated(part) || undefined],
  ...each('const default', (part, key) => part[key]),
]);

/**
 * Merges the keywords of several schemas that apply to one value. Of two bounds the tighter wins, and otherwise the
 * later schema. `typeInfoOf` is called only for `enum`, `const`, `default` or examples.
 */
export function plainKeywords(
  parts: readonly JsonObject[],
  typeInfoOf: () => TypeInfo,
  encoding: ValueEncoding,
): JsonObject {
  const merged = keywordsOf(parts[0] ?? {});
  for (const part of parts.slice(1)) {
    for (const [key, value] of Object.entries(keywordsOf(part))) {
      merged[key] = key in merged ? combine(key, merged[key], value, typeInfoOf) : value;
    }
  }
  // The host treats `format: password` or `writeOnly` as secret, and a later part may have replaced the format.
  if (merged.format !== 'password' && parts.some(isSecret)) merged.writeOnly = true;
  if (merged.enum || merged.examples || 'const' in merged || 'default' in merged)
    typeValues(merged, typeInfoOf(), encoding);
  if (merged.enum) merged.enum = distinct(asList(merged.enum));
  // An enum that cannot be read as the declared type would let no value pass.
  const { type, enum: values } = merged;
  if (type && values && !asList(values).some((value) => hasType(value, type))) {
    if (type === 'array') delete merged.enum;
    else delete merged.type;
  }
  return merged;
}

export function isSecret(schema: JsonObject): boolean {
  return asBoolean(schema.writeOnly) === true || asText(schema.format)?.toLowerCase() === 'password';
}

/** Some documents put a reason or a date in `deprecated`, in place of `true`. */
export function isDeprecated({ deprecated }: JsonObject): boolean {
  return !isBlank(deprecated) && asBoolean(deprecated) !== false;
}

/** The types that all of these schemas allow. Empty if they name none. */
export function typesOf(parts: readonly JsonObject[]): unknown[] {
  const declared = parts.map(({ type }) => knownTypes(type)).filter(Boolean);
  return declared.length === 0 ? [] : [declared.reduce(sharedTypes)].flat();
}

function keywordsOf(part: JsonObject): JsonObject {
  const keywords: JsonObject = {};
  for (const key in part) {
    const value = KEYWORDS.get(key)?.(part, key);
    if (value !== undefined) keywords[key === 'example' ? 'examples' : key] = value;
  }
  if (keywords.type === 'string' && asText(part.type)?.toLowerCase() === 'file') keywords.format = 'binary';
  if (isFlag(part.exclusiveMinimum, true)) rename(keywords, 'minimum', 'exclusiveMinimum');
  if (isFlag(part.exclusiveMaximum, true)) rename(keywords, 'maximum', 'exclusiveMaximum');
  return keywords;
}

/** Before OpenAPI 3.1, an exclusive bound is a boolean beside the bound. 0 and 1 are bounds themselves. */
function isFlag(value: unknown, wanted?: boolean): boolean {
  const flag = value === undefined || /\d/.test(spellingOf(value) ?? '') ? undefined : asBoolean(value);
  return flag !== undefined && (wanted ?? flag) === flag;
}

function rename(keywords: JsonObject, from: string, to: string): void {
  if (from in keywords) keywords[to] = keywords[from];
  delete keywords[from];
}

export function knownTypes(type: unknown): unknown {
  if (TYPES.has(type as string)) return type;
  const types = [...new Set([type].flat().map(typeName))].filter((name) => TYPES.has(name));
  return types.length > 1 ? types : types[0];
}

function choices(values: unknown): unknown[] | undefined {
  if (isBlank(values)) return undefined;
  return Array.isArray(values) ? values : throwInvalidField('enum', values, 'a list');
}

function distinct(list: unknown[]): unknown[] {
  if (list.every((value) => typeof value === 'string')) return [...new Set(list)];
  return [...new Map(list.map((value) => [JSON.stringify(value), value])).values()];
}

export function allows(schema: JsonObject, type: string): boolean {
  return [schema.type].flat().includes(type);
}

function typeName(type: unknown): string {
  const name = type === null ? 'null' : (asText(type)?.toLowerCase() ?? '');
  return String(own(TYPE_ALIASES, name) ?? name);
}

function combine(key: string, earlier: unknown, later: unknown, typeInfoOf: () => TypeInfo): unknown {
  if (/^(min|exclusiveMin)/.test(key)) return Math.max(earlier as number, later as number);
  if (/^(max|exclusiveMax)/.test(key)) return Math.min(earlier as number, later as number);
  if (key === 'type') return sharedTypes(earlier, later);
  if (key !== 'enum') return later;
  const typeInfo = typeInfoOf();
  const json = (value: unknown) => JSON.stringify(asTyped(value, typeInfo));
  const allowed = new Set(asList(earlier).map(json));
  const shared = asList(later).filter((value) => allowed.has(json(value)));
  return shared.length > 0 ? shared : later;
}

function sharedTypes(earlier: unknown, later: unknown): unknown {
  const [first, second] = [[earlier].flat(), [later].flat()];
  const allows = (types: unknown[], type: unknown) =>
    types.includes(type) || (type === 'integer' && types.includes('number'));
  const shared = [...new Set([...first, ...second])].filter(
    (type) => allows(first, type) && allows(second, type),
  );
  return shared.length > 1 ? shared : (shared[0] ?? later);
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
  // `/^…/i` is a regex literal with its delimiters. As a pattern it would refuse every value.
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
