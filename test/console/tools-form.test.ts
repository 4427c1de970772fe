import { expect, it } from 'vitest';
import { indentJson } from '../../plugins/console/web/format.js';
import { forForm, startValue } from '../../plugins/console/web/pages/tools/form/filling.js';
import { Shapes } from '../../plugins/console/web/pages/tools/form/shape.js';
import { parse, Raw, sizeOf, stringify } from '../../plugins/console/web/pages/tools/form/value.js';
import { hintsOf, typeOf } from '../../plugins/console/web/pages/tools/form/wording.js';

const text = { type: 'string' };
const object = (properties: object, more = {}) => ({ type: 'object', properties, ...more });
const ref = (name: string) => ({ $ref: `#/$defs/${name}` });

function read(schema: unknown) {
  const shapes = new Shapes(parse(JSON.stringify(schema)));
  return { shapes, shape: shapes.of(shapes.root) };
}

it.each([
  '{"id":9007199254740993,"price":0.10000000000000000001,"big":1e400}',
  '{"__proto__":{"a":null},"2":[],"1":{},"constructor":[true,false]}',
  '["a\\"],:{\\\\","\\ud800","12"]',
])('writes %s as it was read', (json) => {
  expect(stringify(parse(stringify(parse(json), true)))).toBe(json);
});

it('refuses text that would change the JSON around it, and JSON that nests too deep', () => {
  const members = (value: Raw) => new Map([['a', [value]]]);
  expect(() => stringify(members(new Raw('number', '1,"admin":true')))).toThrow(
    expect.objectContaining({ path: 'a.0' }),
  );
  expect(() => stringify(members(new Raw('json', '1],"admin":[true')))).toThrow('not valid JSON');
  expect(() => parse('['.repeat(5000) + ']'.repeat(5000))).toThrow('nests more than');
});

it.each([
  [text, 'text', 'string'],
  [{ type: ['integer', 'null'] }, 'number', 'integer or null'],
  [{ ...text, nullable: true }, 'text', 'string or null'],
  [{ anyOf: [{ type: 'array', items: text }, { type: 'null' }] }, 'list', 'array of string or null'],
  [{ oneOf: [{ const: 'a' }, { const: 'b' }] }, 'choice', 'choice'],
  [{ enum: ['a', null] }, 'choice', 'choice or null'],
  [{ type: ['string', 'number'] }, 'union', 'string or number'],
  [{ $ref: '#/$defs/a~1b%20c', $defs: { 'a/b c': { type: 'boolean' } } }, 'boolean', 'boolean'],
  [object({ a: text }, { anyOf: [{ required: ['a'] }, { required: ['b'] }] }), 'object', 'object'],
  [object({}), 'object', 'object'],
  [{ type: 'object', additionalProperties: text }, 'json', 'object'],
  [{ type: 'array', prefixItems: [text], items: text }, 'json', 'array'],
  [{ $ref: 'https://example.com/schema' }, 'json', 'any'],
  [{ $ref: '#' }, 'json', 'any'],
  [{ anyOf: [{ $ref: '#' }, { $ref: '#' }] }, 'json', 'any'],
  [{ allOf: [{ $ref: '#' }, { $ref: '#' }] }, 'json', 'any'],
  [{ type: 7, properties: 'x', enum: {}, anyOf: 1 }, 'json', 'any'],
  [object({ ...Array(1001).fill(true) }), 'json', 'object'],
  [true, 'json', 'any'],
])('reads schema %# as its kind of field', (schema, kind, type) => {
  const { shapes, shape } = read(schema);
  expect([shape.kind, typeOf(shapes, shape)]).toEqual([kind, type]);
});

it('joins the parts of allOf, and starts only what is required and has no default to leave alone', () => {
  const flag = { type: 'boolean' };
  const { shapes, shape } = read({
    allOf: [
      ref('base'),
      object({ on: flag, tags: { items: text }, name: text }, { required: ['on', 'tags', 'name'] }),
    ],
    $defs: {
      base: object(
        { optional: flag, kind: { const: 'a' }, self: ref('base') },
        { required: ['kind', 'self'] },
      ),
    },
  });
  expect(stringify(startValue(shapes, shape) ?? null)).toBe(
    '{"kind":"a","self":{"kind":"a"},"on":false,"tags":[]}',
  );
});

it('opens a bounded number of fields of a schema whose required objects multiply', () => {
  const keys = [...'abcdefghij'];
  const level = (depth: number) =>
    object(Object.fromEntries(keys.map((key) => [key, ref(`${depth + 1}`)])), { required: keys });
  const { shapes, shape } = read({
    ...ref('0'),
    $defs: { ...Array.from({ length: 50 }, (_, depth) => level(depth)) },
  });
  expect(sizeOf(startValue(shapes, shape))).toBe(20);
});

it('leaves in the JSON editor what is too large for the form', () => {
  const { shape } = read({ type: 'array', items: text });
  expect(() => forForm(shape, new Raw('json', JSON.stringify(Array(400).fill(''))), '')).toThrow('too large');
});

it('gives defaults and limits as hints, but not the bounds that every integer has', () => {
  const { shape } = read({ type: 'integer', default: 0, minimum: 1, maximum: Number.MAX_SAFE_INTEGER });
  expect(hintsOf(shape)).toEqual(['default: 0', '≥ 1']);
});

it('indents a long line of JSON, and changes nothing else in it', () => {
  const value = { list: [1, {}, []], text: 'a, "b": {c} \\'.repeat(9) };
  expect(indentJson(JSON.stringify(value))).toBe(JSON.stringify(value, null, 2));
  const exact = `{"a":9007199254740993,"a":1.0,"b":"${'\\u0041'.repeat(20)}"}`;
  expect(indentJson(exact).replace(/\s/g, '')).toBe(exact);
  for (const other of ['{"a":1}', `[${'not json, '.repeat(20)}]`]) expect(indentJson(other)).toBe(other);
});
