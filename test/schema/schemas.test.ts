import { Ajv2020 } from 'ajv/dist/2020.js';
import { jsonSchema, type Schema, z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { z as z3 } from 'zod/v3';
import { inputOf, inputOfParams } from '../../core/schema/input.js';
import { classTool, hostOf } from '../support/class-tool.js';

async function listed(...args: Parameters<typeof tool>) {
  const host = await hostOf([classTool(...args)]);
  const [listing] = (await host.client.listTools()).tools;
  const warnings = host.findings.filter(({ rule }) => rule === 'portable-schema');
  return { host, warnings, schema: listing?.inputSchema ?? {} };
}

describe('the advertised schema', () => {
  it('has no stamp, and does not require a parameter with a default', async () => {
    expect((await listed({ a: z.string(), b: z.int().default(2) })).schema).toEqual({
      type: 'object',
      properties: {
        a: { type: 'string', description: 'A value.' },
        b: { type: 'integer', default: 2, description: 'A value.' },
      },
      required: ['a'],
      additionalProperties: false,
    });
  });

  it('is a closed object with properties even without parameters', async () => {
    expect((await listed()).schema).toEqual({ type: 'object', properties: {}, additionalProperties: false });
  });

  it('keeps what an object says beyond its fields', () => {
    const shape = { a: z.string() };
    expect(inputOf(z.object(shape)).advertised).toEqual(
      inputOfParams([{ name: 'a', schema: shape.a }]).advertised,
    );
    expect(inputOf(z.object(shape).describe('All.')).advertised.description).toBe('All.');
    expect(inputOf(z.looseObject(shape)).advertised.additionalProperties).toEqual({});
  });

  it('keeps a mark for a header', async () => {
    const { schema } = await listed({ region: z.string().meta({ 'x-mcp-header': 'Region' }) });
    expect(schema).toHaveProperty('properties.region.x-mcp-header', 'Region');
  });

  it('inlines a schema that has an id or is used twice', async () => {
    const point = z.object({ x: z.number().describe('Across.') }).meta({ id: 'Point' });
    const { schema, warnings } = await listed({ from: point, to: point });
    expect(JSON.stringify(schema)).not.toMatch(/\$ref|\$defs|"id"/);
    expect(schema).toHaveProperty('properties.to.properties.x.description', 'Across.');
    expect(warnings).toEqual([]);
  });

  it('keeps $ref for recursion, warns, and repairs through it', async () => {
    const tree: z.ZodType = z.object({ n: z.number(), kids: z.lazy(() => z.array(tree)).optional() });
    const { host, schema, warnings } = await listed({ tree });
    expect(JSON.stringify(schema)).toContain('$ref');
    expect(warnings).not.toEqual([]);
    const { text } = await host.call('probe', { tree: { n: 1, kids: [{ n: '2' }] } });
    expect(text).toBe('{"tree":{"n":1,"kids":[{"n":2}]}}');
  });

  it('shows a date as a date-time string, and hands over a Date', async () => {
    const { host, schema } = await listed({ at: z.date() }, ({ at }) => (at as Date).getTime());
    expect(schema).toHaveProperty('properties.at', {
      type: 'string',
      format: 'date-time',
      description: 'A value.',
    });
    expect((await host.call('probe', { at: '1970-01-01T01:00:01+01:00' })).text).toBe('1000');
    expect((await host.call('probe', { at: '01/02/2024' })).text).toContain('Expected a date and time');
  });

  it.each<[string, Schema, boolean]>([
    ['a tuple', z.tuple([z.string()]), true],
    ['no type', z.unknown(), true],
    ['an array without items', jsonSchema({ type: 'array' }), true],
    ['a free-form object', z.record(z.string(), z.unknown()), false],
  ])('is judged for portability: %s', async (_, value, warns) => {
    expect((await listed({ value })).warnings.length > 0).toBe(warns);
  });

  it.each<[string, unknown]>([
    ['"value.size" is a bigint', z.object({ size: z.bigint() })],
    ['"value" is a map', z.map(z.string(), z.string())],
    ['"value" is a file', z.file()],
    ['is from zod 3', z3.string()],
    ['is not a schema', { type: 'string' }],
    ['is not a valid JSON Schema', jsonSchema({ type: 'text' })],
    ['Invalid regular expression', jsonSchema({ type: 'string', pattern: '(' })],
    ["can't resolve reference", jsonSchema({ $ref: '#/$defs/gone' })],
  ])('is refused at load: %s', async (message, value) => {
    await expect(listed({ value: value as Schema })).rejects.toThrow(message);
  });
});

describe('jsonSchema', () => {
  it('is advertised as written, and enforced', async () => {
    const written = { type: 'array', items: { type: 'string' }, uniqueItems: true };
    const { host, schema } = await listed({
      tags: jsonSchema(written),
      size: jsonSchema({ type: 'integer', default: 3 }),
      note: jsonSchema({ type: 'string' }, { optional: true }),
    });
    expect(schema).toMatchObject({ properties: { tags: written }, required: ['tags'] });
    expect((await host.call('probe', { tags: ['a'] })).text).toBe('{"tags":["a"],"size":3}');
    expect((await host.call('probe', { tags: ['a', 'a'] })).text).toContain('duplicate items');
    expect((await host.call('probe')).text).toContain('tags: missing');
  });

  it('keeps the meaning of its references inside the input schema', async () => {
    const defined = (type: string) => jsonSchema({ $ref: '#/$defs/v', $defs: { v: { type } } });
    const list = jsonSchema({ type: 'object', properties: { next: { $ref: '#' } } });
    const { host, schema } = await listed({ a: defined('string'), b: defined('number'), list });
    const args = { a: '1', b: 2, list: { next: { next: {} } } };
    expect(JSON.parse((await host.call('probe', args)).text)).toEqual(args);
    const accepts = new Ajv2020({ strict: false }).compile(schema);
    expect([accepts(args), accepts({ ...args, a: 1 })]).toEqual([true, false]);
  });
});
