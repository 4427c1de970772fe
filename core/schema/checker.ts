import { isDeepStrictEqual } from 'node:util';
import { fromJsonSchema, type JsonSchemaType } from '@modelcontextprotocol/server';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/server/validators/ajv';
import { z } from 'zod';
import { type JsonObject, preview } from '../model/json.js';
import { isJsonSchema, type Schema } from '../model/schema.js';
import { assertSchema, SchemaError, toJsonSchema } from './to-json-schema.js';

/** A schema in both forms: JSON Schema to advertise and repair by, zod to check with. */
export interface Checker {
  readonly json: JsonObject;
  readonly zod: z.ZodType;
}

export function compileSchema(schema: Schema, io: 'input' | 'output'): Checker {
  assertSchema(schema);
  return { json: toJsonSchema(schema, io), zod: toZod(schema) };
}

export interface NamedSchema {
  readonly name: string;
  readonly schema: Schema;
  readonly description?: string;
}

/** One object schema with a property for each field. */
export function compileFields(fields: readonly NamedSchema[]): Checker {
  for (const field of fields) assertSchema(field.schema, field.name);
  const zod = z.object(Object.fromEntries(fields.map((field) => [field.name, toZod(field.schema)])));
  const json = toJsonSchema(zod, 'input');
  const properties = json.properties as Record<string, JsonObject>;
  for (const field of fields) {
    const { name, schema, description } = field;
    const written = isJsonSchema(schema) ? embed(schema.json, name, json) : undefined;
    properties[name] = { ...(written ?? properties[name]), ...(description && { description }) };
  }
  return { json, zod };
}

/** A parameter's references start at its own root, and have to start at the object around it. */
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

export function toZod(schema: Schema): z.ZodType {
  if (!isJsonSchema(schema)) return schema;
  const { description: _, ...constraints } = schema.json;
  const validate = compileJsonSchema(schema.json);
  const checked = z.unknown().superRefine((value, context) => {
    const problem = value === undefined ? 'is required' : validate(value);
    if (problem) context.addIssue(`${problem}, by the schema ${preview(constraints, 400)}`);
  });
  if ('default' in schema.json) return checked.default(() => structuredClone(schema.json.default) as never);
  return schema.optional ? checked.optional() : checked.nonoptional();
}

function compileJsonSchema(json: JsonObject): (value: unknown) => string | undefined {
  try {
    // The shared validator remembers a schema by its $id, and would give another plugin's, or an outdated one.
    const validator = JSON.stringify(json).includes('"$id"') ? new AjvJsonSchemaValidator() : undefined;
    const { validate } = fromJsonSchema(json as JsonSchemaType, validator)['~standard'];
    return (value) => {
      const outcome = validate(value);
      const message = outcome instanceof Promise ? undefined : outcome.issues?.[0]?.message;
      return message?.slice(0, 2000).replace(/(^|, )data[/ ]/g, '$1');
    };
  } catch (error) {
    throw new SchemaError(`${preview(json)} is not a valid JSON Schema: ${(error as Error).message}.`);
  }
}
