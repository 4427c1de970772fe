import { expect, test } from 'vitest';
import { judge, runRules, type Subject } from '../../core/rules/index.js';
import { GOOD, named, saying, taking, tool } from './subjects.js';

const brief = (...args: Parameters<typeof runRules>) =>
  runRules(...args).map(({ rule, severity }) => `${rule} ${severity}`);

test("a subject's preset and severities beat the settings", () => {
  const short = saying('Gets it. Use it.');
  expect(brief([{ ...short, preset: 'essential' }], { preset: 'standard' })).toEqual([]);
  expect(
    brief([{ ...short, rules: { 'description-length': 'warn' } }], {
      rules: { 'description-length': 'off' },
    }),
  ).toEqual(['description-length warn']);
});

test('findings are filed under their subject, and those on the config alone under none', () => {
  const [sound, faulty] = [tool(), named('a b', 'Gets it.')];
  const findings = judge([sound, faulty], { preset: 'essential', siblings: [['gone', 'lost']] });
  expect([...findings].map(([subject, own]) => [subject, own.length])).toEqual([
    [faulty, 1],
    [undefined, 2],
  ]);
});

test('siblings and mentions resolve among tools served earlier or dropped, which are never gone through', () => {
  const others = new Map([['shop_get_a', named('shop_get_a', '')]]);
  const closed = { has: (name: string) => others.has(name), get: (name: string) => others.get(name) };
  const subject = named('shop_get_b', `${GOOD} See shop_get_a or shop_get_c.`, ['shop_get_a', 'shop_get_c']);
  const settings = { others: closed as typeof others, isExcluded: (name: string) => name === 'shop_get_c' };
  expect(brief([subject], { ...settings, siblings: [['shop_get_b', 'shop_get_c']] })).toEqual([]);
  expect(brief([{ ...subject, description: GOOD }], settings)).toEqual(['sibling-reference error']);
});

test('a caller may ask for errors alone', () => {
  const subjects = [named('drop_table'), named('a b')];
  expect(brief(subjects)).toEqual(['destructive-phrasing warn', 'tool-name error', 'similar-tools warn']);
  expect(brief(subjects, { onlyErrors: true })).toEqual(['tool-name error']);
});

test('a caller that keeps names unique hears of no clash', () => {
  expect(brief([tool(), tool()])).toEqual(['tool-name error']);
  expect(brief([tool(), tool()], { areNamesUnique: true })).toEqual([]);
});

test.each<[string, Subject, string, string[]]>([
  ['a bare enum', taking({ run_id: { type: 'string', enum: ['a'] } }), 'param-description error', []],
  [
    'a bare ID',
    taking({ run_id: { type: 'string' } }),
    'param-description error',
    ['param-description warn'],
  ],
  ['a union at the root', taking({}, { anyOf: [{}] }), 'portable-schema warn', ['valid-schema error']],
  [
    'a false claim',
    tool({ name: 'drop_a', annotations: { readOnlyHint: true } }),
    'annotations warn',
    ['annotations error'],
  ],
  [
    'text hidden in _meta',
    tool({ listing: { _meta: { a: '\u200b' } } }),
    'hidden-text warn',
    ['hidden-text error'],
  ],
  ['no description', saying(''), 'description-length error', ['description-present error']],
  [
    'an old tuple',
    taking({ a: { description: 'A.', type: 'array', items: [{ type: 'string' }] } }),
    'portable-schema warn',
    ['valid-schema error'],
  ],
  [
    'a dangling reference',
    taking({ a: { description: 'A.', $ref: '#/b' } }),
    'valid-schema warn',
    ['valid-schema error'],
  ],
])('%s is one finding', (_, subject, standard, essential) => {
  expect(brief([subject])).toEqual([standard]);
  expect(brief([subject], { preset: 'essential' })).toEqual(essential);
});
