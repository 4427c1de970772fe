import fc from 'fast-check';
import { RE2JS } from 're2js';
import { expect, test } from 'vitest';
import { compileRules, ruleSchema } from '../../../../plugins/redact/rules/index.js';
import { problemOf } from '../../../../plugins/redact/rules/pattern.js';

async function rangesOf(pattern: string, text: string): Promise<number[][]> {
  return (await compileRules([{ name: 'p', pattern }])).find(text).map(({ start, end }) => [start, end]);
}

function rangesByRe2(pattern: string, text: string): number[][] {
  const ranges: number[][] = [];
  for (const matcher = RE2JS.compile(pattern).matcher(text); matcher.find(); )
    ranges.push([matcher.start(), matcher.end()]);
  return ranges;
}

const { patterns } = fc.letrec<{ patterns: string }>((tie) => ({
  patterns: fc.oneof(
    { maxDepth: 4 },
    fc.constantFrom(...String.raw`a b a b . (?s:.) [^a] \w \pL (?i:A) 😀 \b \B ^ $ (?m:^) (?m:$)`.split(' ')),
    fc.tuple(tie('patterns'), fc.constantFrom('', '', '|'), tie('patterns')).map((parts) => parts.join('')),
    fc.tuple(tie('patterns'), tie('patterns')).map((parts) => parts.join('')),
    fc
      .tuple(tie('patterns'), fc.constantFrom('*', '+', '?', '*?', '+?', '??', '{2}', '{1,3}'))
      .map(([inner, count]) => `(${inner})${count}`),
  ),
}));
const texts = fc.string({
  unit: fc.constantFrom('a', 'a', 'b', 'A', ' ', '\n', 'é', '😀', '\ud83d', '\ude00'),
  maxLength: 30,
  size: 'max',
});

test('a pattern has the matches that re2js finds one by one', async () => {
  const usable = patterns.filter((pattern) => !problemOf(pattern));
  const property = fc.asyncProperty(usable, texts, async (pattern, text) => {
    expect(await rangesOf(pattern, text)).toEqual(rangesByRe2(pattern, text));
  });
  await fc.assert(property, { seed: 24, numRuns: 200 });
});

test.each([
  ['a long match', '(?s)<.*?>', `a<${'b\n'.repeat(9000)}>c<d>`],
  ['surrogate pairs', '😀{7}', `${'😀'.repeat(5000)}a`],
  [
    'more states than are cached',
    '[ab]{20}a',
    Array.from({ length: 14_000 }, (_, n) => (Math.sin(n * n) > 0 ? 'a' : 'b')).join(''),
  ],
])('so it has across blocks, with %s', async (_, pattern, text) => {
  expect(await rangesOf(pattern, text)).toEqual(rangesByRe2(pattern, text));
});

test('a text that is read again for each match, or by backtracking, is searched to its end', async () => {
  const text = 'a'.repeat(100_000);
  expect(await rangesOf('a.*z|a', text)).toHaveLength(text.length);
  expect(await rangesOf('(a+)+b', text)).toEqual([]);
});

test.each([
  ['secret', 'There is no rule "secret". Did you mean "secrets"?'],
  ['credit-card', 'Did you mean "card"?'],
  ['hunter2', 'There is no such rule.'],
  [{ name: 'p' }, 'This is not a rule. Use secrets'],
  ['phone', 'Use secrets, email, card, iban or { name, pattern }.'],
  [{ name: 'p', pattern: '\bE-[0-9]{6}' }, 'Use single quotes'],
  [{ name: 'p', pattern: '/E-[0-9]{6}/i' }, 'without slashes'],
  [{ name: 'p', pattern: '[a' }, 'not valid RE2 syntax: missing closing ]'],
  [{ name: 'p', pattern: 'a(?=b)' }, 'needs backtracking'],
  [{ name: 'p', pattern: '(?<!a)b' }, 'needs backtracking'],
  [{ name: 'p', pattern: '(a)\\1' }, 'needs backtracking'],
  [{ name: 'p', pattern: '[0-9]*' }, 'matches the empty text'],
  [{ name: 'p', pattern: 'a|\\b' }, 'matches the empty text'],
  [{ name: 'p', pattern: '.{1,1000}a{1,1000}' }, 'too large'],
])('the rule %j is refused', async (rule, message) => {
  const { error } = await ruleSchema.safeParseAsync(rule);
  expect(error?.issues.map((issue) => issue.message)).toEqual([expect.stringContaining(message)]);
});
