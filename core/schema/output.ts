// Builds a tool's `Output`: the schema that is advertised, and the function that checks structured results.
import type { Checked, Output } from '../model/entry.js';
import { parseJson, stringifyJson } from '../model/exact-json.js';
import type { JsonObject } from '../model/json.js';
import { isJsonSchema, type Schema } from '../model/schema.js';
import { listedOutput, listedZodOutput, withoutOldDialect } from './advertised.js';
import { asSchema } from './input.js';
import { jsonLossOf } from './json-loss.js';
import { dotted } from './path.js';
import { type Fault, faultsOfAjv } from './problems.js';
import { assertSchema, toJsonSchema } from './to-json-schema.js';
import { Validator } from './validator.js';
import { assertWellFormed } from './well-formed.js';
import { parserOf } from './zod-parse.js';

const MAX_PROBLEMS = 5;
const TOO_LONG =
  'zod cannot check a number of this length. Return it as a string, or write `output` as plain JSON Schema';

/** Throws a `SchemaError` if the schema cannot be served. `keepsDialect` keeps the `$schema` of a mounted tool. */
export function outputOf(given: Schema | JsonObject, { keepsDialect = false } = {}): Output {
  const schema = asSchema(given);
  assertSchema(schema);
  if (isJsonSchema(schema)) return plainOutput(schema.json, keepsDialect);
  const parse = parserOf(schema);
  return {
    advertised: listedZodOutput(toJsonSchema(schema, 'output')),
    async check(structured) {
      // Only what zod keeps is sent, and so only that has to be JSON.
      const parsed = await parse(structured);
      if ('issues' in parsed)
        return refusal(
          parsed.issues.map(({ path, message }) => ({
            path,
            advice: message.includes('ExactNumber') ? TOO_LONG : message,
          })),
        );
      const loss = jsonLossOf(parsed.value);
      return loss ? refusal([loss]) : parsed;
    },
  };
}

function plainOutput(json: JsonObject, keepsDialect: boolean): Output {
  assertWellFormed(json);
  const validator = new Validator(json, 'sdk');
  const listed = listedOutput(json);
  return {
    advertised: keepsDialect ? listed : withoutOldDialect(listed),
    async check(structured) {
      const loss = jsonLossOf(structured);
      if (loss) return refusal([loss]);
      // A client checks the JSON, in which a Date is a string and an undefined field is absent.
      const text = stringifyJson(structured);
      const value: unknown = JSON.parse(text);
      return validator.run(value, (errorsOf) => {
        const faults = faultsOfAjv(errorsOf(value), value);
        return faults.length > 0 ? refusal(faults) : { value: parseJson(text) };
      });
    },
  };
}

function refusal(faults: readonly Fault[]): Checked<never> {
  const describe = ({ path, advice, valid }: Fault) =>
    `${dotted(path) || 'result'}: ${valid ? 'It is not in the schema' : advice}`;
  const more = faults.length > MAX_PROBLEMS ? ['and more.'] : [];
  return { problems: [...faults.slice(0, MAX_PROBLEMS).map(describe), ...more] };
}
