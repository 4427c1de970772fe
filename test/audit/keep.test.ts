import { ExactNumber, type Kept, stringifyJson } from 'flowforge-mcp';
import { beforeAll, expect, test } from 'vitest';
import { keep, PAYLOAD } from '../../core/audit/keep.js';
import { memberOf, typeOf } from '../../core/model/json.js';
import { placeOf } from '../../core/schema/secret-arguments.js';
import { Secrets } from '../../core/secrets/secrets.js';
import { loadTokenPattern } from '../../core/secrets/tokens.js';
import { TOKEN } from './support.js';

beforeAll(loadTokenPattern);

const KEY = 'a-key-of-the-plugin';
const schema = { type: 'object', properties: { in: { properties: { phrase: { writeOnly: true } } } } };
const secrets = new Secrets().add(KEY).add('48151623');
const kept = (value: unknown) => keep(value, PAYLOAD, placeOf(schema), { secrets });
const bytesOf = (value: unknown) => Buffer.byteLength(stringifyJson(value));

test.each([
  ['JSON in a text', '{ "id": 9007199254740993 }'],
  ['a long number', new ExactNumber('9007199254740993')],
  ['odd text', 'a\0b\ud800\u202e'],
  ['an own __proto__', JSON.parse('{"__proto__":{"z":1},"a":[]}')],
  ['a text that just fits', 'x'.repeat(32_000)],
])('%s is unchanged', (_, value) => {
  const { value: copy, altered } = kept({ in: value });
  expect([stringifyJson(copy), altered]).toEqual([stringifyJson({ in: value }), []]);
});

test.each([
  ['by name', { password: { a: 1 } }, { password: '(hidden)' }, ['password'], 'object'],
  ['by schema', { phrase: 7 }, { phrase: '(hidden)' }, ['phrase'], 'number'],
  ['by label', { name: 'Cookie', value: 'a' }, { name: 'Cookie', value: '(hidden)' }, ['value'], 'string'],
  ['by format', [`use ${TOKEN}`], ['use (hidden)'], [0], 'string'],
  ['by place', 'https://me:pw@example.com', 'https://me:(hidden)@example.com', [], 'string'],
  ['as known', `is ${KEY}`, 'is [redacted]', [], 'string'],
  ['as a known number', 48_151_623, '(hidden)', [], 'number'],
  ['as a key', { [KEY]: 1 }, { '[redacted]': 1 }, [], 'object'],
  [
    'in JSON text',
    '{"phrase": "a", "id": 9007199254740993}',
    '{"phrase":"(hidden)","id":9007199254740993}',
    [],
    'string',
  ],
])('a secret is masked and listed %s', (_, value, masked, path, type) => {
  expect(kept({ in: value })).toEqual({ value: { in: masked }, altered: [{ path: ['in', ...path], type }] });
});

test('large values cannot push a small one out, at any depth', () => {
  const rows = Array.from({ length: 9000 }, (_, id) => ({ id }));
  const { value, altered } = kept({
    body: '😀'.repeat(50_000),
    rows,
    to: { text: 'x'.repeat(99_999), at: { id: 7 } },
  });
  expect(value).toMatchObject({ body: expect.stringMatching(/^(?:😀)+…$/u), to: { at: { id: 7 } } });
  expect(altered).toEqual([
    { path: ['body'], type: 'string', length: 50_000 },
    { path: ['rows'], type: 'array', length: 9000 },
    { path: ['to', 'text'], type: 'string', length: 99_999 },
  ]);
  expect(bytesOf(value)).toBeGreaterThan(30_000);
});

test.each([KEY, TOKEN])('a cut leaves no part of a secret', (secret) => {
  expect(stringifyJson(kept({ in: `${'x '.repeat(16_375)}${secret} ${'y'.repeat(99)}` }))).not.toContain(
    secret.slice(0, 5),
  );
});

test('a cut leaves no part of a secret, though masking has shortened the text', () => {
  for (let shift = 0; shift < TOKEN.length; shift += 8)
    expect(stringifyJson(kept({ in: ' '.repeat(shift) + `${TOKEN} `.repeat(999) }))).not.toContain('ghp_');
});

test("of a result's long JSON, only the start is read, and that is masked as JSON", () => {
  const row = { note: '"],{', headers: [{ name: 'Cookie', value: 'plain' }] };
  const text = JSON.stringify({ rows: Array(5000).fill(row) }).slice(0, -1);
  const { value, altered } = keep({ text }, { ...PAYLOAD, isResult: true });
  expect(JSON.parse(Object(value).text).rows[0]).toEqual({
    ...row,
    headers: [{ name: 'Cookie', value: '(hidden)' }],
  });
  expect(altered).toEqual([{ path: ['text'], type: 'string' }]);
});

/** Throws unless the copy is the original wherever `altered` says so. */
function check(original: unknown, copy: unknown, path: unknown[], all: Map<string, Kept['altered'][number]>) {
  const { type = typeOf(original), length } = all.get(JSON.stringify(path)) ?? {};
  const isListed = all.delete(JSON.stringify(path));
  const fail = () => expect.fail(`It differs at ${path}.`);
  if (type !== typeOf(original)) fail();
  if (isListed && length === undefined) return;
  if (typeof original !== 'object' || original === null) {
    if (isListed ? !String(original).startsWith(String(copy).slice(0, -1)) : original !== copy) fail();
    return;
  }
  if (Object.keys(original).length !== (length ?? Object.keys(Object(copy)).length)) fail();
  for (const [key, item] of Array.isArray(copy) ? copy.entries() : Object.entries(Object(copy)))
    check(memberOf(original, key), item, [...path, key], all);
}

test('any value is bounded, and is the original but at `altered`', () => {
  let seed = 25;
  const below = (count: number) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return seed % count;
  };
  const leaves = [
    null,
    true,
    7,
    Number.NaN,
    '',
    KEY,
    TOKEN,
    '\0'.repeat(9000),
    'é '.repeat(20_000),
    '{"pin":1}',
    '[1, 2]',
  ];
  const any = (depth: number): unknown => {
    if (depth === 0 || below(4) === 0) return leaves[below(leaves.length)];
    const width = below(8) === 0 ? 300 : below(5);
    const items = Array.from({ length: width }, () => any(width > 5 ? 0 : depth - 1));
    const keyOf = (at: number) => [`k${at}`, `k${at}`, `${at}_token`, `${'k'.repeat(250)}${at}`][below(4)];
    return below(2) ? items : Object.fromEntries(items.map((item, at) => [keyOf(at), item]));
  };
  const deep = Array.from({ length: 99 }).reduce((inner) => [inner], 1);
  for (const original of [{ deep }, ...Array.from({ length: 16 }, () => ({ a: any(4), b: any(2), id: 7 }))]) {
    const { value, altered } = kept(original);
    const unseen = new Map(altered.map((one) => [JSON.stringify(one.path), one]));
    check(original, value, [], unseen);
    expect([unseen.size, memberOf(value, 'id')]).toEqual([0, memberOf(original, 'id')]);
    expect(bytesOf(value)).toBeLessThan(40_000);
    expect(bytesOf(altered)).toBeLessThan(20_000);
  }
});
