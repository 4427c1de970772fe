import { clipList, fieldsOf, selectPaths } from 'flowforge-mcp';
import { expect, test } from 'vitest';

test('a path may mark its lists with brackets, and a key may have its own', () => {
  const value = [{ labels: [{ name: 'bug', id: 1 }], tags: ['a'], 'ids[]': [1], other: 1 }];
  expect(selectPaths(value, ['[].labels[].name', 'tags[]', 'ids[]'])).toEqual({
    kept: [{ labels: [{ name: 'bug' }], tags: ['a'], 'ids[]': [1] }],
    unmatched: [],
  });
});

test('the fields of a list are those of all its items', () => {
  const value = [null, { id: 1, user: null }, { id: 2, user: { login: 'a' }, labels: [{}, { name: 'bug' }] }];
  expect(fieldsOf(value)).toBe('id, user, labels, user.login, labels.name');
});

test('the fields that are left out are counted', () => {
  const fields = fieldsOf(Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`key${index}`, 1])));
  expect(fields.length).toBeLessThan(1100);
  expect(fields).toMatch(new RegExp(` and ${5000 - fields.split(', ').length} more$`));
});

test.each([
  [['a', 'b'], 'a, b'],
  [['one', 'two', 'three'], 'one, two and 1 more'],
  [['much too long', 'b'], 'much too l… and 1 more'],
  [[], ''],
])('clipList(%j, 10)', (items, text) => {
  expect(clipList(items, 10)).toBe(text);
});
