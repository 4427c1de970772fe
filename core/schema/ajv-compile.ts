// Compiles a JSON Schema with Ajv, patched so that no schema makes a check take exponential time.
import { createRequire } from 'node:module';
import type { Ajv, ErrorObject, Options, ValidateFunction } from 'ajv';
import { canonicalJson, type JsonObject } from '../model/json.js';
import { dialectOf } from './keywords.js';
import { withinCpuTime } from './watchdog.js';

// `require`, so that Ajv loads at the first check and not at startup, and a check can stay synchronous.
const require = createRequire(import.meta.url);

const ENGINES = { 4: 'ajv', 7: 'ajv', 2019: 'ajv/dist/2019.js', 2020: 'ajv/dist/2020.js' };
const MAX_ERRORS = 200;

/** Returns the errors in a value. `size` is about how many values it holds. */
export type Validate = (value: unknown, size: number) => readonly ErrorObject[];

/** Each schema gets its own Ajv instance, because an instance never frees a schema and confuses two with one `$id`. */
export function compile(json: JsonObject, options: Options, mostMs: number): Validate {
  const cache = new ResultCache();
  const Engine: typeof Ajv = require(ENGINES[dialectOf(json)]);
  const ajv = new Engine({
    strict: false,
    logger: false,
    validateSchema: false,
    ownProperties: true,
    inlineRefs: false,
    multipleOfPrecision: 8,
    verbose: true,
    ...options,
    code: { optimize: false, process: withCache, ...options.code },
  });
  // Keeping track of what has been evaluated is slow, and throws for some unions with patternProperties.
  ajv.opts.unevaluated &&= JSON.stringify(json).includes('"unevaluated');
  if (options.validateFormats) require('ajv-formats')(ajv);
  // Ajv's own `uniqueItems` compares every pair of items, which is quadratic.
  ajv.removeKeyword('uniqueItems').addKeyword({
    keyword: 'uniqueItems',
    type: 'array',
    errors: false,
    error: { message: 'must NOT have duplicate items' },
    validate: (isAsked: boolean, items: unknown[]) =>
      !isAsked || new Set(items.map((item) => canonicalJson(item))).size === items.length,
  });
  const validate = withinCpuTime(mostMs, () => Object.assign(ajv, { cache }).compile(json));
  return (value, size) => {
    cache.reset(size);
    const errors = validate(value) ? [] : (validate.errors ?? []);
    cache.reset(0);
    return errors;
  };
}

/** Ajv generates a function for each `$ref` target. This rewrites its source to go through {@link ResultCache.wrap}. */
function withCache(source: string, compiled?: { validateName?: unknown }): string {
  const name = String(compiled?.validateName);
  const start = `return function ${name}(`;
  return `${source.replace(start, `const ${name} = self.cache.wrap(function (`)}); return ${name};`;
}

type Check = (data: unknown, place?: { instancePath?: string }) => boolean;
type Outcome = Pick<ValidateFunction, 'errors' | 'evaluated'> & { isValid: boolean; at: string | undefined };

/** Caches results during one check. Without it, a union whose branches share a `$ref` takes 2^n steps at depth n. */
class ResultCache {
  private readonly outcomes = new Map<Check, Map<unknown, Outcome>>();
  /** Caching costs memory, so it starts only after more checks than the value's size explains. */
  private uncachedChecks = 0;

  reset(size: number): void {
    this.outcomes.clear();
    this.uncachedChecks = 4 * size;
  }

  wrap(check: Check): Check {
    const wrapped: Check & Partial<Outcome> = (data, place) => {
      if (this.uncachedChecks-- > 0) return trimmed(check(data, place));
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
      if (!isValid) wrapped.errors = [...new Set(wrapped.errors)].slice(0, MAX_ERRORS);
      return isValid;
    };
    return wrapped;
  }
}

/** The state that Ajv's function leaves for its caller. It is copied, because the caller appends to it. */
function reportOf({ errors, evaluated }: Partial<Outcome>): Pick<Outcome, 'errors' | 'evaluated'> {
  const props = typeof evaluated?.props === 'object' ? { ...evaluated.props } : evaluated?.props;
  return { errors: errors && [...errors], evaluated: evaluated && { ...evaluated, props } };
}
