import { join } from 'node:path';
import { z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { readConfig } from '../../core/config/read.js';
import { checkOptions } from '../../core/loader/options.js';
import { project } from '../support/process.js';
import { testHost, tool } from '../support/test-host.js';

const read = (name: string, text: string) => readConfig(join(project({ [name]: text }), name));
const LONG = '9007199254740993';

it.each(['01', '1.10', '1e3', '0x1F', 'True', LONG, '2024-01-02', '2024-01-02T03:04:05+02:00'])(
  "%s keeps its spelling in a server's env, args and headers",
  async (value) => {
    const entry = `{ env: { A: ${value} }, args: [${value}], headers: { ${value}: ${value} } }`;
    const { mcpServers } = await read('c.yaml', `mcpServers: { a: ${entry} }`);
    expect(mcpServers?.a).toMatchObject({ env: { A: value }, args: [value], headers: { [value]: value } });
  },
);

describe('an option', () => {
  const option = async (value: string, schema: z.ZodType) => {
    const config = await read('c.yaml', `plugins: [{ use: a, options: { x: ${value} } }]`);
    const plugin = { name: 'a', options: z.object({ x: schema }) };
    return ((await checkOptions(plugin, config.plugins[0]?.options, config)) as { x: unknown }).x;
  };

  it.each([
    ['0.50', z.unknown(), 0.5],
    ['1e3', z.number(), 1000],
    ['007', z.string(), '007'],
    ['007', z.number(), 7],
    [LONG, z.string(), LONG],
    [LONG, z.bigint(), BigInt(LONG)],
    ['2024-01-02', z.string(), '2024-01-02'],
    ['2024-01-02', z.date(), new Date('2024-01-02')],
  ])('reads %s as its schema means it', async (value, schema, expected) => {
    expect(await option(value, schema)).toEqual(expected);
  });

  it.each([
    [LONG, z.number()],
    ['0.12345678901234567890', z.number()],
    ['1.10', z.string()],
    ['2024-02-31', z.date()],
  ])('refuses %s where it would change', async (value, schema) => {
    await expect(option(value, schema)).rejects.toMatchObject({ id: 'options-invalid' });
  });
});

describe('a fixed value', () => {
  const sent = async (file: string, value: string, schema: object) => {
    const text = `{ "plugins": [{ "use": "a", "overrides": { "send": { "fixed": { "x": ${value} } } } }] }`;
    const { overrides } = (await read(file, text)).plugins[0];
    const input = { type: 'object', properties: { x: schema } };
    const use = [tool('send', { input, run: ({ x }) => JSON.stringify(x) })];
    const host = await testHost({ plugins: [{ use, overrides, preset: 'essential' }] });
    return (await host.call('send')).text;
  };

  describe.each(['c.yaml', 'c.json'])('in %s', (file) => {
    it.each([
      ['1.10', { type: 'string' }, '"1.10"'],
      ['1.10', { type: 'number' }, '1.1'],
      ['{ "a": [1.0] }', { type: 'object' }, '{"a":[1]}'],
      ['[1.10]', { type: 'array', items: { type: 'string' } }, '["1.10"]'],
      [LONG, { type: 'string' }, `"${LONG}"`],
      [LONG, { type: 'integer' }, expect.stringContaining('does not fit')],
    ])('%s for %j', async (value, schema, expected) => {
      expect(await sent(file, value, schema)).toEqual(expected);
    });
  });

  it.each([
    ['01', { type: 'string' }, '"01"'],
    ['01', { type: 'integer' }, '1'],
    ['2024-01-02', { type: 'string' }, '"2024-01-02"'],
  ])("YAML's %s for %j", async (value, schema, expected) => {
    expect(await sent('c.yaml', value, schema)).toBe(expected);
  });
});
