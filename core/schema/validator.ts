// Checks values against a plain JSON Schema.
import type { CodeOptions, ErrorObject, Options } from 'ajv';
import { clip, type JsonObject } from '../model/json.js';
import { compile, type Validate } from './ajv-compile.js';
import { modernized } from './dialect.js';
import { dialectOf } from './keywords.js';
import { mapSchemas, withKeywords } from './map-schemas.js';
import { FEW_VALUES, valuesToCheck } from './value-count.js';
import { checkLimit, withinCpuTime } from './watchdog.js';

/** Keywords that can make even a small schema slow on a small value. */
const MAY_BE_SLOW = /"(\$ref|\$dynamicRef|\$recursiveRef|pattern|patternProperties)":/;
const SMALL_SCHEMA_BYTES = 20_000;

/** A check gets all of `limits.checkMs` for this many values, or a schema of ten times as many bytes. */
const MANY_VALUES = 50_000;

export type ErrorsOf = (value: unknown) => readonly ErrorObject[];

/**
 * Validates values against an untrusted JSON Schema. It is compiled on first use, and a check that would hang or
 * overflow the stack ends with a problem instead.
 */
export class Validator {
  private readonly compiled = new Map<string, Validate | Error>();
  private traits: { readonly bytes: number; readonly mayBeSlow: boolean } | undefined;

  /** `sdk` reads it as the SDK's clients do: `format` is checked, and so are the keywords beside any `$ref`. */
  constructor(
    private readonly json: JsonObject,
    private readonly reading: 'dialect' | 'sdk',
    private readonly regExp?: CodeOptions['regExp'],
  ) {}

  /** Runs `work`, which checks `value` or a repair of it, and may be started more than once. */
  run<T>(value: unknown, work: (errorsOf: ErrorsOf) => T): T | { readonly problems: string[] } {
    try {
      const size = valuesToCheck(value);
      const validate = this.validateFor(size);
      const task = () => work((checked) => validate(checked, size));
      this.traits ??= traitsOf(JSON.stringify(this.json));
      const { bytes, mayBeSlow } = this.traits;
      return mayBeSlow || size > FEW_VALUES ? withinCpuTime(allowedMs(size, bytes), task) : task();
    } catch (error) {
      const reason =
        error instanceof RangeError ? 'the schema loops or is too large' : (error as Error).message;
      return { problems: [`It cannot be checked against its schema: ${clip(reason)}.`] };
    }
  }

  /** A large value is checked up to its first error, unless the code for that nests too deep to compile. */
  private validateFor(size: number): Validate {
    const preferred = this.compile(size <= FEW_VALUES);
    const validate = preferred instanceof RangeError ? this.compile(true) : preferred;
    if (validate instanceof Error) throw validate;
    return validate;
  }

  private compile(allErrors: boolean): Validate | Error {
    // What ran out of time is tried again once the limit has changed.
    const key = `${allErrors} ${checkLimit()}`;
    let validate = this.compiled.get(key);
    if (validate) return validate;
    const ignoresSiblings = this.reading === 'dialect' && dialectOf(this.json) <= 7;
    const options: Options = {
      allErrors,
      validateFormats: this.reading === 'sdk',
      ignoreKeywordsWithRef: ignoresSiblings,
      code: this.regExp && { regExp: this.regExp },
    };
    try {
      const json = modernized(this.json);
      validate = compile(ignoresSiblings ? mapSchemas(json, untypedReference) : json, options, checkLimit());
    } catch (error) {
      validate = error as Error;
    }
    this.compiled.set(key, validate);
    return validate;
  }
}

/** The schema counts too, since Node compiles Ajv's code for it only as the first check runs. */
function allowedMs(size: number, schemaBytes: number): number {
  return checkLimit() * Math.min(0.1 + (size + schemaBytes / 10) / MANY_VALUES, 1);
}

function traitsOf(text: string) {
  return { bytes: text.length, mayBeSlow: text.length > SMALL_SCHEMA_BYTES || MAY_BE_SLOW.test(text) };
}

/** Draft 7 ignores the keywords beside a `$ref`, but Ajv still checks `type` there, so this removes it. */
function untypedReference(schema: JsonObject): JsonObject {
  return schema.$ref ? withKeywords(schema, { type: undefined, nullable: undefined }) : schema;
}
