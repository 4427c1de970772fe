import { jsonSchema, type Schema, z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { classTool, hostOf } from '../support/class-tool.js';
import { checkParam, problemsOf } from './checking.js';

async function send(schema: Schema, value: unknown, name = 'value') {
  return (await hostOf([classTool({ [name]: schema })])).call('probe', { [name]: value });
}

const shape = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('circle'), size: z.number() }),
  z.object({ kind: z.literal('label'), size: z.string() }),
]);

describe('repair', () => {
  it.each<[string, Schema, unknown, unknown]>([
    ['a number', z.number(), '3', 3],
    ['a boolean', z.boolean(), 'false', false],
    ['an array', z.array(z.number()), '[1, "2"]', [1, 2]],
    ['nested text', z.object({ a: z.object({ b: z.int() }) }), '{"a":"{\\"b\\":\\"7\\"}"}', { a: { b: 7 } }],
    ['a record', z.record(z.string(), z.number()), { a: '1' }, { a: 1 }],
    ['a tuple', z.tuple([z.string(), z.number()]), ['1', '2'], ['1', 2]],
    ['a member of a union', shape, { kind: 'circle', size: '2' }, { kind: 'circle', size: 2 }],
    ['a plain JSON Schema', jsonSchema({ type: 'array', items: { type: 'integer' } }), '["4"]', [4]],
    ['null for a default', z.number().default(5), null, 5],
    ['null for a nested optional', z.object({ a: z.string().optional() }), { a: null }, {}],
  ])('reads %s', async (_, schema, sent, value) => {
    expect(JSON.parse((await send(schema, sent)).text)).toEqual({ value });
  });

  it.each<[string, Schema, unknown]>([
    ['a string', z.string(), '{"a":1}'],
    ['text where a string is one choice', z.union([z.number(), z.string()]), '3'],
    ['a string in a member of a union', shape, { kind: 'label', size: '2' }],
    ['anything', z.unknown(), '[1]'],
    ['null where it is allowed', z.number().nullable().default(5), null],
    ['further keys of a loose object', z.looseObject({ a: z.number() }), { a: 1, b: '2' }],
  ])('leaves %s alone', async (_, schema, value) => {
    expect(JSON.parse((await send(schema, value)).text)).toEqual({ value });
  });

  it.each(
    ['', '3x', '0x10', '1,5', '9007199254740993', '1e999', '1e-999', 'true', `1${'0'.repeat(1e6)}`].map(
      (text) => [text.slice(0, 20), text],
    ),
  )('refuses "%s" as a number', async (_, text) => {
    expect(await send(z.number(), text)).toMatchObject({
      isError: true,
      text: expect.stringContaining('expected number'),
    });
  });

  it('keeps advertising the real type', async () => {
    const { tools } = await (await hostOf([classTool({ n: z.int() })])).client.listTools();
    expect(tools[0]?.inputSchema.properties).toEqual({ n: { type: 'integer', description: 'A value.' } });
  });

  it('takes no arguments as {}', async () => {
    expect((await (await hostOf([classTool({ n: z.number().default(1) })])).call('probe')).text).toBe(
      '{"n":1}',
    );
  });
});

describe('wrong arguments', () => {
  it('names an unknown key and the nearest valid one, at any depth', async () => {
    const host = await hostOf([classTool({ filters: z.array(z.object({ status: z.string().optional() })) })]);
    const { isError, text } = await host.call('probe', { filter: [], filters: [{ staus: 'x' }] });
    expect(isError).toBe(true);
    expect(text).toContain('filter: unknown parameter. Did you mean "filters"?');
    expect(text).toContain('filters.0.staus: unknown parameter. Did you mean "status"?');
  });

  it('gives every problem, with its path, what came and what is allowed', async () => {
    const host = await hostOf([
      classTool({
        sort: z.enum(['asc', 'desc']),
        page: z.object({ size: z.number().max(9) }),
        id: z.string(),
      }),
    ]);
    const { text } = await host.call('probe', { sort: 'up', page: { size: 10 } });
    expect(text).toMatch(/sort: got "up".*"asc"\|"desc"/);
    expect(text).toMatch(/page\.size: got 10.*<=9/);
    expect(text).toContain('id: missing, but required');
  });

  it("takes an odd tag for the caller's mistake", async () => {
    expect((await send(shape, { kind: { toString: 1 } })).text).toContain('Invalid arguments');
  });

  const hidden = z.string().min(20).meta({ writeOnly: true });
  it.each<[string, Schema, unknown]>([
    ['api_key', z.string().min(20), 'hunter2'],
    ['pin', hidden, 'hunter2'],
    ['nullable', hidden.nullable(), 'hunter2'],
    ['nested', z.array(z.object({ pin: hidden })), [{ pin: 'hunter2' }]],
    ['private_key', z.int(), 'hunter2'],
    ['passphrase', z.int(), 'hunter2'],
    ['around_a_name', z.string(), { password: 'hunter2' }],
    ['around_a_mark', z.array(z.object({ pin: hidden.min(1) })).min(2), [{ pin: 'hunter2' }]],
  ])('does not quote a secret: %s', async (name, schema, value) => {
    const { text } = await send(schema, value, name);
    expect(text).toContain('got a hidden');
    expect(text).not.toContain('hunter2');
  });
});

describe('a key named __proto__', () => {
  const sent = () => JSON.parse('{ "__proto__": 1, "a": 2 }');

  it.each([z.record(z.string(), z.number()), z.looseObject({})])(
    'is refused where zod would drop it (%#)',
    async (schema) => {
      expect(await problemsOf(checkParam(schema, sent()))).toMatch(/^value\.__proto__: .*No key may have/);
    },
  );

  it.each([z.any(), jsonSchema({ type: 'object' })])('is kept where it is passed on (%#)', async (schema) => {
    expect(JSON.stringify(await checkParam(schema, sent()))).toContain('{"__proto__":1,"a":2}');
  });
});
