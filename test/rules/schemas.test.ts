import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { fullFormats } from 'ajv-formats/dist/formats.js';
import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { KEYWORDS } from '../../core/schema/keywords.js';
import { byText, findingsOf, taking, testRule, tool } from './subjects.js';

const DRAFT_7 = 'http://json-schema.org/draft-07/schema#';
const text = { type: 'string' };
const giving = (properties: object, rest: object = {}) =>
  tool({ outputSchema: { type: 'object', properties, ...rest } });

describe('valid-schema', () => {
  testRule('valid-schema', {
    preset: 'essential',
    severity: 'error',
    valid: {
      'keywords as names and as data': taking({
        type: text,
        $ref: text,
        a: { default: { type: 'x', $ref: '#/y' } },
      }),
      'unknown keywords': taking({ a: { ...text, nullable: true, 'x-y': 1, example: 'a' } }),
      'a draft 7 tuple': taking({ a: { items: [text] } }, { $schema: DRAFT_7 }),
      'a draft 4 bound': taking(
        { a: { minimum: 0, exclusiveMinimum: true } },
        { $schema: DRAFT_7.replace('7', '4') },
      ),
      'references of each kind': taking(
        {
          a: { $ref: '#' },
          b: { $ref: '#/properties/a' },
          c: { $ref: '#/$defs/any' },
          d: { $ref: '#x' },
          e: { $ref: 'y.json' },
        },
        { $defs: { any: true, x: { $anchor: 'x' }, y: { $id: 'https://shop.example/y.json' } } },
      ),
      'a limit on a format in the input, which no client compiles': taking({ a: { formatMinimum: 3 } }),
      'an intersection as the output': giving({}, { allOf: [{ required: ['a'] }] }),
      'what portable-schema warns of': taking({ a: { pattern: '^(?!x)\\p{L}$', examples: 'abc' } }),
    },
    invalid: {
      'one mistake, made twice': [taking({ a: { type: 'int' }, b: { items: { type: 'int' } } }), 'a'],
      'required as a flag': [taking({ a: { properties: { b: { required: true } } } }), 'a.b'],
      'a 2020-12 tuple in the old form': [taking({ a: { items: [text] } }), 'a'],
      'a type in place of a schema': taking({ a: 'string' }),
      'a dangling reference': [taking({ a: { $ref: '#/$defs/gone' } }), 'a'],
      'a reference to itself': giving({ a: { $ref: '#/properties/a' } }),
      'a reference to its own anchor': giving({ a: { $anchor: 'a', $ref: '#a' } }),
      'a circle of references, once': [
        taking({
          a: { $ref: '#/properties/b' },
          b: { $ref: '#/properties/c' },
          c: { $ref: '#/properties/b' },
        }),
        'b',
      ],
      'a number as the limit of a date': giving({ a: { format: 'date', formatMinimum: 3 } }),
      'a remote reference': [taking({ a: { $ref: 'https://shop.example/a.json' } }), 'a'],
      "a reference to the other schema's definition": {
        ...giving({ a: { $ref: '#/$defs/a' } }),
        inputSchema: { type: 'object', $defs: { a: text } },
      },
      'a mistake in an unused definition': taking({}, { $defs: { a: { type: 'text' } } }),
      'a needless escape': [taking({ a: { pattern: '^\\_$' } }), 'a'],
      'a pattern as a key': giving({}, { patternProperties: { '(': text } }),
      'a union beside the type': taking({}, { oneOf: [{ required: ['a'] }] }),
      'a union as the output': tool({ outputSchema: { anyOf: [text] } }),
      'a list as the output': tool({ outputSchema: { type: 'array' } }),
      'no input schema': tool({ inputSchema: undefined }),
    },
  });

  test.each([
    ['2020-12', new Ajv2020(), {}],
    ['draft 7', new Ajv(), { $schema: DRAFT_7 }],
  ])('agrees with the metaschema of %s on every keyword', (_, ajv, stamp) => {
    const values = [
      null,
      true,
      0,
      -1,
      1.5,
      'string',
      [],
      ['string'],
      ['a', 'a'],
      [{}],
      {},
      { a: {} },
      { a: 1 },
      { a: ['b'] },
    ];
    // A reference must also lead somewhere. Ajv's own copy of draft 7 asks more of an enum than the draft does.
    const keywords = [...KEYWORDS].flatMap(([name, { isReplaced }]) =>
      isReplaced || name === '$ref' || name === 'enum' ? [] : name,
    );
    const disagreements = keywords
      .flatMap((keyword) => values.map((value) => taking({ a: { [keyword]: value } }, stamp)))
      .filter(
        (subject) =>
          ajv.validateSchema(subject.inputSchema ?? {}) !==
          (findingsOf('valid-schema', subject).length === 0),
      );
    expect(disagreements.map(({ inputSchema }) => JSON.stringify(inputSchema?.properties))).toEqual([]);
  });

  test("agrees with the 1.x client's validator on the limits of formats", () => {
    const validator = new AjvJsonSchemaValidator();
    const compiles = (a: object) => {
      try {
        return Boolean(validator.getValidator({ type: 'object', properties: { a } }));
      } catch {
        return false;
      }
    };
    const limits = [{ formatMinimum: '2030-01-01' }, { formatExclusiveMaximum: 3 }];
    const disagreements = [undefined, ...Object.keys(fullFormats)]
      .flatMap((format) => limits.map((limit) => ({ ...text, ...(format && { format }), ...limit })))
      .filter((a) => compiles(a) !== (findingsOf('valid-schema', giving({ a })).length === 0));
    expect(disagreements).toEqual([]);
  });
});

