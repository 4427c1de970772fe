import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { definePlugin, defineTool, z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import type { JsonObject } from '../../core/model/json.js';
import { inputOf } from '../../core/schema/input.js';
import { about } from '../support/class-tool.js';
import { connectFirst, connectSecond, startHttp } from '../support/clients.js';
import { DEPTH, holding } from './checking.js';

const CASES: [name: string, schema: z.ZodType | JsonObject, value: unknown][] = [
  ['class_range', z.string().regex(/^[\w-.]+$/), 'a-b.c'],
  ['needless_escape', z.string().regex(/^#\d+-_$/), '#1-_'],
  ['loose_brace', z.string().regex(/^{\w+}$/), '{a}'],
  ['any_case', z.string().regex(/^[a-z]+$/i), 'ABC'],
  ['two_patterns', z.string().regex(/^a$/m).regex(/b/), 'a\nb'],
  ['starts_with', z.string().startsWith('a-'), 'a-b'],
  ['url', z.url(), 'https://example.test/menü'],
  ['email', z.email({ pattern: z.regexes.unicodeEmail }), 'zoë@example.test'],
  ['duration', z.iso.duration(), 'PT0.5S'],
  ['minutes', z.iso.datetime({ precision: -1 }), '2030-01-31T09:00Z'],
  ['emoji', z.emoji(), '😀'],
  ['cents', z.number().multipleOf(0.01), 19.99],
  ['tuple', z.tuple([z.string(), z.int()]), ['a', 1]],
  ['tuple_rest', z.tuple([z.string()], z.int()), ['a', 1, 2]],
  ['keyed', z.record(z.string().regex(/^[\w-.]+$/), z.int()), { 'a-b': 1 }],
  ['loosely_keyed', z.looseRecord(z.string().regex(/^[\w-.]+$/), z.int()), { 'a-b': 1 }],
  ['intersection', z.intersection(z.object({ a: z.int() }), z.object({ b: z.int() })), { a: 1, b: 2 }],
  [
    'mixed_intersection',
    z.object({ a: z.int() }).and(z.union([z.object({ b: z.int() }), z.object({ c: z.int() })])),
    { a: 1, c: 2 },
  ],
  ['plain_pattern', { type: 'string', pattern: '^[\\w-.]+$' }, 'a-b'],
  ['plain_tuple', { type: 'array', prefixItems: [{ type: 'string' }], items: false }, ['a']],
  ['plain_old_tuple', { type: 'array', items: [{ type: 'string' }], additionalItems: false }, ['a']],
  ['plain_old_words', { id: 'n', minimum: 0, exclusiveMinimum: true, nullable: true }, 1],
];

const around = (schema: z.ZodType | JsonObject) =>
  schema instanceof z.ZodType ? z.object({ value: schema }) : holding(schema);

describe.each([
  ['1.x', connectFirst],
  ['2.x', connectSecond],
])('the %s client', (_, connect) => {
  it('compiles every output schema, and takes every result that the host has passed', async () => {
    const draft4 = { $schema: 'http://json-schema.org/draft-04/schema#' };
    const tools = CASES.map(([name, schema]) =>
      defineTool({ ...about(name), input: around(schema), output: around(schema), run: (args) => args }),
    );
    tools.push(defineTool({ ...about('draft4'), output: holding(true, draft4), run: () => ({ value: 1 }) }));
    const { url } = await startHttp({
      plugins: [definePlugin({ name: 'cases', tools })],
      preset: 'essential',
      rules: { 'valid-schema': 'off' },
    });
    const client = await connect(url);
    expect((await client.listTools()).tools).toHaveLength(tools.length);
    for (const [name, , value] of CASES) {
      expect(await client.callTool({ name, arguments: { value } }), name).toHaveProperty(
        'structuredContent',
        { value },
      );
    }
    expect(await client.callTool({ name: 'draft4' })).toHaveProperty('structuredContent', { value: 1 });
  });
});

describe('a zod input as it is advertised', () => {
  const options = { strict: false, validateFormats: false, multipleOfPrecision: 8 };
  const [latest, draft7] = [new Ajv2020(options), new Ajv(options)];

  it.each(CASES.filter(([, schema]) => schema instanceof z.ZodType))(
    'takes what the host takes: %s',
    (_, schema, value) => {
      const { advertised } = inputOf(around(schema));
      expect([latest.validate(advertised, { value }), draft7.validate(advertised, { value })]).toEqual([
        true,
        true,
      ]);
    },
  );

  it.each<[string, z.ZodType, JsonObject]>([
    ['a key where there are none', z.object({}), { a: 1 }],
    ['an unknown nested key', z.object({ a: z.array(z.object({ b: z.int() })) }), { a: [{ b: 1, c: 1 }] }],
    ['a long tuple', z.object({ a: z.tuple([z.int()]) }), { a: [1, 2] }],
    ["a tuple's wrong rest", z.object({ a: z.tuple([z.int()], z.string()) }), { a: [1, 2] }],
    ['text that a fixed pattern refuses', z.object({ a: z.string().regex(/^[\w-.]+$/) }), { a: 'a b' }],
  ])('refuses what the host refuses: %s', async (_, schema, args) => {
    const input = inputOf(schema);
    expect(await input.check(args, DEPTH)).toHaveProperty('problems');
    expect(latest.validate(input.advertised, args)).toBe(false);
  });
});
