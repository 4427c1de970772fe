// What people's versions of an item have in common, and the table that holds them.
import type { KeyValues, Logger } from 'flowforge-mcp';
import { expect, onTestFinished, test, vi } from 'vitest';
import { commonOf } from '../../../plugins/mount/listing/common.js';
import { People } from '../../../plugins/mount/listing/people.js';
import { ListingTable } from '../../../plugins/mount/listing/table.js';
import { optionsSchema } from '../../../plugins/mount/options-schema.js';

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

function publishTo(table: ListingTable, person: string, item: object): unknown {
  table.set(person, new Map([['tools work', JSON.stringify({ name: 'work', ...item })]]), 0);
  return table.common('tools work');
}

test("a person's new or changed version is not compared with everyone's", () => {
  const table = new ListingTable(1e9, '');
  const parse = vi.spyOn(JSON, 'parse');
  onTestFinished(() => parse.mockRestore());
  for (let turn = 0; turn < 600; turn++)
    publishTo(table, `${turn % 300}`, { description: `Lists them. For ${turn}.` });
  expect(parse.mock.calls.length).toBeLessThan(600 * 10);
  expect(table.common('tools work')).toEqual({ name: 'work', description: 'Lists them.' });
});

test('what is common is always as if all versions had been compared', () => {
  const table = new ListingTable(1e9, '');
  const odd = [
    { description: 'Lists those of Ann' },
    { description: 'Lists them all' },
    { description: 'Other.' },
    schema({ a: text, b: text }),
    schema({}),
    { annotations: {} },
    { description: 'Lists those of [redacted]' },
  ];
  let seed = 1;
  const pick = (count: number) => {
    seed = (seed * 48271) % 2147483647;
    return seed % count;
  };
  for (let turn = 0; turn < 1000; turn++) {
    const usual = {
      description: `Lists those of ${turn}. Sorted.`,
      annotations: { readOnlyHint: true },
      ...schema({ a: { ...text, enum: [`${turn}`] } }),
    };
    const common = publishTo(table, `${pick(15)}`, { ...usual, ...odd[pick(60)] });
    expect(common).toEqual(commonOf(table.versions('tools work').map(({ json }) => JSON.parse(json))));
  }
});

test('a store that closes during a reading is no failure once the listings are closed', async () => {
  const warn = vi.fn();
  const fail = () => Promise.reject(new Error('closed'));
  const store = { list: fail, get: fail, set: fail } as unknown as KeyValues;
  const options = optionsSchema.parse({ command: 'x' });
  const people = () => new People(store, options, 1e6, { warn } as unknown as Logger, () => {});
  const closed = people();
  closed.record('ann', new Map());
  await Promise.all([closed.close(), closed.loadAll()]);
  expect(warn).not.toHaveBeenCalled();
  await people().loadAll();
  expect(warn).toHaveBeenCalledOnce();
});
