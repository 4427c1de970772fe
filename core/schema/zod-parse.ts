import { z } from 'zod';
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
