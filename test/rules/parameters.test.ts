import { describe } from 'vitest';
import { z } from 'zod';
import { taking, testRule, tool } from './subjects.js';

const text = { type: 'string' };
const described = (schema: object, description = 'What it is.') => ({ ...schema, description });
const bareFields = { type: 'object', properties: { b: text } };
const zod = (shape: z.ZodRawShape) => tool({ inputSchema: z.toJSONSchema(z.object(shape)) });

describe('param-description', () => {
  testRule('param-description', {
    valid: {
      'a description on a branch': zod({ a: z.object({}).describe('What it is.').nullable() }),
      'a description on a $ref target': taking(
        { a: { $ref: '#/$defs/a~1b%20c' } },
        { $defs: { 'a/b c': described(text) } },
      ),
      'bare items and record values': zod({
        a: z.array(z.string()).describe('Some.'),
        b: z.record(z.string(), z.string()).describe('More.'),
      }),
      'a default that looks like a schema': taking({ a: described({ type: 'object', default: bareFields }) }),
      'an unused definition': taking({}, { $defs: { a: bareFields } }),
      'a bare result field': tool({ outputSchema: bareFields }),
    },
    invalid: {
      'blank and junk descriptions': [
        taking({ a: described(text, ' \n'), b: { description: 5 }, c: true }),
        'a',
        'b',
        'c',
      ],
      'a field of an item': [taking({ a: described({ type: 'array', items: bareFields }) }), 'a.b'],
      'a field of a tuple': [taking({ a: described({ prefixItems: [bareFields] }) }), 'a.b'],
      'a field of a record value': [taking({ a: described({ additionalProperties: bareFields }) }), 'a.b'],
      'a field of a nullable': [taking({ a: described({ anyOf: [bareFields, { type: 'null' }] }) }), 'a.b'],
      'a field of a root branch': [taking({}, { oneOf: [bareFields] }), 'b'],
      'an array with only its items described': [
        taking({ a: { type: 'array', items: described(text) } }),
        'a',
      ],
      'a recursive field, once': [
        taking(
          { a: described({ $ref: '#/$defs/node' }) },
          { $defs: { node: { properties: { next: { $ref: '#/$defs/node' } } } } },
        ),
        'a.next',
      ],
      "a prompt's argument": [{ kind: 'prompt', name: 'p', inputSchema: bareFields }, 'b'],
      "a template's variable": [{ kind: 'resource', name: 'r', inputSchema: bareFields }, 'b'],
    },
  });
});

describe('enum-values', () => {
  const choice = (values: unknown[], description: string) => taking({ a: { enum: values, description } });
  const numbers = (length: number) => Array.from({ length }, (_, i) => i);
  testRule('enum-values', {
    valid: {
      'any letter case': choice(['small', 'large'], 'Small or LARGE.'),
      'special characters': choice(['c++', 'c', '*', '(a|b)'], 'One of c++, c, * and (a|b).'),
      numbers: choice([1, 1.5, -1], 'Either -1, 1.5 or 1.'),
      'an unnamed null or empty string': choice(['on', null, ''], 'Say on.'),
      'a value across lines': choice(['New York'], 'Only New\n  York.'),
      'text without spaces': choice(['small', '大'], 'サイズはsmallか大です'),
      '13 values': choice(numbers(13), 'A number.'),
      'a lone constant': taking({ a: described({ const: 'x' }) }),
      'values named on the items': zod({
        a: z.array(z.enum(['x', 'y']).describe('x or y')).describe('Axes.'),
      }),
    },
    invalid: {
      'a value inside a word': [choice(['active', 'inactive'], 'Say inactive.'), 'a'],
      'a value inside another': [choice(['read', 'read-only'], 'Say read-only.'), 'a'],
      'a number inside another': [choice([1, 5], 'About 1.5, 10 or 5.'), 'a'],
      'a value read as a pattern': [choice(['a.c'], 'Say abc.'), 'a'],
      '12 values and null': [choice([...numbers(12), null], 'A number.'), 'a'],
      'a nullable': [zod({ a: z.enum(['x', 'y']).nullable().describe('Say x.') }), 'a'],
      'a union of constants': [
        taking({ a: described({ anyOf: [{ const: 'x' }, { const: 'y' }] }, 'Say x.') }),
        'a',
      ],
      "an array's items": [zod({ a: z.array(z.enum(['x', 'y'])).describe('Say x.') }), 'a'],
      'a $ref target': [
        taking({ a: described({ $ref: '#/$defs/e' }) }, { $defs: { e: { enum: ['x'] } } }),
        'a',
      ],
      'a nested field': [
        zod({ a: z.object({ b: z.enum(['x']).describe('Axis.') }).describe('Say x.') }),
        'a.b',
      ],
    },
  });
});

describe('param-example', () => {
  const id = (description: string, schema: object = text) =>
    taking({ run_id: described(schema, description) });
  testRule('param-example', {
    valid: {
      '"e.g."': id('The run, e.g. abc.'),
      '"such as"': id('The run, such as abc.'),
      'a quoted value': id("The run: 'run_123'."),
      'the examples keyword': id('The run.', { ...text, examples: ['abc'] }),
      'a default': id('The run.', { type: 'number', default: 1 }),
      'an enum': id('The run.', { ...text, enum: ['last'] }),
      'a written URL': taking({ url: described(text, 'Starts as https://shop.example does.') }),
      'names that only look like one': taking({
        valid: text,
        id_type: text,
        update: text,
        stop_at: { type: 'number' },
      }),
      'a switch': taking({ include_ids: { type: 'boolean' } }),
    },
    invalid: {
      apostrophes: [id("The run's ID: you'd like the user's."), 'run_id'],
      "a tool's name": [id('From `shop_list_runs`.'), 'run_id'],
      'an empty default': [id('The runs.', { type: 'array', items: text, default: [] }), 'run_id'],
      'each kind of name': [
        taking({ userId: text, hook_url: text, due_at: text, cron: text }),
        'userId',
        'hook_url',
        'due_at',
        'cron',
      ],
      'a format': [zod({ when: z.iso.datetime().nullable() }), 'when'],
    },
  });
});

describe('portable-schema', () => {
  testRule('portable-schema', {
    valid: {
      'free-form objects': zod({ a: z.record(z.string(), z.unknown()), b: z.looseObject({}) }),
      'unions below the root': zod({
        a: z.union([z.string(), z.array(z.number())]),
        b: z.string().nullable(),
        c: z.null(),
      }),
      'parameters named like keywords': taking({ $ref: text, anyOf: text, prefixItems: text }),
      'an untyped result field': tool({ outputSchema: { type: 'object', properties: { a: {} } } }),
    },
    invalid: {
      tuples: [
        taking({
          a: { type: 'array', prefixItems: [text], items: false },
          b: { type: 'array', items: [text] },
        }),
        'a',
        'b',
      ],
      'no type': [zod({ a: z.unknown(), b: z.any().nullable(), c: z.array(z.unknown()) }), 'a', 'b', 'c'],
      'a boolean schema': [taking({ a: true }), 'a'],
      'no items': [taking({ a: { type: ['array', 'null'] } }), 'a'],
      recursion: [taking({ a: { type: 'array', items: { $ref: '#' } } }), 'a'],
      'a union at the root': taking({}, { anyOf: [bareFields] }),
      'no schema': tool({ inputSchema: undefined }),
    },
  });
});
