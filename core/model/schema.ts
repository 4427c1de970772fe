// The schemas that plugins write: zod, or plain JSON Schema wrapped in `jsonSchema()`.
import type { z } from 'zod';

export type JsonSchemaObject = Record<string, unknown>;

const JSON_SCHEMA = Symbol.for('flowforge.jsonSchema');

/** A plain JSON Schema whose values have the type `T`. Made by {@link jsonSchema}. */
export interface JsonSchema<T = unknown> {
  readonly json: JsonSchemaObject;
  readonly optional?: true;
  /** Carries the type only; never set. */
  readonly value?: { readonly type: T };
}

export type Schema = z.ZodType | JsonSchema;

/** The type of a value that has passed the schema. */
export type Infer<S> = S extends z.ZodType ? z.output<S> : S extends JsonSchema<infer T> ? T : never;

/**
 * Takes a plain JSON Schema wherever a zod schema goes. It is advertised as written. A parameter is
 * required unless the schema has a `default` or `optional` is set.
 */
export function jsonSchema<T = unknown>(schema: JsonSchemaObject): JsonSchema<T>;
export function jsonSchema<T = unknown>(
  schema: JsonSchemaObject,
  options: { optional: true },
): JsonSchema<T | undefined>;
export function jsonSchema(json: JsonSchemaObject, options?: { optional: true }): JsonSchema {
  return Object.assign({ json }, options, { [JSON_SCHEMA]: true });
}

export function isJsonSchema(value: unknown): value is JsonSchema {
  return typeof value === 'object' && value !== null && JSON_SCHEMA in value;
}
