import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ApiDocument } from '../../../plugins/openapi/document/document.js';
import { SchemaConverter } from '../../../plugins/openapi/schema/converter.js';
import { ajv, ref, TEXT } from './support.js';

function convert(schema: unknown, schemas: object = {}) {
  const files = new Map([['', { openapi: '3.0.0', components: { schemas } }]]);
  const converted = new SchemaConverter(new ApiDocument(files, new URL('file:///spec'), 'spec')).convert(
    schema,
  );
  expect(ajv.validateSchema(converted), ajv.errorsText()).toBe(true);
  return converted;
}

const accepted = (schema: object, values: unknown[]) => values.filter((value) => ajv.validate(schema, value));

test.each<[string, object, object]>([
  ['nullable', { ...TEXT, enum: ['a'], nullable: true }, { type: ['string', 'null'], enum: ['a', null] }],
  ['nullable: false', { ...TEXT, nullable: false }, TEXT],
  ['x-nullable', { ...TEXT, 'x-nullable': true }, { type: ['string', 'null'] }],
  ['nullable around a reference', { nullable: true, allOf: [ref('Text')] }, { type: ['string', 'null'] }],
  ['a nullable union', { nullable: true, oneOf: [TEXT] }, { anyOf: [TEXT, { type: 'null' }] }],
  [
    'boolean bounds',
    { minimum: 1, exclusiveMinimum: true, maximum: 5, exclusiveMaximum: false },
    { exclusiveMinimum: 1, maximum: 5 },
  ],
  ['repeated values', { enum: ['a', 'b', 'a'] }, { enum: ['a', 'b'] }],
  ['an enum of another type', { ...TEXT, enum: [1, 2] }, { ...TEXT, enum: ['1', '2'] }],
  ['an enum that fits no reading', { type: 'integer', enum: ['a'] }, { enum: ['a'] }],
  ['a pattern with needless escapes', { pattern: '^[a\\_\\-]\\:$' }, { pattern: '^[a\\x5f\\x2d]\\x3a$' }],
  ['a pattern of another language', { ...TEXT, pattern: '\\A(?i)a\\z' }, TEXT],
  ['malformed keywords', { type: 'String', required: true, minLength: -1, xml: {}, $id: 'a' }, TEXT],
  ['a default that parsing has rounded', { type: 'integer', default: 2 ** 63 }, { type: 'integer' }],
  ['an array without items', { type: 'array' }, { type: 'array', items: {} }],
  ['a tuple', { items: [TEXT], additionalItems: false }, { prefixItems: [TEXT], items: false }],
  ['words beside a reference', { ...ref('Text'), description: 'Mine.' }, { ...TEXT, description: 'Mine.' }],
  ['an anchor', { $ref: '#count' }, { type: 'integer' }],
  ['an escaped pointer', ref('a~1b%20c'), { type: 'boolean' }],
  [
    'properties named like keywords',
    { properties: { $ref: TEXT, nullable: TEXT } },
    { type: 'object', properties: { $ref: TEXT, nullable: TEXT } },
  ],
])('%s', (_, schema, expected) => {
  const schemas = { Text: TEXT, Count: { $anchor: 'count', type: 'integer' }, 'a/b c': { type: 'boolean' } };
  expect(convert(schema, schemas)).toEqual(expected);
});

test('allOf is merged, and a required readOnly field is not asked for', () => {
  const Base = {
    additionalProperties: false,
    properties: { id: ref('Id'), size: { type: 'number', minimum: 0, description: 'In cm.' } },
  };
  const own = { required: ['id', 'name'], properties: { name: TEXT, size: { type: 'integer', minimum: 2 } } };
  expect(convert({ allOf: [ref('Base'), own] }, { Base, Id: { ...TEXT, readOnly: true } })).toEqual({
    type: 'object',
    properties: { size: { type: 'integer', minimum: 2, description: 'In cm.' }, name: TEXT },
    required: ['name'],
    additionalProperties: false,
  });
});

describe('a readOnly field across a union', () => {
  const hasId = { properties: { id: { ...TEXT, readOnly: true }, name: TEXT } };
  const required = ['id', 'name'];

  test.each([
    ['required around it', { required, oneOf: [{ anyOf: [hasId] }] }],
    ['required inside it', { allOf: [hasId, { oneOf: [{ anyOf: [{ required }] }] }] }],
    ['forbidden beside it', { ...hasId, required: ['name'], not: { required: ['id'] } }],
  ])('is not asked for, if %s', (_, schema) => {
    expect(accepted(convert(schema), [{ name: 'a' }, {}])).toEqual([{ name: 'a' }]);
  });
});

