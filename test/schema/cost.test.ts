import { jsonSchema, z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import type { JsonObject } from '../../core/model/json.js';
import { outputOf } from '../../core/schema/output.js';
import { withCheckLimit } from '../../core/schema/watchdog.js';
import { checkInput, checkParam, holding, problemsOf } from './checking.js';

const range = (length: number) => Array.from({ length }, (_, index) => index);
const many = (member: unknown) => Array(40_000).fill(member);

describe('a recursive union', () => {
  const branch = (op: string) => z.object({ args: z.array(z.lazy(() => filter)), op: z.literal(op) });
  const filter: z.ZodType = z.union([branch('and'), branch('or'), z.object({ equals: z.int() })]);
  const written = z.toJSONSchema(z.object({ value: filter }), { io: 'input' }) as JsonObject;
  const around = (leaf: unknown) => range(40).reduce((inner) => ({ args: [inner], op: 'or' }), leaf);

  it.each([
    ['zod', z.object({ value: filter })],
    ['JSON Schema', written],
  ])('in %s passes a deep value, and names a wrong leaf in a short message', async (_, schema) => {
    const [good, bad] = [{ value: around({ equals: 1 }) }, { value: around({ equals: 'x' }) }];
    expect(await checkInput(schema, good)).toEqual({ value: good });
    const problems = await problemsOf(checkInput(schema, bad));
    expect(problems).toContain(`value${'.args.0'.repeat(40)}`);
    expect(problems.length).toBeLessThan(25_000);
    expect(await outputOf(schema).check(good)).toEqual({ value: good });
    expect(await problemsOf(outputOf(schema).check(bad))).toMatch(/^value/);
  });

  it('is no worse as an intersection', async () => {
    const side = () => z.looseObject({ next: z.lazy(() => chain).optional(), n: z.int().optional() });
    const chain: z.ZodType = z.intersection(side(), side());
    const sent = range(40).reduce<unknown>((next) => ({ next }), { n: 'x' });
    expect(await problemsOf(checkParam(chain, sent))).toContain('.next.n: got "x"');
  });
});

describe('very many wrong members', () => {
  it.each<[string, (member: z.ZodType) => z.ZodType, unknown]>([
    ['an array', (member) => z.array(z.array(member)), [many('x')]],
    ['a tuple', (member) => z.tuple([z.string()], member), many('x')],
    ['a record', (member) => z.record(z.string(), member), { ...many('x') }],
    ['an open object', (member) => z.object({}).catchall(member), { ...many('x') }],
  ])('of %s are not all looked at', async (_, collection, value) => {
    let looks = 0;
    const schema = collection(z.string().refine(() => ++looks < 0)).refine(() => expect.unreachable());
    expect(await problemsOf(checkParam(schema, value))).toMatch(/got "x".*\nand more\.$/s);
    expect(await problemsOf(outputOf(schema).check(value))).toContain('Invalid');
    expect(looks).toBeLessThan(500);
  });

  it('are not all started at once, where each has to wait', async () => {
    let looks = 0;
    const schema = z.array(z.number().refine(async () => ++looks <= 6000)).min(1);
    expect(await problemsOf(checkParam(schema, many(1)))).toMatch(/^value\.6000: got 1/);
    expect(looks).toBeLessThan(20_000);
  });

  it('are refused by a JSON Schema at the first', async () => {
    const list = { type: 'array', items: { type: 'object', required: ['a', 'b'] } };
    const first = 'value.0.a: missing, but required. Expected a value';
    expect(await problemsOf(checkInput(holding(list), { value: many({}) }))).toBe(first);
    expect(await problemsOf(checkParam(jsonSchema(list), many({})))).toBe(first);
    expect(await problemsOf(outputOf(list).check(many({})))).toBe('0.a: Expected a value');
  });

  it('of one branch of a union do not keep another from passing', async () => {
    const row = z.object({ n: z.int().transform(String), tag: z.string().default('none') });
    const schema = z.union([z.array(z.object({ n: z.int().negative() })), z.array(row)]);
    expect(await checkParam(schema, Array(2000).fill({ n: 1 }))).toEqual({
      value: { value: Array(2000).fill({ n: '1', tag: 'none' }) },
    });
  });

  it('leave a few wrong ones in a long list all named', async () => {
    const sent = range(2000).map((n) => (n % 900 === 0 ? 'x' : n));
    expect((await problemsOf(checkParam(z.array(z.int()), sent))).match(/^[^:]+/gm)).toEqual([
      'value.0',
      'value.900',
      'value.1800',
    ]);
  });
});

describe('a large value gets the verdict and the result that zod gives', () => {
  const node = z.object({
    n: z.int().default(0),
    get kids() {
      return z.array(node).optional();
    },
  });
  const tagged = z.discriminatedUnion('k', [
    z.object({ k: z.literal('a'), n: z.int() }),
    z.object({ k: z.literal('b') }),
  ]);

  it.each<[string, z.ZodType, unknown, unknown]>([
    ['any JSON', z.json(), { a: [1, null] }, undefined],
    ['a getter', node, { kids: [{}] }, { kids: [{ n: 0.5 }] }],
    ['a tagged union', tagged, { k: 'a', n: 1 }, { k: 'a' }],
    ['a catch', z.array(z.int()).catch([7]), [0.5], undefined],
    [
      'a pipe',
      z
        .string()
        .trim()
        .transform(async (text) => text.length)
        .pipe(z.int().max(1)),
      ' a ',
      'ab',
    ],
    ['a strict object', z.strictObject({ a: z.email().optional() }), {}, { a: 'a' }],
    ['a record', z.record(z.enum(['a', 'b']), z.int().default(1)), { a: 2 }, { a: 0.5 }],
    ['a tuple', z.tuple([z.string(), z.int().optional()]), ['a'], []],
    ['a checked array', z.array(z.int()).min(2), [1, 2], [1]],
  ])('for %s', async (_, member, good, bad) => {
    const schema = z.array(member);
    const value = Array.from({ length: 600 }, () => structuredClone(good));
    expect(await checkParam(schema, value)).toEqual({ value: { value: await schema.parseAsync(value) } });
    if (bad) expect(await problemsOf(checkParam(schema, [...value, bad]))).toMatch(/^value\.600/);
  });

  it('also in batches', async () => {
    const schema = z.array(z.int().transform(async (n) => -n)).max(12_000);
    expect(await checkParam(schema, range(12_000))).toEqual({
      value: { value: range(12_000).map((n) => -n) },
    });
    expect(await problemsOf(checkParam(schema, range(12_001)))).toContain('Too big');
  });
});

describe('a costly schema', () => {
  it('with an allOf of 40 unions is repaired and checked', async () => {
    const choice = (key: string) => ({ properties: { [key]: { type: 'integer' } }, required: [key] });
    const schema = holding(
      { type: 'integer' },
      { allOf: range(40).map((n) => ({ anyOf: [choice(`a${n}`), choice(`b${n}`)] })) },
    );
    const keys = Object.fromEntries(range(40).map((n) => [`b${n}`, n]));
    const value = { ...keys, value: 1 };
    expect(await checkInput(schema, { ...keys, value: '1' })).toEqual({ value });
    expect(await checkParam(jsonSchema(schema), value)).toEqual({ value: { value } });
  });

  it('whose references double 40 times is checked', async () => {
    const twice = (n: number) => ({ allOf: [0, 1].map(() => ({ $ref: `#/$defs/${n + 1}` })) });
    const schema = holding(
      { $ref: '#/$defs/0' },
      { $defs: { ...range(40).map(twice), 40: { type: 'integer' } } },
    );
    expect(await checkInput(schema, { value: '1' })).toEqual({ value: { value: 1 } });
    expect(await problemsOf(checkInput(schema, { value: 'x' }))).toBe('value: got "x". It must be integer');
  });

  it('with uniqueItems passes a long list', async () => {
    const value = range(30_000).map((id) => ({ id }));
    expect(await problemsOf(checkInput(holding({ uniqueItems: true }), { value }))).toBe('');
  });

  it.each<[string, JsonObject, string]>([
    ['a reference to itself', { $ref: '#/properties/value' }, 'loops'],
    ['a loop through allOf', { allOf: [{ minLength: 1 }, { $ref: '#/properties/value' }] }, 'loops'],
    ['a catastrophic pattern', { pattern: '^(a+)+$' }, 'takes over'],
  ])('with %s ends in a refusal', async (_, schema, reason) => {
    const problems = await problemsOf(
      withCheckLimit(2000, () => checkInput(holding(schema), { value: `${'a'.repeat(60)}!` })),
    );
    expect(problems).toMatch(new RegExp(`cannot be checked.*${reason}`));
  });
});