describe('param-name', () => {
  const called = (name: string) => taking({ [name]: text });
  testRule('param-name', {
    valid: {
      ...byText(called, ['a.b-c_9', 'a'.repeat(64)]),
      'a nested field': taking({ a: { properties: { $gt: text } } }),
    },
    invalid: Object.fromEntries(
      ['$top', 'a b', '名前', 'a'.repeat(65)].map((name) => [name, [called(name), name]]),
    ),
  });
});

describe('portable-schema, beyond shapes', () => {
  const hostname = z.toJSONSchema(z.hostname());
  testRule('portable-schema', {
    preset: 'essential',
    severity: 'warn',
    valid: {
      'lookaround only in looks': taking({ a: { ...text, pattern: '^\\(?=[(?!]\\\\1(?<n>a)$' } }),
      'numbers in an output enum': giving({ a: { enum: [1, 2] } }),
      'draft 7 in the output': tool({ outputSchema: { type: 'object', $schema: DRAFT_7 } }),
      'a reference': taking({ a: text, b: { $ref: '#/properties/a' } }),
    },
    invalid: {
      'lookaround, once for a tool': [taking({ a: hostname, b: hostname }), 'a'],
      'lookaround in the output': giving({ a: hostname }),
      'one example in the output': giving({ a: { ...text, examples: 'abc' } }),
      'each form of pattern and enum': [
        taking({
          a: { ...text, pattern: '(a)\\1' },
          b: { ...text, pattern: '\\p{L}' },
          c: { enum: [] },
          d: { enum: ['', 'x'] },
          e: { enum: [1, 2] },
        }),
        ...'abcde',
      ],
      'an enum with no type': [taking({ a: { enum: ['up', 'down'] } }), 'a'],
      'an undeclared requirement': taking({}, { required: ['a'] }),
      'draft 4': taking({}, { $schema: DRAFT_7.replace('7', '4') }),
    },
  });
});

test('under standard, an output schema of draft 7 is not portable', () => {
  const dated = tool({ outputSchema: { type: 'object', $schema: DRAFT_7 } });
  expect(findingsOf('portable-schema', dated, { preset: 'standard' })).toMatchObject([
    { message: expect.stringContaining('before 2020-12') },
  ]);
});

describe('param-description, under essential', () => {
  const point = { type: 'object', properties: { lat: text } };
  testRule('param-description', {
    preset: 'essential',
    severity: 'warn',
    valid: {
      "a parent's fields": taking({ at: { ...point, description: 'Latitude and longitude.' } }),
      'a list of described things': taking({
        ids: { items: { description: 'An order.' } },
        all: { items: { properties: { a: { description: 'A.' } } } },
      }),
      'a choice': taking({ size: { enum: ['small', 'large'] } }),
      'one that the tool explains': {
        ...taking({ maxDepth: text, urls: text }),
        description: 'Follows each URL to `maxDepth`.',
      },
    },
    invalid: {
      "a bare wrapper's field": [taking({ at: point }), 'at.lat'],
      'a title alone': [taking({ q: { title: 'Q' } }), 'q'],
    },
  });

  test('names them all in one finding', () => {
    expect(
      findingsOf('param-description', taking({ x: text, y: text }), { preset: 'essential' }),
    ).toMatchObject([{ param: 'x', params: ['x', 'y'], message: expect.stringContaining('"x" and "y"') }]);
  });
});
