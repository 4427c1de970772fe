// What people's versions of an item have in common, and the table that holds them.
import { expect, test } from 'vitest';
import { commonOf } from '../../../plugins/mount/listing/common.js';
import { ListingTable } from '../../../plugins/mount/listing/table.js';

const schema = (properties: object, more = {}) => ({ inputSchema: { type: 'object', properties, ...more } });
const text = { type: 'string' };

test.each([
  [
    { description: 'Lists them. For Ann.\nSorted.' },
    { description: 'Lists them. For Bob.\nSorted.' },
    { description: 'Lists them. Sorted.' },
  ],
  [
    { description: 'Lists those of Ann' },
    { description: 'Lists those of Bob' },
    { description: 'Lists those of …' },
  ],
  [
    { description: "Ann's list" },
    {},
    { description: 'The server describes this differently to each person.' },
  ],
  [{ title: 'Ann', outputSchema: { title: 'Ann' } }, { title: 'Bob', outputSchema: { title: 'Bob' } }, {}],
  [
    { annotations: { readOnlyHint: true, openWorldHint: false } },
    { annotations: { openWorldHint: false } },
    { annotations: { openWorldHint: false } },
  ],
  [
    schema({ a: { type: 'array', items: { ...text, enum: ['x'] } } }),
    schema({ a: { type: 'array', items: { ...text, enum: ['y'] } } }),
    schema({ a: { type: 'array', items: text } }),
  ],
  [
    schema({ a: text, b: text }, { required: ['b', 'a'] }),
    schema({ a: text }, { required: ['a'] }),
    schema({ a: text }, { required: ['a'], additionalProperties: false }),
  ],
  [
    { arguments: [{ name: 'a', required: true }, { name: 'b' }] },
    { arguments: [{ name: 'a' }] },
    { arguments: [{ name: 'a' }] },
  ],
])('of %j and %j, %j is served', (one, other, common) => {
  const versions = [one, other].map((fields) => ({ name: 'work', ...fields }));
  expect(commonOf(versions)).toEqual({ name: 'work', ...common });
  expect(commonOf(versions.reverse())).toEqual({ name: 'work', ...common });
});

test('the table forgets a version that nobody has, and the people used longest ago when it is full', () => {
  const table = new ListingTable(100_000, '');
  const listing = (id: string, size: number) => new Map([[id, JSON.stringify({ name: 'x'.repeat(size) })]]);
  for (let count = 0; count < 100; count++) table.set('ann', listing(`tools ${count}`, 40_000), 0);
  table.set('bob', listing('tools 99', 40_000), 0);
  table.set('cy', listing('tools own', 40_000), 0);
  expect([...table.ids()]).toEqual(['tools 99', 'tools own']);
  table.use('ann');
  table.set('di', listing('tools other', 40_000), 0);
  expect([...table.people.keys()]).toEqual(['ann', 'di']);
});
