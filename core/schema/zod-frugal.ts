import { z } from 'zod';
import { isObject, type JsonObject } from '../model/json.js';

export type Zod = z.core.$ZodType;
type Payload = z.core.ParsePayload;
type ParseContext = z.core.ParseContextInternal & { abortEarly?: boolean; failures?: number };

/** The most issues that one array or record gives, in a large value. */
export const MOST_ISSUES = 100;
/** After this many failures anywhere in a large value, each array and object stops at its first. */
const MOST_FAILURES = 1000;
/** Where a collection's definition has the schema that any number of members are checked by. */
const MEMBERS = ['element', 'rest', 'valueType', 'catchall'];
const BATCH = 5000;

export function isZod(value: unknown): value is Zod {
  return isObject(value) && '_zod' in value;
}

export function definitionOf(schema: Zod): JsonObject {
  return schema._zod.def as unknown as JsonObject;
}

/**
 * A schema that passes and gives the same values, but stops looking once it has found enough issues. Zod has no
 * setting for that, so this wraps `_zod.run`, by which each of its schemas calls those within it.
 */
export function frugalCopy(schema: Zod, copies = new Map<Zod, Zod>()): Zod {
  const copyOf = (child: Zod) => {
    const copy = copies.get(child) ?? frugalCopy(child, copies);
    copies.set(child, copy);
    return copy;
  };
  const definition = definitionOf(schema);
  const tally = { issues: 0 };
  const changes: JsonObject = {};
  for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(definition))) {
    if (key === 'options' || key === 'items') changes[key] = value.map(copyOf);
    else if (!isZod(value) || definition.type === 'lazy') continue;
    else changes[key] = MEMBERS.includes(key) ? skipping(frugalCopy(value, copies), tally) : copyOf(value);
  }
  // A schema can hold itself only through these two, which therefore stay lazy.
  if (definition.type === 'lazy') {
    changes.getter = () => copyOf((schema as z.core.$ZodLazy)._zod.innerType);
    changes._cachedInner = undefined;
  }
  if (definition.type === 'object') {
    const shape = definition.shape as Record<string, Zod>;
    const lazily = (key: string) => [key, { enumerable: true, get: () => copyOf(shape[key] as Zod) }];
    changes.shape = Object.defineProperties({}, Object.fromEntries(Object.keys(shape).map(lazily)));
  }
  const copyWith = (more = {}) => z.core.util.clone(schema, z.core.util.mergeDefs(definition, changes, more));
  if (definition.type === 'array') return batching(copyWith(), trimming(copyWith({ checks: [] }), tally));
  return Object.keys(changes).length > 0 ? trimming(copyWith(), tally) : copyWith();
}

/** Has `elements` parse a long array a part at a time, as zod would start every element's promise at once. */
function batching(array: Zod, elements: Zod): Zod {
  const inBatches = async (payload: Payload, all: unknown[], context: ParseContext) => {
    const parsed: unknown[] = [];
    for (let start = 0; start < all.length; start += BATCH) {
      const part = await elements._zod.run({ value: all.slice(start, start + BATCH), issues: [] }, context);
      for (const { path: [index, ...rest] = [], ...issue } of part.issues) {
        payload.issues.push({ ...issue, path: [start + Number(index), ...rest] } as z.core.$ZodRawIssue);
      }
      if (part.issues.length > 0) return aborted(payload);
      parsed.push(...(part.value as unknown[]));
    }
    return Object.assign(payload, { value: parsed });
  };
  const hasChecks = array._zod.run !== array._zod.parse;
  array._zod.parse = (payload, context) =>
    context.async && Array.isArray(payload.value) && payload.value.length > BATCH
      ? inBatches(payload, payload.value, context)
      : elements._zod.run(payload, context);
  if (!hasChecks) array._zod.run = array._zod.parse;
  return array;
}

/** Makes a collection's member pass unread once enough of those before it have failed. */
function skipping(member: Zod, tally: { issues: number }): Zod {
  const { run } = member._zod;
  member._zod.run = (payload, context: ParseContext) => {
    if (tally.issues === Infinity) return payload;
    const result = run(payload, context);
    if (result instanceof Promise || result.issues.length === 0) return result;
    tally.issues += result.issues.length;
    if (tally.issues < MOST_ISSUES && !context.abortEarly) return result;
    tally.issues = Infinity;
    return aborted(result);
  };
  return member;
}

/** Gives each run of a container a tally of its own, and cuts its list of issues short. */
function trimming(container: Zod, tally: { issues: number }): Zod {
  const { run } = container._zod;
  container._zod.run = (payload, context: ParseContext) => {
    const outer = tally.issues;
    tally.issues = 0;
    try {
      const result = run(payload, context);
      return result instanceof Promise ? result.then((late) => trim(late, context)) : trim(result, context);
    } finally {
      tally.issues = outer;
    }
  };
  return container;
}

function trim(result: Payload, context: ParseContext): Payload {
  if (result.issues.length === 0) return result;
  context.failures = (context.failures ?? 0) + 1;
  context.abortEarly = context.failures > MOST_FAILURES;
  return result.issues.splice(MOST_ISSUES).length > 0 ? aborted(result) : result;
}

/** Keeps the refinements further out from running on members that were never checked. */
function aborted(result: Payload): Payload {
  Object.assign(result.issues[0] ?? {}, { continue: false });
  return result;
}
