import { definePrompt, defineResource, Param, Tool, z } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { DESCRIPTION } from '../support/shop.js';
import { testHost, tool, toolsOf } from '../support/test-host.js';

const text = z.string().describe('Some text to use.');
const filter = z.object({ team: text, state: text.optional() }).describe('What to look for.');
const shape = { owner: text, filter };

@Tool({ name: 'find', description: DESCRIPTION })
class Find {
  @Param(text) owner!: string;
  @Param(filter) filter!: z.output<typeof filter>;
  run() {
    return { ...this };
  }
}

const echo = (input) => tool('find', { input, run: (args) => args });
const fixed = { owner: 'acme', 'filter.team': 'blue' };

describe.each([
  ['a class', Find],
  ['a zod input', echo(z.object(shape))],
  ['a plain input', echo(z.toJSONSchema(z.looseObject(shape)))],
])('a fixed parameter of %s', (_, find) => {
  const start = (values: object = fixed, more = {}) =>
    testHost({ plugins: [{ use: [find], overrides: { find: { fixed: { ...values } } } }], ...more });

  it('leaves the listing, and reaches the tool', async () => {
    const host = await start();
    expect(JSON.stringify(await toolsOf(host))).not.toMatch(/owner|team|acme|blue/);
    const { text } = await host.call('find', { filter: { state: 'open' } });
    expect(JSON.parse(text)).toEqual({ owner: 'acme', filter: { team: 'blue', state: 'open' } });
    expect(JSON.parse((await host.call('find')).text)).toEqual({ owner: 'acme', filter: { team: 'blue' } });
  });

  it('cannot be set by a caller, in any spelling', async () => {
    const host = await start();
    for (const args of [{ owner: 'x' }, { filter: { team: 'x' } }, { filter: '{"team":"x"}' }])
      expect(await host.call('find', args)).toMatchObject({
        isError: true,
        text: expect.stringContaining('Leave it out'),
      });
  });

  it('is in no error and no question', async () => {
    const wrong = await start({ ...fixed, owner: 1234 });
    expect((await wrong.call('find')).text).toMatch(
      /owner: the value that the operator has set does not fit\.\D*$/,
    );
    const asking = await start(fixed, { tools: { confirmDestructive: true } });
    const { asked } = await asking.call('find', { filter: { state: 'open' } }, { answers: [true] });
    expect(asked).toEqual(['Run find? It may change or delete data.\nfilter: {"state":"open"}']);
  });
});

describe.each([
  ['a class', Find],
  ['a zod input', echo(z.object(shape))],
  ['a plain input', echo(z.toJSONSchema(z.object(shape)))],
])('a refusal by %s', (_, find) => {
  const refusal = async (override: object, args: Record<string, unknown>) => {
    const host = await testHost({ plugins: [{ use: [find], overrides: { find: override } }] });
    return (await host.call('find', args)).text;
  };

  it('names no fixed parameter', async () => {
    const text = await refusal({ fixed }, { owners: 1, 'filter[team]': 1, filter: { teams: 1 } });
    expect(text).toContain('owners: unknown parameter. Valid here: filter.');
    expect(text).toContain('filter.teams: unknown parameter. Valid here: state.');
    expect(text).not.toMatch(/Did you mean|belongs/);
  });

  it("quotes the operator's description", async () => {
    const text = await refusal({ params: { owner: 'The login of a team.' } }, { owner: [] });
    expect(text).toContain('About owner: The login of a team.');
  });
});

it("a prompt's argument can be fixed", async () => {
  const use = [definePrompt({ name: 'greet', input: z.object({ who: text }), run: ({ who }) => who })];
  const { client } = await testHost({ plugins: [{ use, overrides: { greet: { fixed: { who: 'all' } } } }] });
  expect((await client.listPrompts()).prompts[0].arguments).toEqual([]);
  expect((await client.getPrompt({ name: 'greet' })).messages[0].content.text).toBe('all');
});

