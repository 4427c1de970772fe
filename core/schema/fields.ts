// Joins named fields, such as a class's `@Param`s, into one object schema, and wraps a JSON Schema as a zod schema.
import { isDeepStrictEqual } from 'node:util';
import { fromJsonSchema, type JsonSchemaType } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { type JsonObject, preview } from '../model/json.js';
import { isJsonSchema, type Schema } from '../model/schema.js';
import { listedInput } from './advertised.js';
import { type Fault, faultsOfAjv } from './problems.js';
import { SdkValidator } from './sdk-validator.js';
import { assertSchema, SchemaError, toJsonSchema } from './to-json-schema.js';
import { Validator } from './validator.js';

/** A schema in both forms: JSON Schema to advertise and repair by, zod to check with. */
export interface Checker {
  readonly json: JsonObject;
  readonly zod: z.ZodType;
}

export interface NamedSchema {
  readonly name: string;
  readonly schema: Schema;
  readonly description?: string;
}

/** One object schema with a property for each field. */
export function compileFields(fields: readonly NamedSchema[]): Checker & { readonly listed: JsonObject } {
  for (const field of fields) assertSchema(field.schema, field.name);
  const zod = z.object(Object.fromEntries(fields.map((field) => [field.name, toZod(field.schema)])));
  const json = toJsonSchema(zod, 'input');
  return { zod, json: withFields(json, fields), listed: withFields(listedInput(json), fields) };
}

/** Adds what zod does not know of: the descriptions, and the JSON Schemas as they were written. */
function withFields(json: JsonObject, fields: readonly NamedSchema[]): JsonObject {
  const properties = { ...(json.properties as Record<string, JsonObject>) };
  const root = { ...json, properties };
  for (const { name, schema, description } of fields) {
    const written = isJsonSchema(schema) ? embed(schema.json, name, root) : undefined;
    properties[name] = { ...(written ?? properties[name]), ...(description && { description }) };
  }
  return root;
}

/** Adjusts a parameter's `$ref`s, which are relative to its own schema, to work inside the tool's input schema. */
function embed(written: JsonObject, name: string, root: JsonObject): JsonObject {
  const text = JSON.stringify(written);
  if (!text.includes('"$ref":"#')) return written;
  const keywords = ['$defs', 'definitions'].filter((keyword) => written[keyword]);
  const clashes = keywords.some((keyword) =>
    Object.entries(written[keyword] as JsonObject).some(([key, schema]) => {
      const taken = (root[keyword] as JsonObject | undefined)?.[key];
      return taken !== undefined && !isDeepStrictEqual(taken, schema);
    }),
  );
  // Where it can, the schema stays as written, and the root gets a copy of its definitions.
  if (!clashes && !/"\$ref":"#(?!\/(\$defs|definitions)\/)/.test(text)) {
    for (const keyword of keywords) root[keyword] = Object.assign({}, root[keyword], written[keyword]);
    return written;
  }
  const step = name.replaceAll('~', '~0').replaceAll('/', '~1');
  return JSON.parse(text, (key, value) =>
    key === '$ref' && /^#(\/|$)/.test(value) ? `#/properties/${step}${value.slice(1)}` : value,
  );
}

/** A JSON Schema becomes a zod schema that asks Ajv. Throws a `SchemaError` if it does not compile. */
export function toZod(schema: Schema): z.ZodType {
  if (isJsonSchema(schema)) assertCompiles(schema.json);
  return toLazyZod(schema);
}

/** As `toZod`, but a JSON Schema is compiled at its first check. */
export function toLazyZod(schema: Schema): z.ZodType {
  if (!isJsonSchema(schema)) return schema;
  const { description: _, ...constraints } = schema.json;
  const validator = new Validator(schema.json, 'sdk');
  const checked = z.unknown().superRefine((value, context) => {
    if (value === undefined) return context.addIssue(`Its schema is ${preview(constraints, 400)}`);
    const found = validator.run(value, (errorsOf) => faultsOfAjv(errorsOf(value), value));
    const faults: Fault[] = Array.isArray(found)
      ? found
      : found.problems.map((advice) => ({ path: [], advice }));
    for (const { path, advice, valid } of faults)
      context.addIssue({ code: 'custom', path: [...path], message: advice, params: { validKeys: valid } });
  });
  if ('default' in schema.json) return checked.default(() => structuredClone(schema.json.default) as never);
  return schema.optional ? checked.optional() : checked.nonoptional();
}

/** A schema that an author wrote is compiled at once, as a client would compile it, so a mistake shows at startup. */
function assertCompiles(json: JsonObject): void {
  try {
    // The SDK's shared validator caches schemas by `$id`, and would mistake this one for an earlier one.
    const validator = JSON.stringify(json).includes('"$id"') ? new SdkValidator() : undefined;
    fromJsonSchema(json as JsonSchemaType, validator);
  } catch (error) {
    throw new SchemaError(`${preview(json)} is not a valid JSON Schema: ${(error as Error).message}.`);
  }
}
