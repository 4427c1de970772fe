// Editing a JSON file that has large parts.
import { expect, test } from 'vitest';
import { fold } from '../../../../plugins/mount/setup/edit/fold.js';
import { editText } from '../../../../plugins/mount/setup/edit/text.js';

const LARGE = `{ // $& "}"\n${'    "a": [1.10, "]"],\n'.repeat(600)}  }`;
const file = (servers: string) =>
  `{\n  "one": ${LARGE},\n  "servers": { ${servers} },\n  "two": [${LARGE}]\n}\n`;

test('only the keys to edit are left to parse', () => {
  expect(fold(file('"a": 1'), ['servers']).text.length).toBeLessThan(200);
  expect(fold(file('"a": 1'), ['one', 'two']).text).toBe(file('"a": 1'));
});

test('the large parts come back as they were', () => {
  expect(editText(file('"a": 1'), 'json', [{ path: ['servers', 'a'], value: 2 }])).toBe(file('"a": 2'));
});

test('a mistake is told by its line in the whole file', () => {
  expect(() => editText(file('"a" 1'), 'json', [{ path: ['servers', 'a'] }])).toThrow('line 604');
});
