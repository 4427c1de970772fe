import mount from 'flowforge-mcp/mount';
import { describe, expect, it } from 'vitest';
import { z } from 'zod';
import { parseConfig } from '../../core/config/parse.js';
import { pluginEntries } from '../../core/config/shorthand.js';
import { jsonSchema } from '../../core/index.js';
import { checkOptions } from '../../core/loader/options.js';
import type { Schema } from '../../core/model/schema.js';

const check = (options: Schema, written: unknown) => checkOptions({ name: 'shop', options }, written, {});
const one = (schema: z.ZodType, value: unknown) => check(z.object({ value: schema }), { value });

describe("text in a plugin's options", () => {
  it.each<[z.ZodType, unknown, unknown]>([
    [z.int().min(1).default(4), '10', 10],
    [z.number().nullable(), '-0.5', -0.5],
    [z.boolean().optional(), 'false', false],
    [z.bigint(), '12345678901234567890', 12345678901234567890n],
    [z.literal([1, 2]), '2', 2],
    [z.union([z.literal('auto'), z.number()]), '3', 3],
    [
      z.array(z.object({ port: z.int(), tls: z.boolean() })),
      [{ port: '1', tls: 'true' }],
      [{ port: 1, tls: true }],
    ],
    [z.record(z.string(), z.number()), { a: '1' }, { a: 1 }],
    [z.string(), '007', '007'],
    [z.union([z.number(), z.string()]), '7', '7'],
  ])('is read as the number or switch that the schema asks for: %#', async (schema, written, value) => {
    expect(await one(schema, written)).toEqual({ value });
  });

  it('is read by a JSON Schema too, and what was written is left alone', async () => {
    const properties = { pool: { type: 'integer' }, tls: { type: 'boolean' }, pin: { type: 'string' } };
    const written = Object.freeze({ pool: '5', tls: 'true', pin: '5' });
    const options = await check(jsonSchema({ type: 'object', properties }), written);
    expect(options).toEqual({ pool: 5, tls: true, pin: '5' });
  });

  it.each<[z.ZodType, string, RegExp]>([
    [z.number(), '', /expected number/],
    [z.number(), '0x10', /expected number/],
    [z.number(), '12345678901234567890', /expected number/],
    [z.boolean(), 'maybe', /expected boolean/],
    [z.number().max(5), '6', /<=5/],
  ])('is refused if it is not one, or breaks a bound: %#', async (schema, written, message) => {
    await expect(one(schema, written)).rejects.toMatchObject({
      id: 'options-invalid',
      message: expect.stringMatching(message),
    });
  });
});

it.each([
  z.object({ token: z.string(), headers: z.record(z.string(), z.string()) }),
  jsonSchema({
    type: 'object',
    properties: { token: { type: 'string' }, headers: { additionalProperties: { type: 'string' } } },
    additionalProperties: false,
  }),
])('shows no secret that a slip in YAML made a key, or that has the wrong type: %#', async (schema) => {
  for (const written of [
    { 'token:hunter': null },
    { headers: { 'X-Key:hunter': null } },
    { token: ['hunter'] },
  ]) {
    await expect(check(schema, written)).rejects.toMatchObject({
      id: 'options-invalid',
      message: expect.not.stringContaining('hunter'),
    });
  }
});

it.each([
  [{ plugins: ['./shop'] }, true],
  [{ plugins: [{ use: './shop', options: { port: 'x' } }] }, true],
  [{ plugins: ['./shop'], apis: { shop: {} } }, false],
  [{ mcpServers: { shop: { command: 'shop' } } }, false],
])('for the last plugin of %j, pointing to { use, options } is %s', async (written, isPointed) => {
  const config = parseConfig(written);
  const entry = (await pluginEntries(config)).findLast(({ isFeature }) => !isFeature);
  const plugin = { name: 'shop', options: z.object({ port: z.int() }) };
  const message = await checkOptions(plugin, entry?.options, config).catch((error) => error.message);
  expect(message).toContain('Wrong options');
  expect(String(message).includes('{ use, options')).toBe(isPointed);
});

it.each([
  ['prefx', 'prefix'],
  ['scope', 'scopes'],
])('%s in an entry of mcpServers is taken for %s', async (written, meant) => {
  const config = parseConfig({ mcpServers: { shop: { command: 'shop', [written]: 'a' } } });
  const entry = (await pluginEntries(config)).findLast(({ isFeature }) => !isFeature);
  await expect(checkOptions(mount, entry?.options, config)).rejects.toThrow(`Did you mean "${meant}"?`);
});

describe('a value of the wrong type', () => {
  it.each([
    [{ audit: 'audit.jsonl' }, /audit: .*expected object.* Its keys are: to, arguments, claims\.$/],
    [{ apis: { lib: 'api.json' } }, /apis\.lib: .* Its keys include: spec, baseUrl, .*prefix/],
    [{ mcpServers: { a: 'npx a' } }, /mcpServers\.a: .* Its keys include: command, args, url, /],
    [{ tasks: { ttlMs: '1h' } }, /tasks\.ttlMs: .*expected number.* in milliseconds/],
    [{ tasks: { concurrency: 'many' } }, /expected number, received string\.$/],
  ])('is explained in the config %j', (written, message) => {
    expect(() => parseConfig(written)).toThrow(message);
  });

  it("is explained in a plugin's options", async () => {
    const schema = z.object({ db: z.object({ url: z.string() }), waitMs: z.int() });
    await expect(check(schema, { db: 'x', waitMs: '5s' })).rejects.toThrow(/keys are: url\..*milliseconds/);
  });
});
