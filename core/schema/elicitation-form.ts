// Turns the schema given to `ctx.elicit()` into an elicitation form, and checks the user's answer.
import type { Checked } from '../model/entry.js';
import { isObject, type JsonObject } from '../model/json.js';
import { isJsonSchema, type Schema } from '../model/schema.js';
import { listedInput } from './advertised.js';
import { toLazyZod } from './fields.js';
import { isSpecType } from './mcp.js';
import { outcomeOf } from './problems.js';
import { repair } from './repair.js';
import { assertSchema, toJsonSchema } from './to-json-schema.js';
import { parserOf } from './zod-parse.js';

/** What a user is asked to fill in. */
export interface Form {
  readonly requested: JsonObject;
  /** Repairs and checks an answer. Each problem is a short sentence. */
  check(content: JsonObject): Promise<Checked<unknown>>;
}

export function formOf(schema: Schema): Form {
  assertSchema(schema);
  const json = toJsonSchema(schema, 'input');
  return {
    requested: isJsonSchema(schema) ? json : flatForm(listedInput(json)),
    async check(content) {
      // A field that was not asked for is left out, and is no reason to ask again.
      const repaired = { ...repair(content, json, 2), unknownKeys: [] };
      const parsed = await parserOf(toLazyZod(schema))(repaired.value);
      return outcomeOf(parsed, repaired, json);
    },
  };
}

// MCP allows few keywords in a form. The others, such as `pattern`, are not sent but are still checked.
function flatForm({ properties, required }: JsonObject): JsonObject {
  if (!isObject(properties)) throw new TypeError('ctx.elicit() takes an object schema.');
  const fields = Object.entries(properties).map(([name, schema]) => {
    const { pattern: _, format, ...field } = schema as JsonObject;
    if (!isSpecType.PrimitiveSchemaDefinition(field)) {
      throw new TypeError(
        `ctx.elicit() takes a flat schema: make "${name}" a string, number, boolean or enum.`,
      );
    }
    return [
      name,
      isSpecType.StringSchema({ type: 'string', format }) && format ? { ...field, format } : field,
    ];
  });
  return {
    type: 'object',
    properties: Object.fromEntries(fields),
    ...(Array.isArray(required) && { required }),
  };
}
