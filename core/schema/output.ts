import type { Output } from '../model/entry.js';
import type { JsonObject } from '../model/json.js';
import type { Schema } from '../model/schema.js';
import { compileSchema } from './checker.js';
import { asSchema } from './input.js';

/** A tool's `output`. Throws a `SchemaError` if it cannot be served. */
export function outputOf(schema: Schema | JsonObject): Output {
  const { json, zod } = compileSchema(asSchema(schema), 'output');
  return {
    advertised: json,
    async check(structured) {
      const { data, error } = await zod.safeParseAsync(structured);
      if (!error) return { value: data };
      return {
        problems: error.issues
          .slice(0, 5)
          .map(({ path, message }) => `${path.join('.') || 'result'}: ${message}`),
      };
    },
  };
}
