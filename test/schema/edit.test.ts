import { expect, it } from 'vitest';
import type { JsonObject } from '../../core/model/json.js';
import { describeAt, isListAt, removeAt } from '../../core/schema/edit.js';
import { holding } from './checking.js';

const text = { type: 'string' };
const address = { type: 'object', properties: { city: text, zip: text }, required: ['zip'] };
const withoutZip = { type: 'object', properties: { city: text } };
const reference = { $ref: '#/$defs/address' };
const $defs = { address };

it.each<[string, (inner: unknown) => unknown]>([
  ['an object', (inner) => inner],
  ['a nullable', (inner) => ({ anyOf: [inner, { type: 'null' }] })],
  ['every branch', (inner) => ({ oneOf: [inner, { allOf: [inner] }] })],
  ['lists', (inner) => ({ type: 'array', items: { type: 'array', prefixItems: [inner] } })],
])('edits a field of %s, written out or referred to', (_, around) => {
  for (const schema of [holding(around(address)), holding(around(reference), { $defs })]) {
    const before = structuredClone(schema);
    const described = {
      ...address,
      properties: { city: text, zip: { ...text, description: 'Five digits.' } },
    };
    expect(removeAt(schema, ['value', 'zip'])).toEqual(holding(around(withoutZip)));
    expect(describeAt(schema, ['value', 'zip'], 'Five digits.')).toEqual(holding(around(described)));
    expect(removeAt(schema, ['value', 'street'])).toBeUndefined();
    expect(schema).toEqual(before);
  }
});

it('leaves alone another parameter with the same definition', () => {
  const schema = {
    type: 'object',
    properties: { from: { ...reference, title: 'From' }, to: reference },
    $defs,
  };
  expect(removeAt(schema, ['from', 'zip'])).toEqual({
    ...schema,
    properties: { from: { ...withoutZip, title: 'From' }, to: reference },
  });
});

it('takes a removed parameter out of every required, also through the root', () => {
  const schema = { type: 'object', ...reference, allOf: [{ required: ['zip', 'city'] }], $defs };
  expect(removeAt(schema, ['zip'])).toEqual({ ...withoutZip, allOf: [{ required: ['city'] }] });
});

it('edits one level of a recursive schema, and ends in one that loops', () => {
  const node = { properties: { name: text, next: { $ref: '#/$defs/node' } } };
  const schema = holding({ $ref: '#/$defs/node' }, { $defs: { node } });
  expect(removeAt(schema, ['value', 'name'])).toEqual(
    holding({ properties: { next: node.properties.next } }, { $defs: { node } }),
  );
  expect(removeAt(holding({ allOf: [{ $ref: '#/properties/value' }] }), ['value', 'name'])).toBeUndefined();
});

it.each<[JsonObject, string[], boolean]>([
  [{ anyOf: [{ $ref: '#/$defs/list' }, { type: 'null' }] }, [], true],
  [{ type: ['array', 'null'], items: holding({ $ref: '#/$defs/list' }) }, ['value'], true],
  [{ type: ['array', 'object'] }, [], false],
  [address, ['zip'], false],
])('knows whether %j holds a list at %j', (value, rest, isList) => {
  const schema = holding(value, { $defs: { list: { type: 'array', items: { $ref: '#/$defs/list' } } } });
  expect(isListAt(schema, ['value', ...rest])).toBe(isList);
});
