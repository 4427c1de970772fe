import fc from 'fast-check';
import { expect, test } from 'vitest';
import { wordDiff } from '../../core/cli/lock/words.js';
import { painter } from '../../core/cli/terminal.js';

const diff = (before: string, after: string) => wordDiff(before, after, painter(false));

test.each([
  ['Reads a file.', 'Reads a file and sends it.', 'Reads a file{+ and sends it+}.'],
  ['Reads one old file.', 'Reads two new file.', 'Reads [-one old-]{+two new+} file.'],
  ['a b', 'a\u00a0b', 'a[- -]{+<U+00A0>+}b'],
  ['a b', 'a\nb', 'a[- -]{+\\n+}b'],
  ['pay', 'p\u0430y', '[-pay-]{+p<U+0430 \u0430>y+}'],
  ['ok', 'ok\x1b[2K\u202e', 'ok{+<U+001B>[2K<U+202E>+}'],
  [`${'same '.repeat(100)}old`, `${'same '.repeat(100)}new`, `… ${'same '.repeat(9)}[-old-]{+new+}`],
])('%j to %j reads %j', (before, after, shown) => {
  expect(diff(before, after)).toBe(shown);
});

test('texts with little in common are shown whole', () => {
  const text = (word: string) => Array.from({ length: 20_000 }, (_, index) => word + index).join(' ');
  expect(diff(text('a'), text('b'))).toBe(`[-${text('a')}-]{+${text('b')}+}`);
});

test('any difference is marked, on one line without control characters', () => {
  const text = fc.string({ unit: 'binary', maxLength: 12 });
  fc.assert(
    fc.property(text, text, (before, after) => {
      fc.pre(before !== after);
      expect(diff(before, after)).toMatch(/\[-|\{\+/);
      expect(diff(before, after)).not.toMatch(/[\p{Cc}\p{DI}]/u);
    }),
    { seed: 1 },
  );
});
