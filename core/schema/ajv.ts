import { createRequire } from 'node:module';
import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv';
import { canonicalJson, type JsonObject } from '../model/json.js';
import { dialectOf } from './keywords.js';
import { withinCpuTime } from './watchdog.js';

// Required and not imported, so that Ajv loads at the first check, and a check can be synchronous.
const require = createRequire(import.meta.url);

const ENGINES = { 4: 'ajv', 7: 'ajv', 2019: 'ajv/dist/2019.js', 2020: 'ajv/dist/2020.js' };
const MOST_ERRORS = 200;

/** Gives what is wrong with a value of about that size. */
export type Validate = (value: unknown, size: number) => readonly ErrorObject[];

/** Each schema gets an Ajv of its own, as one keeps every schema for good and knows it by its `$id`. */
export function compile(json: JsonObject, options: Options, mostMs: number): Validate {
  const memory = new Memory();
  const Engine: typeof Ajv = require(ENGINES[dialectOf(json)]);
  const ajv = new Engine({
    strict: false,
    logger: false,
    validateSchema: false,
    ownProperties: true,
    inlineRefs: false,
    multipleOfPrecision: 8,
    verbose: true,
    code: { optimize: false, process: remembering },
    ...options,
  });
  // Keeping track of what has been evaluated is slow, and throws for some unions with patternProperties.
  ajv.opts.unevaluated &&= JSON.stringify(json).includes('"unevaluated');
  if (options.validateFormats) require('ajv-formats')(ajv);
  // Ajv's own compares every pair.
  ajv.removeKeyword('uniqueItems').addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    errors: false,
    error: { message: 'must NOT have duplicate items' },
    validate: (isAsked: boolean, items: unknown[]) =>
      !isAsked || new Set(items.map((item) => canonicalJson(item))).size === items.length,
  });
  const validate = withinCpuTime(mostMs, () => Object.assign(ajv, { memory }).compile(json));
  return (value, size) => {
    memory.reset(size);
    const errors = validate(value) ? [] : (validate.errors ?? []);
    memory.reset(0);
    return errors;
  };
}

/** Ajv makes a function of each schema that is referred to. This puts each behind {@link Memory.wrap}. */
function remembering(source: string, compiled?: { validateName?: unknown }): string {
  const name = String(compiled?.validateName);
  const start = `return function ${name}(`;
  return `${source.replace(start, `const ${name} = self.memory.wrap(function (`)}); return ${name};`;
}

type Check = (data: unknown, place?: { instancePath?: string }) => boolean;
type Outcome = Pick<ValidateFunction, 'errors' | 'evaluated'> & { isValid: boolean; at: string | undefined };

/** Where two branches of a union refer to one schema, Ajv checks a value twice: 2^n times, n levels down. */
class Memory {
  private readonly outcomes = new Map<Check, Map<unknown, Outcome>>();
  /** Nothing is remembered until there have been more checks than the value's size explains. */
  private freeChecks = 0;

  reset(size: number): void {
    this.outcomes.clear();
    this.freeChecks = 4 * size;
  }

  wrap(check: Check): Check {
    const wrapped: Check & Partial<Outcome> = (data, place) => {
      if (this.freeChecks-- > 0) return trimmed(check(data, place));
      const known = this.outcomes.get(check) ?? new Map<unknown, Outcome>();
      this.outcomes.set(check, known);
      const at = place?.instancePath;
      let outcome = known.get(data);
      if (!outcome || (!outcome.isValid && outcome.at !== at)) {
        outcome = { isValid: trimmed(check(data, place)), at, ...reportOf(wrapped) };
        known.set(data, outcome);
      }
      const { errors, evaluated } = reportOf(outcome);
      wrapped.errors = errors;
      Object.assign(wrapped.evaluated ?? {}, evaluated);
      return outcome.isValid;
    };
    const trimmed = (isValid: boolean) => {
      if (!isValid) wrapped.errors = [...new Set(wrapped.errors)].slice(0, MOST_ERRORS);
      return isValid;
    };
    return wrapped;
  }
}

/** What a check leaves for its caller. It is copied, since the caller adds to it. */
function reportOf({ errors, evaluated }: Partial<Outcome>): Pick<Outcome, 'errors' | 'evaluated'> {
  const props = typeof evaluated?.props === 'object' ? { ...evaluated.props } : evaluated?.props;
  return { errors: errors && [...errors], evaluated: evaluated && { ...evaluated, props } };
}
