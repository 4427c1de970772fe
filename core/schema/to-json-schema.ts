// Converts a zod schema to JSON Schema, and refuses types that JSON Schema cannot express.
import { z } from 'zod';
import { isObject, type JsonObject } from '../model/json.js';
import { isJsonSchema, type Schema } from '../model/schema.js';
import { DATE_KEYWORD } from './variant.js';

const INEXPRESSIBLE = new Set([
  'bigint',
  'custom',
  'file',
  'function',
  'map',
  'nan',
  'set',
  'symbol',
  'transform',
  'undefined',
  'void',
]);

/** A schema that cannot be served. `field` is the top-level property that it is in. */
export class SchemaError extends Error {
  constructor(
    message: string,
    readonly field?: string,
  ) {
    super(message);
  }
}

// Each schema is asked for its own metadata, since one from another copy of zod may have another registry.
// Without its `id`, a named schema is inlined.
const metadata = Object.assign(z.registry<JsonObject>(), {
  get(schema: z.core.$ZodType & { meta?: () => JsonObject | undefined }): JsonObject | undefined {
    const found = schema.meta?.() ?? z.globalRegistry.get(schema);
    if (!found || !('id' in found)) return found;
    const { id: _, ...rest } = found;
    return rest;
  },
});

export function assertSchema(schema: unknown, field?: string): asserts schema is Schema {
  if (isJsonSchema(schema) || (isObject(schema) && '_zod' in schema)) return;
  const cause = isObject(schema) && '_def' in schema ? 'is from zod 3' : 'is not a schema';
  throw new SchemaError(
    `${field ? `the schema of "${field}"` : 'it'} ${cause}. ` +
      "Use `import { z } from 'flowforge-mcp'`, or wrap a plain JSON Schema in jsonSchema().",
    field,
  );
}

/** JSON Schema 2020-12, without `$schema`. In an input schema, dates carry {@link DATE_KEYWORD}. */
export function toJsonSchema(schema: Schema, io: 'input' | 'output'): JsonObject {
  if (isJsonSchema(schema)) return schema.json;
  const { $schema: _, ...json } = z.toJSONSchema(schema, {
    io,
    metadata,
    unrepresentable: 'any',
    override({ zodSchema, jsonSchema, path }) {
      const { def } = zodSchema._zod;
      if (def.type === 'date') {
        Object.assign(
          jsonSchema,
          { type: 'string', format: 'date-time' },
          io === 'input' && { [DATE_KEYWORD]: true },
        );
      }
      if (INEXPRESSIBLE.has(def.type)) throw inexpressible(def.type, path);
      dropFlaggedPatterns(zodSchema, jsonSchema);
      // Every integer gets these bounds, which tell a model nothing.
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return json;
}

/** A `pattern` has no flags, so that of /^[a-z]+$/i would have clients refuse what zod takes. */
function dropFlaggedPatterns(schema: z.core.$ZodType, json: z.core.JSONSchema.BaseSchema): void {
  for (const { _zod } of [schema, ...(schema._zod.def.checks ?? [])]) {
    const { pattern } = _zod.def as { pattern?: RegExp };
    if (!pattern || !/[ims]/.test(pattern.flags)) continue;
    for (const holder of [json, ...(json.allOf ?? [])]) {
      if (holder.pattern === pattern.source) delete holder.pattern;
    }
  }
}

function inexpressible(type: string, path: readonly (string | number)[]): SchemaError {
  const fields = path.filter((_, index) => path[index - 1] === 'properties').map(String);
  return new SchemaError(
    `${fields.length > 0 ? `"${fields.join('.')}"` : 'it'} is a ${type}, which JSON Schema cannot express. ` +
      'Use a string, number, boolean, array or object, and convert it in run().',
    fields[0],
  );
}
