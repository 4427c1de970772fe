// Zod takes about 0.2 ms to write a small object as JSON Schema. Most parameters differ from an earlier one only in
// their description, so zod writes the first of each pattern, and the others are copies of that.
import { z } from 'zod';
import type { JsonObject } from '../model/json.js';
import { compileFields, type NamedSchema } from './checker.js';
import { definitionOf, isZod, type Zod } from './zod-frugal.js';

/** Their JSON Schema follows from their definition alone. A subclass, or another copy of zod, is not among them. */
const SIMPLE = new Set<unknown>([
  z.ZodString,
  z.ZodEmail,
  z.ZodURL,
  z.ZodUUID,
  z.ZodISODate,
  z.ZodISODateTime,
  z.ZodNumber,
  z.ZodNumberFormat,
  z.ZodBoolean,
  z.ZodEnum,
  z.ZodArray,
  z.ZodNullable,
  z.ZodOptional,
  z.ZodDefault,
]);
const MOST_PATTERNS = 2000;

/** By pattern: a parameter's JSON Schema as text, so that no two listings share a part. */
const written = new Map<string, { readonly text: string; readonly isRequired: boolean }>();

/** What `compileFields` would list for these parameters, if all are simple. */
export function listedSimply(params: readonly NamedSchema[]): JsonObject | undefined {
  const properties: JsonObject = {};
  const required: string[] = [];
  for (const { name, schema, description: given } of params) {
    const descriptions: string[] = [];
    // An object would put a name such as "1" first, and lose "__proto__".
    const pattern = /^[a-z]/i.test(name) && isZod(schema) ? patternOf(schema, descriptions) : undefined;
    if (pattern === undefined) return undefined;
    const { text, isRequired } = written.get(pattern) ?? write(pattern, { name, schema });
    const property: JsonObject = JSON.parse(text);
    const description = given || descriptions[0];
    if (description !== undefined) property.description = description;
    properties[name] = property;
    if (isRequired) required.push(name);
  }
  return required.length > 0
    ? { type: 'object', properties, required, additionalProperties: false }
    : { type: 'object', properties, additionalProperties: false };
}

/** The fields of a `z.object()` that says nothing beyond them. */
export function fieldsOf(schema: z.ZodType): NamedSchema[] | undefined {
  const { constr, toJSONSchema } = schema._zod;
  const { shape, catchall, checks } = definitionOf(schema);
  if (constr !== z.ZodObject || toJSONSchema || catchall || checks || schema.meta()) return undefined;
  return Object.entries(shape as Record<string, z.ZodType>).map(([name, field]) => ({ name, schema: field }));
}

function write(pattern: string, param: NamedSchema): { text: string; isRequired: boolean } {
  const { properties, required } = compileFields([param]).listed;
  const made = {
    text: JSON.stringify((properties as JsonObject)[param.name]),
    isRequired: Boolean(required),
  };
  if (written.size < MOST_PATTERNS) written.set(pattern, made);
  return made;
}

/** All that decides a schema's JSON Schema, less the parameter's own descriptions, which go to `own`, outermost first. */
function patternOf(schema: Zod, own?: string[]): string | undefined {
  const { constr, toJSONSchema } = schema._zod;
  if (!SIMPLE.has(constr) || toJSONSchema) return undefined;
  const meta = (schema as z.ZodType).meta();
  if (meta && (typeof meta.description !== 'string' || Object.keys(meta).length > 1)) return undefined;
  if (meta) own?.push(meta.description as string);
  const definition = definitionOf(schema);
  const isWrapper = definition.type === 'optional' || definition.type === 'default';
  const settings = settingsOf(definition, isWrapper ? own : undefined);
  return settings && `${meta ? (own ? '!' : JSON.stringify(meta)) : ''}${settings}`;
}

/** The definition of a schema or a check, as text. */
function settingsOf(definition: object, own?: string[]): string | undefined {
  let text = '(';
  for (const key in definition) {
    const value: unknown = definition[key as keyof object];
    // Functions word an error or judge a value, and JSON Schema shows neither.
    if (typeof value === 'function' && key !== 'defaultValue') continue;
    const part = partOf(key, value, own);
    if (part === undefined) return undefined;
    text += `${key}:${part},`;
  }
  return `${text})`;
}

function partOf(key: string, value: unknown, own?: string[]): string | undefined {
  if (typeof value === 'string' || key === 'entries') return JSON.stringify(value);
  if (key === 'innerType' || key === 'element') return patternOf(value as Zod, own);
  if (key === 'checks') {
    const checks = (value as z.core.$ZodCheck[]).map(({ _zod }) => settingsOf(_zod.def));
    return checks.includes(undefined) ? undefined : checks.join('');
  }
  const isPlain =
    typeof value === 'number' || typeof value === 'boolean' || value === undefined || value === null;
  return isPlain || (key === 'pattern' && value instanceof RegExp) ? String(value) : undefined;
}
