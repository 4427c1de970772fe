import fc from 'fast-check';
import { z } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { repair } from '../../core/schema/repair.js';
import { toJsonSchema } from '../../core/schema/to-json-schema.js';

/** A schema, with values that pass it. */
type Typed = { schema: z.ZodType; values: fc.Arbitrary<unknown> };

const RUNS = { seed: 20_260_728, numRuns: 400 };
const number = fc.double({ noNaN: true, min: -1e15, max: 1e15 }).map((value) => value + 0);
const text = fc.oneof(fc.string(), fc.json({ maxDepth: 1 }));
const SCALARS: Typed[] = [
  { schema: z.number(), values: number },
  { schema: z.boolean(), values: fc.boolean() },
];
const TEXTS: Typed[] = [
  { schema: z.string(), values: text },
  { schema: z.enum(['1', 'true']), values: fc.constantFrom('1', 'true') },
  { schema: z.unknown(), values: fc.oneof(text, fc.constant({ a: null, b: '1' })) },
];

const COMBINATIONS: ((a: Typed, b: Typed) => Typed)[] = [
  (a) => ({ schema: z.array(a.schema), values: fc.array(a.values, { maxLength: 3 }) }),
  (a) => ({ schema: a.schema.nullable(), values: fc.option(a.values) }),
  (a) => ({
    schema: z.record(z.string(), a.schema),
    values: fc.dictionary(fc.constantFrom('a', 'b', 'c'), a.values),
  }),
  (a, b) => ({ schema: z.union([a.schema, b.schema]), values: fc.oneof(a.values, b.values) }),
  (a, b) => ({ schema: z.tuple([a.schema, b.schema]), values: fc.tuple(a.values, b.values) }),
  (a, b) => ({
    schema: z.object({ a: a.schema, b: b.schema.optional() }),
    values: fc.record({ a: a.values, b: b.values }, { requiredKeys: ['a'] }),
  }),
];

function typed(leaves: Typed[], depth: number): fc.Arbitrary<Typed> {
  if (depth === 0) return fc.constantFrom(...leaves);
  const inner = typed(leaves, depth - 1);
  const combined = fc.tuple(fc.constantFrom(...COMBINATIONS), inner, inner).map(([join, a, b]) => join(a, b));
  return fc.oneof(inner, combined, combined);
}

const cases = (leaves: Typed[]) =>
  typed(leaves, 3).chain(({ schema, values }) =>
    values.map((value) => ({ json: toJsonSchema(z.object({ value: schema }), 'input'), value })),
  );

it('lets valid arguments through unchanged', () => {
  fc.assert(
    fc.property(cases([...SCALARS, ...TEXTS]), ({ json, value }) => {
      expect(repair({ value }, json, 100)).toEqual({ value: { value }, unknownKeys: [], rounded: [] });
    }),
    RUNS,
  );
});

it('recovers a value sent as JSON text, where no string is allowed', () => {
  fc.assert(
    fc.property(cases(SCALARS), ({ json, value }) => {
      expect(repair({ value: JSON.stringify(value) }, json, 100).value).toEqual({ value });
    }),
    RUNS,
  );
});

it('finds nothing more to repair the second time, whatever was sent', () => {
  fc.assert(
    fc.property(cases([...SCALARS, ...TEXTS]), fc.jsonValue({ maxDepth: 3 }), ({ json }, value) => {
      const once = repair({ value }, json, 100).value;
      expect(repair(once, json, 100).value).toBe(once);
    }),
    RUNS,
  );
});

it('does not unpack text that nests deeper than the limit', () => {
  const json = toJsonSchema(z.object({ value: z.array(z.unknown()) }), 'input');
  expect(repair({ value: '[[]]' }, json, 3).value).toEqual({ value: [[]] });
  expect(repair({ value: '[[[]]]' }, json, 3).value).toEqual({ value: '[[[]]]' });
});
