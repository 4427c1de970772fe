// Copies a zod schema so that it stops after a bounded number of issues. It patches zod's internals, so zod is pinned.
import { z } from 'zod';
import { isObject, type JsonObject } from '../model/json.js';

export type Zod = z.core.$ZodType;
type Payload = z.core.ParsePayload;
type ParseContext = z.core.ParseContextInternal & { abortEarly?: boolean; failures?: number };

/** The most issues that one array or record gives, in a large value. */
export const MAX_ISSUES = 100;
/** After this many failures anywhere in a large value, each array and object stops at its first. */
const MAX_FAILURES = 1000;
/** The keys of a collection's definition that hold the schema of its members. */
const MEMBERS = ['element', 'rest', 'valueType', 'catchall'];
const BATCH = 5000;

export function isZod(value: unknown): value is Zod {
  return isObject(value) && '_zod' in value;
}

export function definitionOf(schema: Zod): JsonObject {
  return schema._zod.def as unknown as JsonObject;
}

/**
 * A copy of the schema that accepts and returns the same values, but stops once it has enough issues. zod has no
 * setting for that, so this wraps `_zod.run`, through which each schema calls its children.
 */
export function withIssueLimit(schema: Zod, copies = new Map<Zod, Zod>()): Zod {
  const copyOf = (child: Zod) => {
    const copy = copies.get(child) ?? withIssueLimit(child, copies);
    copies.set(child, copy);
    return copy;
  };
  const definition = definitionOf(schema);
  const counter = { issues: 0 };
  const changes: JsonObject = {};
  for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(definition))) {
    if (key === 'options' || key === 'items') changes[key] = value.map(copyOf);
    else if (!isZod(value) || definition.type === 'lazy') continue;
    else
      changes[key] = MEMBERS.includes(key)
        ? skipAfterLimit(withIssueLimit(value, copies), counter)
        : copyOf(value);
  }
  // A schema can be recursive only through `z.lazy()` or a getter in an object's shape, so those are copied lazily.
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
  if (definition.type === 'array')
    return batchArray(copyWith(), limitIssues(copyWith({ checks: [] }), counter));
  return Object.keys(changes).length > 0 ? limitIssues(copyWith(), counter) : copyWith();
}

/** Parses a long array in batches, because zod would start every element's promise at once. */
function batchArray(array: Zod, elements: Zod): Zod {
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

/** Skips a collection's remaining members once enough earlier ones have failed. */
function skipAfterLimit(member: Zod, counter: { issues: number }): Zod {
  const { run } = member._zod;
  member._zod.run = (payload, context: ParseContext) => {
    if (counter.issues === Infinity) return payload;
    const result = run(payload, context);
    if (result instanceof Promise || result.issues.length === 0) return result;
    counter.issues += result.issues.length;
    if (counter.issues < MAX_ISSUES && !context.abortEarly) return result;
    counter.issues = Infinity;
    return aborted(result);
  };
  return member;
}

/** Counts issues separately for each run of a container, and truncates its list of issues. */
function limitIssues(container: Zod, counter: { issues: number }): Zod {
  const { run } = container._zod;
  container._zod.run = (payload, context: ParseContext) => {
    const outer = counter.issues;
    counter.issues = 0;
    try {
      const result = run(payload, context);
      return result instanceof Promise ? result.then((late) => trim(late, context)) : trim(result, context);
    } finally {
      counter.issues = outer;
    }
  };
  return container;
}

function trim(result: Payload, context: ParseContext): Payload {
  if (result.issues.length === 0) return result;
  context.failures = (context.failures ?? 0) + 1;
  context.abortEarly = context.failures > MAX_FAILURES;
  return result.issues.splice(MAX_ISSUES).length > 0 ? aborted(result) : result;
}

/** Marks the result as aborted, so that outer refinements do not run on members that were skipped. */
function aborted(result: Payload): Payload {
  Object.assign(result.issues[0] ?? {}, { continue: false });
  return result;
}
