import { z } from 'zod';
import { type JsonObject, memberOf } from '../model/json.js';
import { FEW_VALUES, valuesToCheck } from './value-count.js';
import { definitionOf, isZod, MAX_ISSUES, withIssueLimit, type Zod } from './zod-issue-limit.js';

export type Issue = z.core.$ZodIssue;
export type Parsed = { readonly value: unknown } | { readonly issues: readonly Issue[] };

/**
 * Returns a function that parses values with a zod schema. zod collects every issue, so a large value is parsed with a
 * copy of the schema that stops once it has enough.
 */
export function parserOf(schema: Zod): (value: unknown) => Promise<Parsed> {
  let traits: { async: boolean; mayDouble: boolean } | undefined;
  let limited: Zod | undefined;
  return async (value) => {
    traits ??= traitsOf(schema);
    let parser = schema;
    if (traits.mayDouble || valuesToCheck(value, FEW_VALUES) > FEW_VALUES)
      parser = limited ??= withIssueLimit(schema);
    const context = { async: traits.async };
    const running = parser._zod.run({ value, issues: [] }, context);
    const result = running instanceof Promise ? await running : running;
    if (result.issues.length === 0) return { value: result.value };
    const first = result.issues.slice(0, MAX_ISSUES);
    return { issues: first.map((issue) => z.core.util.finalizeIssue(issue, context, z.config())) };
  };
}

/** The fields of an object that fit their own schemas. `undefined` if the schema is more than an object's fields. */
export async function parseEach(schema: Zod, object: JsonObject): Promise<JsonObject | undefined> {
  const { shape } = definitionOf(schema);
  if (!shape) return undefined;
  const fitting: JsonObject = {};
  for (const [name, field] of Object.entries(shape)) {
    const parsed = await parserOf(field as Zod)(memberOf(object, name));
    if ('value' in parsed && parsed.value !== undefined) fitting[name] = parsed.value;
  }
  return fitting;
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
