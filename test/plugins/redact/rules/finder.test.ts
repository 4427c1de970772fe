import { expect, onTestFinished, test, vi } from 'vitest';
import { SLICE } from '../../../../plugins/redact/rules/detector.js';
import { compileRules } from '../../../../plugins/redact/rules/index.js';

const finder = await compileRules([
  'secrets',
  'email',
  'card',
  'iban',
  { name: 'id', pattern: 'E-[0-9]{6}' },
]);
const VALUES = [
  `ghp_${'a'.repeat(36)}`,
  'a@example.com',
  '4111 1111 1111 1111',
  'NO9386011117947',
  'E-123456',
];

test('matches are sorted and named, and those that overlap are one', () => {
  expect(finder.find('E-123456 E-123456.a@example.com E-123456E-123456')).toEqual([
    { start: 0, end: 8, rule: 'id' },
    { start: 9, end: 31, rule: 'email' },
    { start: 32, end: 40, rule: 'id' },
    { start: 40, end: 48, rule: 'id' },
  ]);
});

test.each(VALUES)('the end of a slice does not hide or repeat %s', (value) => {
  for (const start of [SLICE - value.length, SLICE - 2, SLICE - 1, SLICE])
    expect(finder.find(`${' '.repeat(start)}${value} `)).toMatchObject([
      { start, end: start + value.length },
    ]);
});

test('a token of many megabytes is one match', async () => {
  const secrets = await compileRules(['secrets']);
  const text = `ghp_${'a'.repeat(10_000_000)}`;
  expect(secrets.find(text)).toEqual([{ start: 0, end: text.length, rule: 'secrets' }]);
});

test('a key without a prefix is found by the name of its field', () => {
  const key = 'aB3/'.repeat(10);
  expect(finder.find(key, 'SecretAccessKey')).toEqual([{ start: 0, end: 40, rule: 'secrets' }]);
  expect(finder.find(`Bearer ${key}`, 'authorization')).toEqual([{ start: 7, end: 47, rule: 'secrets' }]);
  expect(finder.find(key, 'checksum')).toEqual([]);
});

test('after a million matches the rest of the text is one', async () => {
  const matches = (await compileRules([{ name: 'a', pattern: 'a' }])).find(`${'a'.repeat(1_000_002)} b`);
  expect(matches.slice(1_000_000)).toEqual([{ start: 1_000_000, end: 1_000_004, rule: 'a' }]);
});

test('findAsync lets other work run, and finds the same', async () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => (now += 6));
  onTestFinished(() => clock.mockRestore());
  const text = VALUES.join(' '.repeat(SLICE / 2));
  const other = vi.fn();
  setImmediate(other);
  expect(await finder.findAsync(text)).toEqual(finder.find(text));
  expect(other).toHaveBeenCalled();
});
