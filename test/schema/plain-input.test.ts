import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { jsonSchema, z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import type { JsonObject } from '../../core/model/json.js';
import { inputOf } from '../../core/schema/input.js';
import { repair } from '../../core/schema/repair.js';
import { checkInput, checkParam, DEPTH, holding, problemsOf } from './checking.js';

const text = { type: 'string' };
const integer = { type: 'integer' };
const stamp = (name: string) => ({ $schema: `http://json-schema.org/${name}/schema#` });
const conditional = JSON.parse(`{
  "type": "object", "properties": { "kind": { "type": "string" } },
  "if": { "properties": { "mode": { "const": 1 } } }, "then": { "properties": { "size": { "type": "integer" } } }
}`);

describe.each<[string, JsonObject, JsonObject]>([
  ['keys that only if and then name', conditional, { kind: 'a', mode: 1, size: 2 }],
  ['a key that only required names', holding(text, { required: ['id'] }), { id: 1 }],
  [
    'a key that another depends on',
    holding(text, { dependentRequired: { value: ['b'] } }),
    { value: '', b: 1 },
  ],
  ['any key, where none is declared', { type: 'object', properties: {} }, { a: 1 }],
  ['null where it is nullable', holding({ ...text, nullable: true }), { value: null }],
  [
    'the keys of two branches',
    { type: 'object', anyOf: [holding(text), { properties: { b: text } }] },
    { value: '', b: '' },
  ],
  ['no key that objects inherit', { type: 'object', properties: { constructor: text } }, {}],
  ['a multiple of 0.01', holding({ type: 'number', multipleOf: 0.01 }), { value: 19.99 }],
])('%s', (_, schema, value) => {
  it('pass an input unchanged', async () => {
    expect(await checkInput(schema, value)).toEqual({ value });
  });

  it('pass a @Param unchanged', async () => {
    expect(await checkParam(jsonSchema(schema), value)).toEqual({ value: { value } });
  });
});

describe('a plain input', () => {
  it('is listed as written, and fills in no default', async () => {
    const written = holding({ ...integer, default: 3, 'x-mcp-header': 'Size' }, stamp('draft-07'));
    expect(inputOf(structuredClone(written)).advertised).toEqual(written);
    expect(await checkInput(written, {})).toEqual({ value: {} });
  });

  it.each<[string, JsonObject, unknown, unknown]>([
    ['draft-04 bounds', holding({ minimum: 1, exclusiveMinimum: true }, stamp('draft-04')), 2, 1],
    [
      'draft-04 ids',
      holding({ $ref: '#n' }, { ...stamp('draft-04'), definitions: { n: { id: '#n', ...integer } } }),
      1,
      'a',
    ],
    ['draft-06 const', holding({ const: 1 }, stamp('draft-06')), 1, 2],
    [
      'a draft-07 tuple',
      holding({ items: [text], additionalItems: false }, stamp('draft-07')),
      ['a'],
      ['a', 'b'],
    ],
    [
      'draft-07 beside $ref',
      holding(
        { $ref: '#/definitions/n', ...text, maximum: 0 },
        { ...stamp('draft-07'), definitions: { n: integer } },
      ),
      1,
      'a',
    ],
    ['2020-12 beside $ref', holding({ $ref: '#/$defs/n', maximum: 0 }, { $defs: { n: integer } }), 0, 1],
    [
      '2019-09 items',
      holding(
        { items: [text], unevaluatedItems: false },
        { $schema: 'https://json-schema.org/draft/2019-09/schema' },
      ),
      ['a'],
      ['a', 1],
    ],
    ['a 2020-12 tuple', holding({ prefixItems: [text], items: false }), ['a'], ['a', 'b']],
    ['an old tuple without a stamp', holding({ items: [integer] }), [1], ['a']],
    ['a format, as a note', holding({ ...text, format: 'date-time' }), 'tomorrow', 1],
    [
      'unknown words',
      holding({ ...text, format: 'sku', id: 'v', required: true, widget: 1 }, { $async: true }),
      'a',
      1,
    ],
    ['nullable without a type', holding({ enum: ['a'], nullable: true }), 'a', 'b'],
    ['a pattern that needs no u flag', holding({ pattern: '^[\\w-.]+\\@$' }), 'a-b.@', 'a b@'],
    ["another language's pattern", holding({ ...text, pattern: '(?P<a>x)' }), 'x', 1],
    [
      'unique items',
      holding({ uniqueItems: true }),
      [1, '1'],
      [
        { a: 1, b: 2 },
        { b: 2, a: 1 },
      ],
    ],
  ])('means what its dialect says: %s', async (_, schema, good, bad) => {
    expect(await checkInput(schema, { value: good })).toEqual({ value: { value: good } });
    expect(await problemsOf(checkInput(schema, { value: bad }))).toMatch(/^value.*: got /);
  });

  it('repairs what it would refuse', async () => {
    const schema = {
      type: 'object',
      properties: { n: integer, list: { type: 'array', items: integer }, s: text },
    };
    expect(await checkInput(schema, { n: '3', list: '["4"]', s: null, more: '5' })).toEqual({
      value: { n: 3, list: [4], more: '5' },
    });
  });

  it('names every problem, and quotes no secret', async () => {
    const properties = {
      sort: { enum: ['asc'] },
      pins: { items: { ...integer, writeOnly: true } },
      id: text,
    };
    const schema = { type: 'object', properties, required: ['id'], additionalProperties: false };
    expect(
      (await problemsOf(checkInput(schema, { sort: 'up', pins: ['hunter2'], srot: 1 }))).split('\n'),
    ).toEqual([
      'id: missing, but required. Expected string',
      'srot: unknown parameter. Did you mean "sort"? Valid here: sort, pins, id.',
      'sort: got "up". It must be one of ["asc"]',
      'pins.0: got a hidden string. It must be integer',
    ]);
  });

  it.each<[string, unknown]>([
    ['is not of type "object"', text],
    ['is not of type "object"', z.union([z.object({}), z.string()])],
    ['"type" must be one of', holding({ type: 'text' })],
    ['"required" must be of type array', holding(text, { required: 'value' })],
    ['leads to nothing', holding({ $ref: '#/$defs/gone' })],
    ['leads to nothing', holding({ $ref: 'https://example.test/schema' })],
    ['nests over', Array.from({ length: 5000 }).reduce((inner) => holding(inner), text)],
    [
      'values',
      Array.from({ length: 40 }).reduce((inner) => ({ type: 'object', allOf: [inner, inner] }), text),
    ],
  ])('is refused at load if it %s', (message, schema) => {
    expect(() => inputOf(schema as JsonObject)).toThrow(message);
  });

  it('loads, and checks arguments, despite mistakes that only the valid-schema rule reports', async () => {
    const schema = holding({ ...text, title: 1, minLength: -1, contentSchema: { type: 'x' } }, { $defs: [] });
    expect(await checkInput(schema, { value: 'a' })).toEqual({ value: { value: 'a' } });
  });
});

describe('an undeclared key', () => {
  const declaring = (name: string, rest = {}) =>
    holding({ type: 'object', properties: { [name]: {} }, ...rest });

  it.each([
    ['filter', 'filters'],
    ['user_id', 'userId'],
    ['limti', 'limit'],
    ['staus', 'status'],
    ['id', 'ids'],
  ])('is refused as a near miss: %s for %s', async (key, name) => {
    const [schema, sent] = [declaring(name), { value: { [key]: 1 } }];
    const problem = `value.${key}: unknown parameter. Did you mean "${name}"?`;
    expect(await problemsOf(checkInput(schema, sent))).toContain(problem);
    expect(await problemsOf(checkParam(jsonSchema(schema), sent))).toContain(problem);
  });

  it.each<[string, JsonObject, JsonObject]>([
    ['is like no other', declaring('filters'), { page: 1 }],
    ['differs in a number', declaring('line1'), { line2: 1 }],
    ['is beside the declared one', declaring('filters'), { filter: 1, filters: 1 }],
    [
      'is allowed by additionalProperties',
      declaring('filters', { additionalProperties: true }),
      { filter: 1 },
    ],
  ])('passes if it %s', async (_, schema, value) => {
    expect(await checkInput(schema, { value })).toEqual({ value: { value } });
    expect(await checkParam(jsonSchema(schema), { value })).toEqual({ value: { value: { value } } });
  });

  it('is refused by a @Param whose schema forbids other keys', async () => {
    const closed = jsonSchema(holding(text, { additionalProperties: false }));
    expect(await problemsOf(checkParam(closed, { page: 1 }))).toContain('value.page: unknown parameter');
  });
});

describe('an integer too long to be exact', () => {
  const long = JSON.parse('1234567890123456789');

  it.each<[string, () => ReturnType<typeof checkInput>]>([
    ['value', () => checkParam(jsonSchema(integer), long)],
    ['value', () => checkParam(z.int(), long)],
    ['value', () => checkParam(z.number(), -long)],
    ['value', () => checkInput(holding(integer), { value: JSON.parse('10000000000000000001') })],
    ['value.0', () => checkInput(holding({ type: 'array' }), { value: '[1234567890123456789]' })],
    ['free.ids.0', () => checkInput({ type: 'object' }, { free: { ids: [long * long] } })],
  ])('is refused by name: %s', async (path, check) => {
    expect(await problemsOf(check())).toMatch(
      new RegExp(`^${path}: this integer is too long to be exact[^\\n]*$`),
    );
  });

  it.each([Number.MAX_SAFE_INTEGER, 1e18, 6.02214076e23, Number.MAX_VALUE])('is not %d', async (value) => {
    expect(await checkParam(z.number(), value)).toEqual({ value: { value } });
  });
});

describe('for generated schemas', () => {
  const key = fc.constantFrom('a', 'b', 'c');
  const scalar = fc.constantFrom(null, true, 0, 1.5, '', '1', 'true', 'null', '[1]', '{"a":1}');
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      scalar,
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(key, tie('value')),
    ),
  }));
  const type = fc.constantFrom('string', 'integer', 'number', 'boolean', 'null', 'array', 'object', [
    'integer',
    'array',
  ]);
  const { schema } = fc.letrec<{ schema: unknown; keyword: JsonObject }>((tie) => {
    const inner = tie('schema');
    const few = fc.array(inner, { minLength: 1, maxLength: 3 });
    const nested = {
      properties: fc.dictionary(key, inner),
      patternProperties: fc.record({ '^a': inner }),
      dependentSchemas: fc.dictionary(key, inner),
      anyOf: few,
      oneOf: few,
      allOf: few,
      prefixItems: few,
    };
    const single = ['items', 'additionalProperties', 'unevaluatedProperties', 'not', 'if', 'then', 'else'];
    return {
      keyword: fc.oneof(
        fc.record({ type, nullable: fc.constant(true) }, { requiredKeys: ['type'] }),
        fc.record({ required: fc.uniqueArray(key) }),
        ...Object.entries(nested).map(([name, held]) => fc.record({ [name]: held as fc.Arbitrary<unknown> })),
        ...single.map((name) => fc.record({ [name]: inner })),
      ),
      schema: fc.oneof(
        { maxDepth: 2 },
        fc.oneof(fc.boolean(), fc.record({ type }), fc.record({ const: scalar })),
        {
          weight: 4,
          arbitrary: fc.array(tie('keyword'), { maxLength: 3 }).map((all) => Object.assign({}, ...all)),
        },
      ),
    };
  });

  /** Ajv itself throws for a few mixes of unions and patternProperties. */
  function verdictOf(accepts: (args: unknown) => boolean, args: unknown): boolean | undefined {
    try {
      return accepts(args);
    } catch {
      return undefined;
    }
  }

  it('passes unchanged what Ajv accepts, and otherwise only what Ajv accepts once repaired', async () => {
    const ajv = new Ajv2020({ strict: false, validateSchema: false, code: { optimize: false } });
    const seen = { accepted: 0, repaired: 0, refused: 0 };
    const sent = fc.array(fc.dictionary(key, value), { minLength: 30, maxLength: 30 });
    const property = fc.asyncProperty(schema, schema, sent, async (a, shared, samples) => {
      const json = { type: 'object', properties: { a, b: { $ref: '#/$defs/shared' } }, $defs: { shared } };
      const [accepts, input] = [ajv.compile(json), inputOf(json)];
      for (const args of samples) {
        const checked = await input.check(structuredClone(args), DEPTH);
        const isAccepted = verdictOf(accepts, args);
        if (isAccepted === undefined) continue;
        seen[isAccepted ? 'accepted' : 'value' in checked ? 'repaired' : 'refused']++;
        if (isAccepted) {
          expect(checked).toEqual({ value: args });
          // @Param repairs before it checks, so repair by itself must leave them alone too.
          expect(repair(args, json, DEPTH, () => false).value).toBe(args);
        } else if ('value' in checked) expect(verdictOf(accepts, checked.value)).not.toBe(false);
      }
    });
    await fc.assert(property, { seed: 202_012, numRuns: 100 });
    expect(Math.min(...Object.values(seen))).toBeGreaterThan(20);
  });
});
