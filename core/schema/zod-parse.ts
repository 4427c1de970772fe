import { z } from 'zod';
import { isObject, type JsonObject } from '../model/json.js';
import { SMALL, sizeOf } from './size.js';

type Zod = z.core.$ZodType;
type Payload = z.core.ParsePayload;
type ParseContext = z.core.ParseContextInternal & { abortEarly?: boolean; failures?: number };

export type Issue = z.core.$ZodIssue;
export type Parsed = { readonly value: unknown } | { readonly issues: readonly Issue[] };

/** The most issues that one array or record gives, in a large value. */
const MOST_ISSUES = 100;
/** After this many failures anywhere in a large value, each array and object stops at its first. */
const MOST_FAILURES = 1000;
/** Where a collection's definition has the schema that any number of members are checked by. */
const MEMBERS = ['element', 'rest', 'valueType', 'catchall'];

/**
 * Parses by a zod schema. Zod keeps every issue that it finds, so a large value is parsed by a copy of the
 * schema that stops looking once it has found enough.
 */
export function parserOf(schema: Zod): (value: unknown) => Promise<Parsed> {
  let traits: { async: boolean; mayDouble: boolean } | undefined;
  let frugal: Zod | undefined;
  return async (value) => {
    traits ??= traitsOf(schema);
    let parser = schema;
    if (traits.mayDouble || sizeOf(value, SMALL) > SMALL) parser = frugal ??= frugalCopy(schema, new Map());
    const context = { async: traits.async };
    const running = parser._zod.run({ value, issues: [] }, context);
    const result = running instanceof Promise ? await running : running;
    if (result.issues.length === 0) return { value: result.value };
    const first = result.issues.slice(0, MOST_ISSUES);
    return { issues: first.map((issue) => z.core.util.finalizeIssue(issue, context, z.config())) };
  };
}

function isZod(value: unknown): value is Zod {
  return isObject(value) && '_zod' in value;
}

function definitionOf(schema: Zod): JsonObject {
  return schema._zod.def as unknown as JsonObject;
}

function traitsOf(root: Zod): { async: boolean; mayDouble: boolean } {
  const found = new Set([root]);
  for (const schema of found) {
    const { shape, getter, ...rest } = definitionOf(schema);
    const inner = getter ? (schema as z.core.$ZodLazy)._zod.innerType : undefined;
    const children = [inner, ...Object.values(shape ?? {}), ...Object.values(rest).flat()];
    for (const child of children.filter(isZod)) found.add(child);
  }
  const definitions = [...found].map(definitionOf);
  return {
    // Only the author's own functions can return a promise. Without any, zod runs its compiled code.
    async: definitions.some(
      ({ type, check, transform }) => transform || type === 'promise' || check === 'custom',
    ),
    // Both sides of an intersection report an issue, so a recursive one doubles it at each level.
    mayDouble: definitions.some(({ type }) => type === 'intersection'),
  };
}

function frugalCopy(schema: Zod, copies: Map<Zod, Zod>): Zod {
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
    else if (!isZod(value)) continue;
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
  const copy = z.core.util.clone(schema, z.core.util.mergeDefs(definition, changes));
  return Object.keys(changes).length > 0 ? trimming(copy, tally) : copy;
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
