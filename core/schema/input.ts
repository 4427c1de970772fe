// Builds an entry's `Input`: the schema that is advertised, and the function that repairs and checks arguments.
import type { Checked, Input } from '../model/entry.js';
import { isObject, type JsonObject } from '../model/json.js';
import { isJsonSchema, jsonSchema, type Schema } from '../model/schema.js';
import { listedInput } from './advertised.js';
import { type Checker, compileFields, type NamedSchema } from './fields.js';
import { unicodeWords, withPortablePatterns } from './foreign-patterns.js';
import { describeProblems, faultsOfAjv, outcomeOf } from './problems.js';
import { isClean, repair } from './repair.js';
import { assertSchema, SchemaError, toJsonSchema } from './to-json-schema.js';
import { isUnlisted, nearMiss, type UnknownKeyRule, undeclared } from './unknown-keys.js';
import { Validator } from './validator.js';
import { assertWellFormed } from './well-formed.js';
import { parseEach, parserOf } from './zod-parse.js';

/** The input of a class: one property for each `@Param`. Throws a `SchemaError` if it cannot be served. */
export function inputOfParams(params: readonly NamedSchema[]): Input {
  const { listed, ...checker } = compileFields(params);
  const written = new Set<unknown>(
    params.filter(({ schema }) => isJsonSchema(schema)).map(({ name }) => name),
  );
  const isUnknownKey: UnknownKeyRule = (key, object) =>
    (written.has(object.param) ? nearMiss : undeclared)(key, object);
  return zodInput(checker, listed, isUnknownKey);
}

/** The input of a definition: one object schema. Throws a `SchemaError` if it cannot be served. */
export function inputOf(given: Schema | JsonObject, { isForeign = false } = {}): Input {
  const schema = asSchema(given);
  assertSchema(schema);
  const json = toJsonSchema(schema, 'input');
  if (json.type !== 'object') {
    throw new SchemaError(
      'it is not of type "object". Arguments have names: use z.object({ … }) or { "type": "object", "properties": { … } }.',
    );
  }
  if (isJsonSchema(schema)) return plainInput(json, isForeign);
  return zodInput(
    { json, zod: schema },
    listedInput({ ...json, properties: json.properties ?? {} }),
    undeclared,
  );
}

/** Checks HTTP headers, by their lower-case names. A problem never quotes a header, which may be a secret. */
export function headersCheck(
  headers: readonly NamedSchema[],
): (sent: JsonObject, depth: number) => Promise<Checked<JsonObject>> {
  const written = new Map(headers.map(({ name }) => [name.toLowerCase(), name]));
  const { json, zod } = compileFields(
    headers.map((header) => ({ ...header, name: header.name.toLowerCase() })),
  );
  const parse = parserOf(zod);
  return async (sent, depth) => {
    const { value, rounded } = repair(sent, json, depth);
    const parsed = await parse(value);
    if ('value' in parsed && rounded.length === 0) return parsed as Checked<JsonObject>;
    const faults = [
      ...rounded.map((path) => ({ path, message: 'it has an integer too long to be exact' })),
      ...('issues' in parsed ? parsed.issues : []),
    ];
    const problems = faults.map(({ path: [key], message }) => {
      const name = written.get(String(key));
      return Object.hasOwn(sent, String(key))
        ? `The ${name} header is wrong: ${message}.`
        : `The ${name} header is missing.`;
    });
    return { problems: [...new Set(problems)] };
  };
}

export function asSchema(schema: Schema | JsonObject): Schema {
  const isPlain = isObject(schema) && !isJsonSchema(schema) && !('_zod' in schema || '_def' in schema);
  return isPlain ? jsonSchema(schema) : (schema as Schema);
}

function zodInput({ json, zod }: Checker, advertised: JsonObject, isUnknownKey: UnknownKeyRule): Input {
  const parse = parserOf(zod);
  return {
    advertised,
    async check(sent, depth, listed) {
      const repaired = repair(sent, json, depth, isUnknownKey);
      const parsed = await parse(repaired.value);
      const checked = outcomeOf(parsed, repaired, json, listed) as Checked<JsonObject>;
      if ('value' in checked) return checked;
      const isByCode = 'issues' in parsed && parsed.issues.some(({ code }) => code === 'custom');
      return { ...checked, isByCode, others: () => parseEach(zod, repaired.value as JsonObject) };
    },
  };
}

function plainInput(json: JsonObject, isForeign: boolean): Input {
  assertWellFormed(json);
  const validator = new Validator(json, 'dialect', isForeign ? unicodeWords : undefined);
  return {
    advertised: isForeign ? withPortablePatterns(json) : json,
    check: async (sent, depth, listed = json) =>
      validator.run(sent, (errorsOf) => {
        const repaired = repair(sent, json, depth, nearMiss);
        const isValid = errorsOf(sent).length === 0;
        const errors = isValid ? [] : errorsOf(repaired.value);
        if (errors.length === 0 && isClean(repaired))
          return { value: isValid ? sent : (repaired.value as JsonObject) };
        const unlisted = repair(repaired.value, json, depth, isUnlisted).unknownKeys;
        const faults = faultsOfAjv(errors, repaired.value);
        const problems = describeProblems(repaired, faults, json, listed, unlisted);
        return { problems, others: async () => repaired.value as JsonObject };
      }),
  };
}