test('a value that fits two branches of oneOf is accepted', () => {
  const schema = convert({ oneOf: [{ properties: { a: TEXT } }, { properties: { b: TEXT } }] });
  expect(accepted(schema, [{ a: 'x' }, { a: 1, b: 1 }])).toEqual([{ a: 'x' }]);
});

describe('a discriminator, at any depth', () => {
  const Cat = { allOf: [ref('Pet'), { properties: { lives: { type: 'integer' } } }] };
  const Dog = { allOf: [ref('Pet'), { required: ['bark'], properties: { bark: TEXT } }] };
  const Pet = { type: 'object', required: ['kind'], properties: { kind: TEXT } };
  const mapping = { cat: ref('Cat').$ref, dog: 'Dog' };

  test.each([
    ['by inheritance', { discriminator: { propertyName: 'kind' } }, 'Cat', 'Dog'],
    ['of Swagger 2', { discriminator: 'kind' }, 'Cat', 'Dog'],
    ['with a mapping', { discriminator: { propertyName: 'kind', mapping } }, 'cat', 'dog'],
    [
      'with a union',
      { discriminator: { propertyName: 'kind', mapping }, oneOf: [ref('Cat'), ref('Dog')] },
      'cat',
      'dog',
    ],
  ])('%s', (_, more, cat, dog) => {
    const schemas = { Cat, Dog, Pet: { ...Pet, ...more } };
    const good = [
      { kind: cat, lives: 9 },
      { kind: dog, bark: 'loud' },
    ];
    const bad = [{ kind: cat, lives: 'nine' }, { kind: dog }, { kind: 'fish' }];
    const lists = (pets: object[]) => pets.map((pet) => ({ pets: [pet] }));
    const schema = convert({ properties: { pets: { items: ref('Pet') } } }, schemas);
    expect(accepted(schema, lists([...good, ...bad]))).toEqual(lists(good));
    expect(Object.keys(convert(ref('Cat'), schemas).properties as object)).toEqual(['kind', 'lives']);
  });
});

describe('size', () => {
  test('a cycle is cut into a free-form object', () => {
    const Node = {
      type: 'object',
      description: 'A node.',
      properties: { name: TEXT, children: { type: 'array', items: ref('Node') } },
    };
    const children = { type: 'array', items: { type: 'object', description: 'A node.' } };
    expect(convert(ref('Node'), { Node })).toEqual({ ...Node, properties: { name: TEXT, children } });
  });

  test.each(['allOf', 'oneOf'])('a schema that is its own %s ends', (keyword) => {
    expect(accepted(convert(ref('Self'), { Self: { ...TEXT, [keyword]: [ref('Self')] } }), ['a', 1])).toEqual(
      ['a'],
    );
  });

  test('references that multiply are cut to the levels that fit', () => {
    const level = (next: number) => ({
      type: 'object',
      properties: Object.fromEntries([...'abcdefgh'].map((key) => [key, next < 40 ? ref(`L${next}`) : TEXT])),
    });
    const schema = convert(
      ref('L0'),
      Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`L${n}`, level(n + 1)])),
    );
    expect(JSON.stringify(schema).length).toBeLessThan(40_000);
    expect(accepted(schema, [{ a: { b: { c: { d: { e: {} } } } } }, { a: { b: 1 } }])).toHaveLength(1);
  });

  test('unions that multiply are refused', () => {
    const level = (n: number) => [`L${n}`, { anyOf: Array(8).fill(n < 20 ? ref(`L${n + 1}`) : TEXT) }];
    expect(() =>
      convert(ref('L0'), Object.fromEntries(Array.from({ length: 21 }, (_, n) => level(n)))),
    ).toThrow('over 1 MB');
  });
});

test('whatever a document has for a schema, the result is valid and compiles, or the fault is named', () => {
  const keywords =
    `type enum const required properties items prefixItems allOf oneOf anyOf not if then nullable pattern
    minimum exclusiveMinimum maxLength multipleOf additionalProperties patternProperties dependentRequired contains
    minContains description example discriminator propertyNames`.split(/\s+/);
  const { schema } = fc.letrec((tie) => ({
    schema: fc.dictionary(fc.constantFrom(...keywords), tie('value'), { maxKeys: 5 }),
    value: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(true, false, null, 0, -1, 2.5, '', '(', 'string', 'array', 'object', 'file'),
      tie('schema'),
      fc.array(tie('value'), { maxLength: 3 }),
    ),
  }));
  let compiled = 0;
  const property = fc.property(schema, (written) => {
    try {
      ajv.compile(convert(written));
      compiled++;
    } catch (error) {
      expect(String(error)).toMatch(/Its `\w+` is .*, but must be/);
    }
  });
  fc.assert(property, { seed: 14, numRuns: 1500 });
  expect(compiled).toBeGreaterThan(300);
});
