import fc from 'fast-check';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { compileFields } from '../../core/schema/checker.js';
import { inputOf } from '../../core/schema/input.js';
import { listedSimply } from '../../core/schema/simple.js';

const LEAVES: (() => z.ZodType)[] = [
  () => z.string(),
  () => z.string().min(1),
  () => z.string().min(2, 'Too short'),
  () => z.string().describe('Before a check.').max(2),
  () => z.string().trim().length(2),
  () => z.string().regex(/^a$/),
  () => z.string().regex(/^a$/i),
  () =>
    z
      .string()
      .regex(/^[\w-.]/)
      .startsWith('a'),
  () => z.email(),
  () => z.url(),
  () => z.uuid(),
  () => z.iso.date(),
  () => z.iso.datetime(),
  () => z.iso.datetime({ local: true }),
  () => z.number(),
  () => z.coerce.number().gt(1),
  () => z.number().gte(1),
  () => z.number().multipleOf(2).multipleOf(3),
  () => z.number().int().min(1).max(100),
  () => z.int(),
  () => z.int32(),
  () => z.boolean(),
  () => z.enum(['a', 'b']),
  () => z.enum(['b', 'a']),
  () => z.enum({ A: 1, B: 'b' }),
  () => z.date(),
  () => z.literal('a'),
  () => z.object({ a: z.string() }),
];
const STEPS: ((schema: z.ZodType, text: string) => z.ZodType)[] = [
  (schema, text) => schema.describe(text),
  (schema, text) => schema.meta({ description: text }),
  (schema, text) => schema.meta({ title: text }),
  (schema, text) => schema.default(text),
  (schema) => schema.default(null),
  (schema) => schema.default([]),
  (schema) => schema.optional(),
  (schema) => schema.nullable(),
  (schema) => schema.array(),
  (schema) => schema.array().max(3),
  (schema) => schema.refine(Boolean),
];

const text = fc.constantFrom('', 'One.', 'Two "words".', 'null');
const param = fc.record({
  name: fc.constantFrom('a', 'b', 'constructor', 'description', '1'),
  description: fc.option(text, { nil: undefined, freq: 2 }),
  schema: fc
    .tuple(fc.constantFrom(...LEAVES), fc.array(fc.tuple(fc.constantFrom(...STEPS), text), { maxLength: 3 }))
    .map(([leaf, steps]) => steps.reduce((schema, [step, words]) => step(schema, words), leaf())),
});

test('simple parameters are listed to the byte as zod lists them', () => {
  let simple = 0;
  const property = fc.property(
    fc.uniqueArray(param, { maxLength: 2, selector: ({ name }) => name }),
    (params) => {
      const listed = listedSimply(params);
      if (!listed) return;
      simple++;
      expect(JSON.stringify(listed)).toBe(JSON.stringify(compileFields(params).listed));
    },
  );
  fc.assert(property, { seed: 60, numRuns: 2000 });
  expect(simple).toBeGreaterThan(1000);
});

test('an object keeps what it says beyond its fields', () => {
  const shape = { a: z.string() };
  expect(inputOf(z.object(shape)).advertised).toEqual(compileFields([{ name: 'a', schema: shape.a }]).listed);
  expect(inputOf(z.object(shape).describe('All.')).advertised.description).toBe('All.');
  expect(inputOf(z.looseObject(shape)).advertised.additionalProperties).toEqual({});
});
