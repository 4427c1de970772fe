import { jsonSchema, z } from 'flowforge-mcp';
import { expect, it } from 'vitest';
import { formOf } from '../../core/schema/elicitation-form.js';
import { problemsOf } from './checking.js';

const requested = {
  type: 'object',
  properties: { age: { type: 'integer', minimum: 18 } },
  required: ['age'],
};

it.each([
  ['zod', z.object({ age: z.int().min(18) })],
  ['JSON Schema', jsonSchema(requested)],
])('a form in %s repairs an answer, or says why it does not fit', async (_, schema) => {
  const form = formOf(schema);
  expect(form.requested).toEqual(requested);
  expect(await form.check({ age: '20', unasked: 1 })).toEqual({ value: { age: 20 } });
  expect(await problemsOf(form.check({ age: 3 }))).toMatch(/^age: got 3\..*18$/);
  expect(await problemsOf(form.check({}))).toMatch(/^age: missing/);
});
