import { ExactNumber, stringifyJson, z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { outputOf } from '../../core/schema/output.js';
import { holding, problemsOf } from './checking.js';

const loop: unknown[] = [];
loop.push(loop);

describe.each([
  ['zod', z.object({ value: z.unknown() })],
  ['JSON Schema', holding({})],
])('an output in %s', (_, schema) => {
  it.each<[string, unknown]>([
    ['value: It is NaN', Number.NaN],
    ['value.0.n: It is -Infinity', [{ n: -Infinity }]],
    ['value.tags: It is a Set', { tags: new Set('a') }],
    ['value: It is a Map', new Map()],
    ['value: It is a Uint8Array', new Uint8Array(1)],
    ['value: It is a Promise', Promise.resolve()],
    ['value: It is a bigint', 1n],
    ['value: It is an invalid Date', new Date('never')],
    ['value.0: It is undefined', [undefined]],
    ['value: It is circular', loop],
  ])('refuses what JSON would lose: %s', async (problem, value) => {
    expect(await problemsOf(outputOf(schema).check({ value }))).toContain(problem);
  });
});

it('lets zod drop a field that JSON could not hold', async () => {
  expect(await outputOf(z.object({ n: z.int() })).check({ n: 1, seen: new Set() })).toEqual({
    value: { n: 1 },
  });
});

it('holds a result to a JSON Schema as a client will see it', async () => {
  const output = outputOf(holding({ type: 'string', format: 'date-time' }, { additionalProperties: false }));
  expect(await output.check({ value: new Date(0), note: undefined })).toEqual({
    value: { value: '1970-01-01T00:00:00.000Z' },
  });
  expect(await problemsOf(output.check({ value: 'tomorrow' }))).toBe(
    'value: It must match format "date-time"',
  );
});

it('takes a long number as a number, and keeps its digits', async () => {
  const checked = await outputOf(holding({ type: 'integer' })).check({
    value: new ExactNumber('9007199254740993'),
  });
  expect(stringifyJson(checked)).toBe('{"value":{"value":9007199254740993}}');
});

describe('the name of an older dialect', () => {
  const draft7 = { $schema: 'http://json-schema.org/draft-07/schema#' };

  it('is dropped if the schema means the same without it', () => {
    expect(outputOf(holding({ type: 'number' }, draft7)).advertised).not.toHaveProperty('$schema');
  });

  it.each([{ items: [{ type: 'string' }] }, { dependencies: { a: ['b'] } }])('stays for %j', (schema) => {
    expect(outputOf(holding(schema, draft7)).advertised).toMatchObject(draft7);
  });
});
