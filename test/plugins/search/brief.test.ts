import type { Listing } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { briefsOf } from '../../../plugins/search/brief.js';

type Schema = Record<string, unknown>;

const TEXT = { type: 'string' };
const object = (properties: Schema, required: string[] = []) => ({ type: 'object', properties, required });
const many = <T>(count: number, make: (n: number) => T) => Array.from({ length: count }, (_, n) => make(n));
const wide = (count: number, schema: unknown) =>
  Object.fromEntries(many(count, (n) => [`field_${n}`, schema]));
const briefOf = (more: Partial<Listing>, query = 'a') => briefsOf([{ name: 'a', ...more }], [query])[0];
const described = (description: string) => ({ ...TEXT, description });

test.each<[Schema, string]>([
  [{ type: 'object' }, ''],
  [object({ page: { type: 'integer' }, owner: TEXT }, ['owner']), 'owner, page?: integer'],
  [object({ state: { enum: ['open', "won't", 1, null] } }), String.raw`state?: 'open'|'won\'t'|1`],
  [
    object({ at: { type: ['string', 'null'], format: 'date-time' }, 'a b': {} }),
    "at?: date-time, 'a b'?: any",
  ],
  [object({ ids: { items: { anyOf: [TEXT, { type: 'integer' }] } } }), 'ids?: (string|integer)[]'],
  [
    object({ body: object({ title: TEXT, labels: { type: 'array', items: TEXT } }, ['title']) }),
    'body?: {title, labels?: string[]}',
  ],
  [
    object({ to: { allOf: [object({ a: TEXT }), { required: ['a'] }, object({ b: TEXT })] } }),
    'to?: {a, b?}',
  ],
  [object({ to: { oneOf: [object({ a: TEXT }, ['a']), object({ b: TEXT }, ['b'])] } }), 'to?: {a}|{b}'],
  [{ ...object({ a: TEXT }), oneOf: [object({ b: TEXT }, ['b'])] }, 'a?, b?'],
  [{ ...object({ n: { $ref: '#/$defs/n' } }), $defs: { n: { type: 'number' } } }, 'n?: number'],
  [object({ up: { $ref: '#' } }), 'up?: {up?: {up?: …}}'],
  [
    object({ q: described('Words to look for. Any will do.'), owner: described('owner of the repo') }),
    'q? (Words to look for), owner?',
  ],
  [
    object({ content: described('content must be base64 encoded') }),
    'content? (content must be base64 encoded)',
  ],
])('the parameters of %j are "%s"', (inputSchema, parameters) => {
  expect(briefOf({ inputSchema })?.parameters).toBe(parameters);
});

test.each([
  ['Update an issue\n\nOwners can edit it.\n\nPATCH /issues', 'Update an issue'],
  ['# Title\n\nReads a\n  [file](https://example.test/a). Use it often.', 'Reads a file. Use it often.'],
  [`Short. ${'Long '.repeat(40)}`, 'Short.'],
  [`Reads it (${'word '.repeat(40)}).`, 'Reads it…'],
  ['word '.repeat(40), `${'word '.repeat(22).trim()}…`],
])('the one line of %j', (description, line) => {
  expect(briefOf({ description })?.description).toBe(line);
});

test('it names the fields of an output schema', () => {
  expect(briefOf({ outputSchema: object({ total: { type: 'integer' } }, ['total']) })).toMatchObject({
    returns: '{total: integer}',
  });
});

test('a field that takes ids says so where other hints have no room, unless its name does', () => {
  const labels = { type: 'array', items: { type: 'integer' }, description: 'list of label ids' };
  const inputSchema = object({ labels, team_id: described('id of the team'), ...wide(50, TEXT) });
  const [best] = briefsOf(
    many(5, (n) => ({ name: `t${n}`, inputSchema })),
    [],
  );
  expect(best?.parameters).toContain('labels?: integer[] (list of label ids), team_id?, ');
});

test('a list of names in a description is quoted for the two best matches', () => {
  const listings = many(3, (n) => ({
    name: `t${n}`,
    inputSchema: object({ keep: described(`Fields to give. It has: id, title, user.login, part_${n}.`) }),
  }));
  expect(briefsOf(listings, []).map(({ parameters }) => parameters)).toEqual([
    'keep? (Fields to give. It has: id, title, user.login, part_0)',
    'keep? (Fields to give. It has: id, title, user.login, part_1)',
    'keep? (Fields to give)',
  ]);
  const [first] = listings as [Listing];
  expect(briefsOf([first, first], [])[1]?.parameters).toBe('keep? (as above)');
});

test('a list that is cut counts the rest, and keeps what is required or asked for', () => {
  const state = { enum: [...many(25, (n) => `state_number_${n}`), 'closed'] };
  const body = object({ ...wide(50, { type: 'boolean' }), state, title: TEXT }, ['title']);
  const listings = many(5, (n) => ({ name: `t${n}`, inputSchema: object({ body }) }));
  const briefs = briefsOf(listings, ['close it']);

  for (const { parameters } of briefs) {
    const [, values = '', moreValues, moreFields] =
      /^body\?: \{title, .*state\?: (.*'closed')\|…(\d+) more, …(\d+) more\}$/.exec(parameters) ?? [];
    expect(values.split('|').length + Number(moreValues)).toBe(26);
    expect(parameters.split('field_').length - 1 + Number(moreFields)).toBe(50);
  }
  expect(briefs[0]?.parameters.length).toBeGreaterThan(Number(briefs[4]?.parameters.length));
  expect(JSON.stringify(briefs).length).toBeLessThan(2000);
});

const SELF = { $ref: '#' };
const LONG = 'x'.repeat(100_000);
const required = wide(2000, { enum: many(100, (n) => `${n}${LONG}`) });

test.each<[string, Schema]>([
  ['many required fields with long values', object(required, Object.keys(required))],
  ['fields that refer to the root', object(wide(5000, SELF), ['field_0'])],
  ['unions that refer to the root', { anyOf: many(1000, () => ({ ...SELF })) }],
  ['deep arrays', object({ a: many(50_000, () => 0).reduce<Schema>((items) => ({ items }), TEXT) })],
  ['long texts', object({ [LONG]: described(LONG), b: { type: LONG } }, [LONG])],
  [
    'wrong keywords',
    { properties: { a: null, b: { type: [[]], enum: 3, anyOf: {}, $ref: 7 } }, required: 1 },
  ],
])('a schema with %s gives a short answer, and takes nothing from the others', (_, inputSchema) => {
  const plain = { name: 'plain', inputSchema: object({ id: TEXT }, ['id']) };
  const hostile = { name: 'hostile', description: LONG, inputSchema, outputSchema: inputSchema };
  const briefs = briefsOf([hostile, hostile, plain, hostile, hostile], ['field']);

  expect(JSON.stringify(briefs).length).toBeLessThan(2400);
  expect(briefs[2]?.parameters).toBe('id');
});
