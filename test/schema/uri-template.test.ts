import { UriTemplate as Expander } from '@modelcontextprotocol/server';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { bySpecificity, normalizeUri } from '../../core/schema/uri.js';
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
  ['x://docs{/a}/end', 'x://docs/end', {}],
  ['file:///read me/{name}', 'file:///read%20me/a b', { name: 'a b' }],
  ['x://d/men%c3%bc/{name}', 'x://d/menü/%7e', { name: '~' }],
  ['x://Shop/{item}', 'X://SHOP/Tea', { item: 'Tea' }],
  ['x://{aisle}/totals', 'X://Fruit/totals', { aisle: 'Fruit' }],
  ['x://{aisle}/totals', 'x://fruit/Totals', undefined],
  ['x://{+path}.TXT', 'x://a.TXT', { path: 'a' }],
  ['x://d/a/{b}', 'x://d/a%2Fb', undefined],
  ['x://{host}{+path}', 'x://h/a/b', { host: 'h', path: '/a/b' }],
  ['x://d/{list*}', 'x://d/a,b', { list: 'a,b' }],
  ['x://d{/path*}/raw', 'x://d/a/raw/b/raw', { path: 'a/raw/b' }],
  ['x://d{?tag*,n}', 'x://d?tag=a&n=1&tag=b', { tag: 'a,b', n: '1' }],
  ['x://d{?filter*}', 'x://d?a=1&b=2', { filter: 'a=1,b=2' }],
  ['x://d/{a:3}', 'x://d/ü😀c', { a: 'ü😀c' }],
  ['x://d/{a:3}', 'x://d/abcd', undefined],
  ['x://d/{a:1}/{a}', 'x://d/t/tea', { a: 'tea' }],
  ['x://d/{map}{;x,y}/tile', 'x://d/m;y=2;x/tile', { map: 'm', x: '', y: '2' }],
  ['x://d/{map}{;x,y}/tile', 'x://d/m/tile', { map: 'm' }],
  ['x://d{;x}', 'x://d;z=1', undefined],
  ['x://d{?a}', 'x://d?a=1&a=2', { a: '1,2' }],
  ['x://d{?a}', 'x://d?a=1#top&a=2', { a: '1' }],
  ['x://d{?a}', 'x://d?a=1%23top', { a: '1#top' }],
  ['x://d?v=1{&a}', 'x://d?v=1#top', {}],
  ['x://d{?a}{#part}', 'x://d?a=1#top', { a: '1', part: 'top' }],
  ['x://d{?a}{#part}', 'x://d#top?a=1', { part: 'top?a=1' }],
])('%s reads %s as %j', (template, uri, variables) => {
  expect(match(template, uri)).toEqual(variables);
});

it.each([
  ['x://{a', 'brace'],
  ['x://{a}{b}', 'text between'],
  ['x://{?a}/b', 'must come last'],
  ['x://{?a}{#b}/c', 'must come last'],
  ['x://{=a}', 'not supported'],
  ['x://{a:0}', 'not supported'],
])('refuses %s', (template, reason) => {
  expect(() => new UriTemplate(template)).toThrow(reason);
});

it.each([
  ['file:///read me.txt', 'file:///read%20me.txt'],
  ['HTTP://Ann@Example.TEST/A?B#C', 'http://Ann@example.test/A?B#C'],
  ['x://%41ü/%7e%2f', 'x://a%C3%BC/~%2F'],
  ['URN:Isbn:100%', 'urn:Isbn:100%25'],
  ['x:\ud83d', 'x:%EF%BF%BD'],
])('normalizes %j', (written, normal) => {
  expect(normalizeUri(written)).toBe(normal);
});

it.each([
  ['shop://{aisle}/totals', 'shop://{aisle}/{item}'],
  ['shop://{aisle}/{item}.json', 'shop://{aisle}/{item}'],
  ['shop://{aisle}/{item}', 'shop://{+path}'],
  ['shop://{aisle}', 'shop://{+path}'],
])('tries %s before %s', (narrow, wide) => {
  expect(bySpecificity(new UriTemplate(narrow), new UriTemplate(wide))).toBeLessThan(0);
});

it('gives each of the 256 escapes one spelling, in a host and in a path', () => {
  for (let byte = 0; byte < 256; byte++) {
    const escaped = `%${byte.toString(16).padStart(2, '0').toUpperCase()}`;
    const character = String.fromCharCode(byte);
    const isUnreserved = /[\w.~-]/.test(character);
    const [host, path] = isUnreserved ? [character.toLowerCase(), character] : [escaped, escaped];
    for (const written of [escaped, escaped.toLowerCase()])
      expect(normalizeUri(`x://${written}AB/${written}[A]`)).toBe(`x://${host}ab/${path}[A]`);
  }
});

describe('for any text', () => {
  const pieces = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), maxLength: 8 });
  const uri = pieces(...'aA/?#&=;,. ü%', '%41', '%2f', '\ud83d').map((rest) => `X://${rest}`);
  const template = pieces(...'aA/?.{ü', '{a}', '{+b}', '{/c*}', '{.d,e}', '{;f}', '{#g}', '{?h*}', '{i:2}');

  it('normalizing twice changes nothing more', () => {
    fc.assert(
      fc.property(uri, (written) => normalizeUri(normalizeUri(written)) === normalizeUri(written)),
      SEEDED,
    );
  });

  it('a template is refused with a reason, or gives only its own variables', () => {
    const property = fc.property(template, fc.array(uri, { minLength: 10 }), (rest, uris) => {
      let parsed: UriTemplate;
      try {
        parsed = new UriTemplate(`x://${rest}`);
      } catch (error) {
        expect(String(error)).toMatch(/brace|text between|come last|not supported/);
        return;
      }
      for (const [name] of uris.flatMap((written) => parsed.match(written) ?? [])) {
        expect(parsed.variables).toContain(name);
      }
    });
    fc.assert(property, SEEDED);
  });
});
