import type { Checked, Input } from '../model/entry.js';
import { isObject, type JsonObject } from '../model/json.js';
import { isJsonSchema, jsonSchema, type Schema } from '../model/schema.js';
import { type Checker, compileFields, compileSchema, type NamedSchema } from './checker.js';
import { describeProblems } from './problems.js';
import { repair } from './repair.js';
import { advertised } from './to-json-schema.js';

/** The input of a class: one property for each `@Param`. Throws a `SchemaError` if it cannot be served. */
export function inputOfParams(params: readonly NamedSchema[]): Input {
  return inputBy(compileFields(params));
}

/** The input of a definition: one object schema. Throws a `SchemaError` if it cannot be served. */
export function inputOf(schema: Schema | JsonObject): Input {
  return inputBy(compileSchema(asSchema(schema), 'input'));
}

/** Checks HTTP headers, by their lower-case names. A problem never quotes a header, which may be a secret. */
export function headersCheck(
  headers: readonly NamedSchema[],
): (sent: JsonObject, depth: number) => Promise<Checked<JsonObject>> {
  const written = new Map(headers.map(({ name }) => [name.toLowerCase(), name]));
  const checker = compileFields(headers.map((header) => ({ ...header, name: header.name.toLowerCase() })));
  return async (sent, depth) => {
    const { data, error } = await checker.zod.safeParseAsync(repair(sent, checker.json, depth).value);
    if (!error) return { value: data as JsonObject };
    const problems = error.issues.map(({ path: [key], message }) => {
      const name = written.get(String(key));
      return Object.hasOwn(sent, String(key))
        ? `The ${name} header is wrong: ${message}.`
        : `The ${name} header is missing.`;
    });
    return { problems };
  };
}

export function asSchema(schema: Schema | JsonObject): Schema {
  const isPlain = isObject(schema) && !isJsonSchema(schema) && !('_zod' in schema || '_def' in schema);
  return isPlain ? jsonSchema(schema) : (schema as Schema);
}

function inputBy({ json, zod }: Checker): Input {
  const listed = advertised(json);
  return {
    advertised: listed,
    async check(sent, depth) {
      const repaired = repair(sent, json, depth);
      const { data, error } = await zod.safeParseAsync(repaired.value);
      if (!error && repaired.strays.length === 0) return { value: data as JsonObject };
      return { problems: describeProblems(repaired, error?.issues ?? [], listed) };
    },
  };
}
