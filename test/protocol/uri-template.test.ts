import { UriTemplate as Expander } from '@modelcontextprotocol/server';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { UriTemplate } from '../../core/schema/uri-template.js';

const SEEDED = { seed: 6570, numRuns: 300 };

function match(template: string, uri: string) {
  const found = new UriTemplate(template).match(uri);
  return found && Object.fromEntries(found.map(([name, value]) => [name, decodeURIComponent(value)]));
}

const text = fc.oneof(
  fc.string({ unit: 'binary', minLength: 1 }),
  fc.string({ unit: fc.constantFrom(...'a/?#&=%,.+ '), minLength: 1 }),
);

describe('expanding and matching gives the variables back', () => {
  it.each([
    'x://{a}/{b}',
    'x://u/{a}/posts/{b}.json',
    'x://{a}:{b}/',
    'x://u/{a}{?b}',
    'x://u?v=1&a={a}{&b}',
  ])('for %s', (template) => {
    const property = fc.property(fc.record({ a: text, b: text }), (values) => {
      expect(match(template, new Expander(template).expand(values))).toEqual({ ...values });
    });
    fc.assert(property, SEEDED);
  });

  it('for any of the query variables, in any order', () => {
    const property = fc.property(fc.shuffledSubarray(['a', 'b', 'c']), text, (names, value) => {
      const values = Object.fromEntries(names.map((name) => [name, name + value]));
      const query = names.map((name) => `${name}=${encodeURIComponent(name + value)}`).join('&');
      expect(match('x://items{?a,b,c}', `x://items${query && '?'}${query}`)).toEqual(values);
    });
    fc.assert(property, SEEDED);
  });

  it('for a path of any depth before another variable', () => {
    const property = fc.property(fc.array(text, { minLength: 1 }), text, (folders, name) => {
      const uri = `x://${[...folders, name].map(encodeURIComponent).join('/')}`;
      expect(match('x://{+path}/{name}', uri)).toEqual({ path: folders.join('/'), name });
    });
    fc.assert(property, SEEDED);
  });
});

it.each([
  ['x://docs{/a,b}', 'x://docs/1/2', { a: '1', b: '2' }],
  ['x://docs{/a,b}', 'x://docs/1', { a: '1' }],
  ['x://docs{/a,b}', 'x://docs', {}],
  ['x://docs{/a}/end', 'x://docs', undefined],
  ['x://{name}{.type}', 'x://a.json', { name: 'a', type: 'json' }],
  ['x://{+path}{#part}', 'x://a/b#c', { path: 'a/b', part: 'c' }],
  ['x://{+path}{#part}', 'x://a/b', { path: 'a/b' }],
  ['x://{id}', 'x://a/b', undefined],
  ['x://{id}', 'x://', undefined],
  ['x://{id}/data', 'x://a/data/more', undefined],
  ['x://items{?page}', 'x://items?other=1', undefined],
])('%s reads %s as %j', (template, uri, variables) => {
  expect(match(template, uri)).toEqual(variables);
});

it.each([
  ['x://{a', 'brace'],
  ['x://{a}{b}', 'text between'],
  ['x://{?a}/b', 'must come last'],
  ['x://{a*}', 'not supported'],
])('refuses %s', (template, reason) => {
  expect(() => new UriTemplate(template)).toThrow(reason);
});
