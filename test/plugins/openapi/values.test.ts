import type { AuditLine } from 'flowforge-mcp';
import { describe, expect, test } from 'vitest';
import { bodyOf, oneOperation, parameter, ref, serve, TEXT } from './support.js';

const yamlWith = (fields: string, schemas = '{}') => `openapi: 3.0
paths:
  /a:
    post: { operationId: run, summary: Runs the operation under test., ${fields} }
components: { schemas: ${schemas} }`;

const queryOf = (schema: string) => `parameters: [{ name: v, in: query, schema: ${schema} }]`;

describe('a value is read as its type means it', () => {
  test.each<[string, object]>([
    [
      '{ type: string, enum: [01, 1.10, 1e3, 0x1F, 2024-01-01, yes, no, True, NULL, 12345678901234567890] }',
      { enum: '01 1.10 1e3 0x1F 2024-01-01 yes no True NULL 12345678901234567890'.split(' ') },
    ],
    ['{ type: string, default: 1.10, example: 007 }', { default: '1.10', examples: ['007'] }],
    ['{ type: string, const: 1.0 }', { const: '1.0' }],
    ['{ type: string, nullable: true, enum: [a, NULL] }', { enum: ['a', null] }],
    ['{ type: [string], enum: [a, NULL] }', { enum: ['a', 'NULL'] }],
    ['{ type: String, const: Null }', { const: 'Null' }],
    ['{ type: [string, "null"], enum: [a, NULL] }', { enum: ['a', null] }],
    ['{ enum: [01, 02] }', { enum: ['01', '02'] }],
    ['{ allOf: [{ $ref: "#/components/schemas/Text" }], default: 2.50 }', { default: '2.50' }],
    ['{ type: array, items: { type: string }, default: [01] }', { default: ['01'] }],
    ['{ properties: { 01: { type: string }, 1.10: {} }, required: [01] }', { required: ['01'] }],
    ['{ type: number, enum: [1.10, "2"] }', { enum: [1.1, 2] }],
    ['{ type: boolean, default: yes }', { default: true }],
    ['{ type: int, maximum: "10", default: "5" }', { type: 'integer', maximum: 10, default: 5 }],
    ['{ type: integer, minimum: 1, exclusiveMinimum: "true" }', { exclusiveMinimum: 1 }],
    ['{ type: string, nullable: "true", pattern: 007 }', { type: ['string', 'null'], pattern: '007' }],
    ['{ type: integer, enum: [9007199254740993] }', { enum: ['9007199254740993'] }],
  ])('%s', async (schema, expected) => {
    const { inputOf } = await serve(yamlWith(queryOf(schema), '{ Text: { type: string } }'));
    expect(inputOf().properties.v).toMatchObject(expected);
  });

  test('in JSON too, and a long default is sent with its digits', async () => {
    const parameters = [
      parameter('query', 'version', { schema: { ...TEXT, enum: ['<1.10>'] } }),
      parameter('query', 'id', {
        required: true,
        schema: { type: 'integer', default: '<9007199254740993>' },
      }),
    ];
    const { sent } = await serve(
      JSON.stringify(oneOperation('GET /a', { parameters })).replace(/"<|>"/g, ''),
    );
    expect((await sent({ version: '1.10' })).url).toBe('/a?version=1.10&id=9007199254740993');
  });

  test("so are an operation's own fields", async () => {
    const document = yamlWith(
      'tags: 2.0, parameters: [{ name: 01, in: query, required: "true", explode: "false", type: array }]',
    ).replace('operationId: run', 'operationId: 007');
    const { names, inputOf, call, api } = await serve(document, { tags: ['2.0'] });
    expect([names, inputOf('007').required]).toEqual([['007'], ['01']]);
    await call('007', { '01': ['a', 'b'] });
    expect(api.last().url).toBe('/a?01=a,b');
  });

  test.each([
    [queryOf('{ type: integer, maximum: ten }'), '`maximum` is "ten", but must be a number'],
    [queryOf('{ enum: "a, b" }'), '`enum` is "a, b", but must be a list'],
    ['parameters: [{ name: v, in: query, required: maybe }]', '`required` is "maybe"'],
    ['parameters: [{ name: v, in: query, style: commas }]', '`style` is "commas"'],
  ])('or is named: %s', async (fields, reason) => {
    expect((await serve(yamlWith(fields))).withheld).toMatchObject([
      { name: 'run', reason: expect.stringContaining(reason) },
    ]);
  });
});

describe("what the document marks as secret is in neither the audit nor an error's text", () => {
  const hidden = { ...TEXT, writeOnly: true, maxLength: 3 };
  const schemas = { Hidden: hidden, Node: { properties: { code: hidden, next: ref('Node') } } };
  const VALUE = '078-05-1120';

  test.each<[string, object, Record<string, unknown>]>([
    ['a parameter', { parameters: [parameter('query', 'code', { schema: hidden })] }, { code: VALUE }],
    ['a reference', bodyOf({ properties: { code: ref('Hidden') } }), { body: { code: VALUE } }],
    [
      'a password whose format is replaced',
      bodyOf({ properties: { code: { allOf: [{ ...TEXT, format: 'password' }, { format: 'digits' }] } } }),
      { body: { code: VALUE } },
    ],
    ['a branch', bodyOf({ oneOf: [{ properties: { code: hidden } }] }), { body: { code: VALUE } }],
    ['a field below a cycle', bodyOf(ref('Node')), { body: { next: { next: { code: VALUE } } } }],
    [
      'a field of XML',
      bodyOf({ properties: { code: hidden } }, 'application/xml'),
      { body: `<c>${VALUE}</c>` },
    ],
  ])('%s', async (_, operation, args) => {
    const lines: AuditLine[] = [];
    const audit = { to: (line: AuditLine) => void lines.push(line), arguments: true };
    const { call } = await serve(
      oneOperation('POST /a', operation, { components: { schemas } }),
      {},
      { audit },
    );
    const { text } = await call('run', args);
    expect(lines).toMatchObject([{ arguments: expect.any(Object) }]);
    expect(JSON.stringify([lines, text])).not.toContain(VALUE);
  });
});