it("a resource takes an override's description and scopes", async () => {
  const use = [defineResource({ name: 'terms', uri: 'shop://terms', run: () => 'terms' })];
  const overrides = { terms: { description: 'The terms.', scopes: ['legal'] } };
  const host = await testHost({ plugins: [{ use, overrides }] });
  expect((await host.client.listResources()).resources).toMatchObject([{ description: 'The terms.' }]);
  await expect((await host.as({ scopes: [] })).client.readResource({ uri: 'shop://terms' })).rejects.toThrow(
    'legal',
  );
});

it('holds in an input that takes any key', async () => {
  const use = [tool('query', { input: { type: 'object' }, run: (args) => args })];
  const host = await testHost({ plugins: [{ use, overrides: { query: { fixed: { tenant: 'acme' } } } }] });
  expect((await host.call('query', {})).text).toBe('{"tenant":"acme"}');
  expect((await host.call('query', { tenant: 'other' })).text).toContain('the operator has set this');
});

describe('a fixed key in a schema that takes any key', () => {
  const call = async (properties: object, args: object) => {
    const use = [echo({ type: 'object', properties })];
    const overrides = { find: { fixed: { tenant: 'acme' } } };
    const host = await testHost({ preset: 'essential', plugins: [{ use, overrides }] });
    return (await host.call('find', { ...args })).text;
  };
  const string = { type: 'string' };

  it.each([
    [{}, { tenant: 'other' }],
    [{ query: string }, { tenant: 'other' }],
    [{ tenant: string }, { tenant: null, Tenant: 'other' }],
  ])('is refused with the properties %j and the arguments %j', async (properties, args) => {
    expect(await call(properties, args)).toContain('Leave it out');
  });

  it('is sent if no key is declared, and leaves a declared key of another case alone', async () => {
    expect(JSON.parse(await call({}, {}))).toEqual({ tenant: 'acme' });
    expect(JSON.parse(await call({ tenant: string, Tenant: string }, { Tenant: 'x' }))).toEqual({
      tenant: 'acme',
      Tenant: 'x',
    });
  });
});

describe('a fixed tenant', () => {
  const input = z.object({ tenant: text, customer: text });
  const complete = (_, { name, args }) => (name === 'customer' ? [JSON.stringify(args)] : ['rival']);
  const template = (name: string, uri: string) =>
    defineResource({ name, uri, complete, run: (_, ctx) => String(ctx.uri) });
  const use = [
    definePrompt({ name: 'brief', input, complete, run: () => '' }),
    template('path', 'crm://path/{tenant}/{+customer}'),
    template('query', 'crm://query/{customer}{?tenant}'),
  ];
  const start = async () =>
    (await testHost({ plugins: [{ use, overrides: { '*': { fixed: { tenant: 'acme' } } } }] })).client;

  it.each([
    { type: 'ref/prompt', name: 'brief' },
    { type: 'ref/resource', uri: 'crm://path/{tenant}/{+customer}' },
  ])('holds in a completion of %j', async (ref) => {
    const client = await start();
    const suggest = async (name: string, args = {}) =>
      (await client.complete({ ref, argument: { name, value: '' }, context: { arguments: args } })).completion
        .values;
    for (const args of [{}, { tenant: 'rival' }, { Tenant: 'rival' }])
      expect(await suggest('customer', args)).toEqual(['{"tenant":"acme"}']);
    expect([await suggest('tenant'), await suggest('TENANT')]).toEqual([[], []]);
  });

  it('is in each URI that a handler gets', async () => {
    const client = await start();
    const read = async (uri: string) => (await client.readResource({ uri })).contents[0].text;
    expect(await read('crm://path/acme/7')).toBe('crm://path/acme/7');
    expect(await read('crm://query/7')).toBe('crm://query/7?tenant=acme');
  });

  it.each([
    'crm://path/rival/7',
    'crm://path/ACME/7',
    'crm://path/acme/../rival/7',
    'crm://path/acme/%2E%2E/rival/7',
    'crm://path/acme/7?Tenant=rival',
    'crm://query/7?tenant=rival',
    'crm://query/7?tenant=rival&tenant=acme',
  ])('refuses %s', async (uri) => {
    await expect((await start()).readResource({ uri })).rejects.toThrow('the operator has set this');
  });
});
