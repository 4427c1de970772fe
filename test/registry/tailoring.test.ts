import {
  definePlugin,
  definePrompt,
  defineResource,
  inject,
  type Middleware,
  OPTIONS,
  Param,
  Tool,
  z,
} from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { DESCRIPTION } from '../support/shop.js';
import { namesOf, source, testHost, tool, toolsOf } from '../support/test-host.js';

const id = { type: 'string', description: "The order, as find_order gives it, e.g. 'ord_1'." };
const tools = () => [
  tool('get_order', {
    siblings: ['find_order'],
    description: `${DESCRIPTION} To search, use find_order.`,
    input: { type: 'object', properties: { id } },
    annotations: { readOnlyHint: true },
  }),
  tool('find_order', { siblings: ['get_order'], description: `${DESCRIPTION} With an ID, use get_order.` }),
  tool('search', { scopes: ['own'] }),
];
const prompts = () => [
  definePrompt({ name: 'review', description: 'Starts with get_order.', run: () => 'review' }),
];
const instructions = 'Start with find_order, or search.';

describe.each([
  [
    'declared',
    (more = {}) => definePlugin({ name: 'shop', instructions, tools: tools(), prompts: prompts(), ...more }),
  ],
  [
    'published',
    (more = {}) => source('shop', { instructions, tools: tools(), prompts: prompts() }, more).plugin,
  ],
])('for %s entries', (_, shop) => {
  it('a prefix goes before tools and prompts, and mentions of several words follow', async () => {
    const host = await testHost({ plugins: [{ use: shop(), prefix: 'eu' }] });
    const [get, ...others] = await toolsOf(host);
    expect([get, ...others].map(({ name }) => name)).toEqual(['eu_get_order', 'eu_find_order', 'eu_search']);
    expect(get.description).toContain('To search, use eu_find_order.');
    expect(get.inputSchema.properties.id.description).toContain('as eu_find_order gives it');
    expect((await host.client.listPrompts()).prompts).toMatchObject([
      { name: 'eu_review', description: 'Starts with eu_get_order.' },
    ]);
    expect(host.client.getInstructions()).toBe('Start with eu_find_order, or search.');
    expect((await host.call('eu_search')).text).toBe('search');
    await expect(host.call('search')).rejects.toThrow('Unknown tool');
  });

  it('a name that has the prefix already keeps it once', async () => {
    const host = await testHost({ plugins: [{ use: shop(), prefix: 'get' }] });
    expect(await namesOf(host)).toEqual(['get_order', 'get_find_order', 'get_search']);
  });

  it.each(['delete', 'list', 'p'.repeat(60), 'a b'])(
    'the prefix %s makes nothing invalid',
    async (prefix) => {
      const names = await namesOf(await testHost({ plugins: [{ use: shop(), prefix }] }));
      expect(names).toEqual(Array(3).fill(expect.stringMatching(/^[\w-]{1,64}$/)));
    },
  );

  it("an override's name is final, and siblings and mentions follow it", async () => {
    const overrides = { find_order: { name: 'look_up' } };
    const host = await testHost({ plugins: [{ use: shop(), prefix: 'eu', overrides }] });
    expect(await namesOf(host)).toEqual(['eu_get_order', 'look_up', 'eu_search']);
    expect((await toolsOf(host))[0].description).toContain('use look_up.');
    expect((await host.call('look_up')).text).toBe('find_order');
  });

  it('two tools may swap their names', async () => {
    const overrides = { find_order: { name: 'get_order' }, get_order: { name: 'find_order' } };
    const host = await testHost({ plugins: [{ use: shop(), overrides }] });
    expect((await host.call('get_order')).text).toBe('find_order');
    expect((await toolsOf(host))[0].description).toContain('use get_order.');
  });

  it("`tools` goes by the plugin's names, and a dropped sibling is overlooked", async () => {
    const host = await testHost({
      plugins: [{ use: shop(), prefix: 'eu', tools: { include: ['*_order'], exclude: ['find_*'] } }],
    });
    expect(await namesOf(host)).toEqual(['eu_get_order']);
    expect(host.findings).toEqual([]);
  });

  it("the config's `tools` goes by the names that clients see", async () => {
    const host = await testHost({
      plugins: [{ use: shop(), prefix: 'eu' }],
      tools: { include: ['search', 'eu_*_order'], exclude: ['eu_get_*'] },
    });
    expect(await namesOf(host)).toEqual(['eu_find_order']);
  });

  it("`scopes` are needed besides each entry's own, which an override replaces", async () => {
    const overrides = { find_order: { scopes: ['find'] } };
    const host = await testHost({ plugins: [{ use: shop(), scopes: ['team'], overrides }] });
    const seenWith = async (...scopes: string[]) => namesOf(await host.as({ scopes }));
    expect(await seenWith('own', 'find')).toEqual([]);
    expect(await seenWith('team')).toEqual(['get_order']);
    expect(await seenWith('team', 'own', 'find')).toEqual(['get_order', 'find_order', 'search']);
    const stranger = await host.as({ scopes: ['own'] });
    await expect(stranger.call('search')).rejects.toThrow('team, own');
    await expect(stranger.client.getPrompt({ name: 'review' })).rejects.toThrow('team');
  });

  it("the plugin's middleware sees what the plugin gave, and the config's what clients see", async () => {
    const seen: unknown[] = [];
    const note: Middleware = ({ name, plugin, annotations }, next) => {
      seen.push([plugin, name, annotations.readOnlyHint]);
      return next();
    };
    const overrides = { get_order: { name: 'fetch_order', annotations: { readOnlyHint: false } } };
    const host = await testHost({
      middleware: [note],
      plugins: [{ use: shop({ middleware: [note] }), name: 'eu', overrides }],
    });
    await host.call('fetch_order');
    expect(seen).toEqual([
      ['eu', 'fetch_order', false],
      ['eu', 'get_order', true],
    ]);
  });

  it('an override that matches nothing is reported', async () => {
    const overrides = { get_ordr: { title: 'x' }, get_order: { params: { idd: 'x' } } };
    const { findings } = await testHost({ plugins: [{ use: shop(), overrides }] });
    expect(findings).toMatchObject([
      { rule: 'override', message: expect.stringContaining('Did you mean "get_order"?') },
      { rule: 'override', tool: 'get_order', param: 'idd' },
    ]);
  });
});

it('a path or a URL is no mention', async () => {
  const paths = 'GET /get_all, `/v1/{id}/get_all`, (/rpc?do=get_all) and https://shop.test/get_all';
  const tools = [tool('get_all'), tool('get_one', { description: `${paths}. See get_one/get_all.` })];
  const host = await testHost({
    plugins: [{ use: source('shop', { tools }).plugin, prefix: 'eu', preset: 'essential' }],
  });
  expect((await toolsOf(host))[1].description).toBe(`${paths}. See eu_get_one/eu_get_all.`);
});

it('what is declared follows the rename of a published tool', async () => {
  const { plugin } = source('shop', { tools: tools() }, { instructions, prompts: prompts() });
  const { client } = await testHost({ plugins: [{ use: plugin, prefix: 'eu' }] });
  expect(client.getInstructions()).toBe('Start with eu_find_order, or search.');
  expect((await client.listPrompts()).prompts).toMatchObject([{ description: 'Starts with eu_get_order.' }]);
});

describe('one plugin, loaded twice', () => {
  @Tool({ name: 'get_region', description: DESCRIPTION })
  class GetRegion {
    constructor(@inject(OPTIONS) private readonly region: { name: string }) {}
    run() {
      return this.region.name;
    }
  }
  const use = definePlugin({
    name: 'shop',
    options: z.object({ name: z.string() }),
    tools: [GetRegion],
    resources: [defineResource({ name: 'terms', uri: 'shop://terms', run: () => 'terms' })],
  });
  const instance = (name: string) => ({ use, name, prefix: name, options: { name } });

  it("has each instance's options, and the second's clashing resource is withheld", async () => {
    const host = await testHost({ plugins: [instance('eu'), instance('us')] });
    expect([(await host.call('eu_get_region')).text, (await host.call('us_get_region')).text]).toEqual([
      'eu',
      'us',
    ]);
    expect(host.withheld).toMatchObject([{ plugin: 'us', kind: 'resource', name: 'terms' }]);
  });

  it('is known for one without definePlugin too', async () => {
    const plugins = ['eu', 'us'].map((name) => ({ use: [GetRegion, ...use.resources], name, prefix: name }));
    const host = await testHost({ plugins, rules: {} });
    expect(await namesOf(host)).toEqual(['eu_get_region', 'us_get_region']);
    expect(host.findings).toMatchObject([{ plugin: 'us', kind: 'resource', severity: 'warn' }]);
  });

  it.each([
    [{ name: undefined }, 'give one a `name`'],
    [{ prefix: undefined }, 'give one plugin a `prefix`'],
  ])('says which key is missing: %#', async (missing, fix) => {
    const plugins = ['eu', 'us'].map((name) => ({ ...instance(name), ...missing }));
    await expect(testHost({ plugins })).rejects.toThrow(fix);
  });
});

describe('the rules', () => {
  const input = {
    type: 'object',
    properties: { filter: { type: 'object', properties: { state: { type: 'string' } } } },
  };
  const use = [tool('terse', { description: 'Gets it.', input })];

  it('judge what an override has mended', async () => {
    const params = { filter: 'What to look for.', 'filter.state': 'The state that it is in.' };
    const terse = { title: 'Terse', description: DESCRIPTION, params, annotations: { readOnlyHint: true } };
    const [listed] = await toolsOf(await testHost({ plugins: [{ use, overrides: { terse } }] }));
    expect(listed).toMatchObject({
      title: 'Terse',
      description: DESCRIPTION,
      annotations: { readOnlyHint: true },
    });
    expect(listed.inputSchema.properties.filter.properties.state.description).toBe(
      'The state that it is in.',
    );
    expect(input.properties.filter).not.toHaveProperty('description');
  });

  it("judge an override's own words", async () => {
    const plugins = [{ use: [tool('fine')], overrides: { fine: { description: 'Short.' } } }];
    await expect(testHost({ plugins })).rejects.toThrow('description-length');
  });

  const off = {
    'description-length': 'off',
    'description-sentences': 'off',
    'param-description': 'off',
  } as const;
  it.each([{ preset: 'essential' as const }, { rules: off }, { overrides: { terse: { rules: off } } }])(
    'are relaxed for one entry alone: %#',
    async (relaxed) => {
      expect(await namesOf(await testHost({ plugins: [{ use, ...relaxed }] }))).toEqual(['terse']);
      const other = definePlugin({ name: 'other', tools: [tool('brief', { description: 'Gets it.' })] });
      await expect(testHost({ plugins: [{ use, ...relaxed }, other] })).rejects.toThrow(/^Plugin "other"/);
    },
  );

  it('never see what `tools` drops, which is not even converted', async () => {
    @Tool({ name: 'broken', description: '' })
    class Broken {
      @Param(z.bigint()) big!: bigint;
      run() {}
    }
    const host = await testHost({
      plugins: [{ use: [Broken, tool('fine')], tools: { exclude: ['broken'] } }],
    });
    expect(await namesOf(host)).toEqual(['fine']);
  });
});

describe('a name has one entry', () => {
  const plugin = (name: string, ...more) =>
    definePlugin({ name, tools: [tool('same', { run: () => name }), ...more] });

  it("also with 'tool-name' off", async () => {
    const host = await testHost({
      plugins: [plugin('first'), plugin('second')],
      rules: { 'tool-name': 'off' },
    });
    expect([await namesOf(host), (await host.call('same')).text]).toEqual([['same'], 'first']);
  });

  it.each([
    ['breaks a rule', plugin('bad', tool('terse', { description: '' }))],
    [
      'fails to start',
      definePlugin({
        ...plugin('bad'),
        providers: [{ token: 'db', useFactory: () => Promise.reject(new Error('down')) }],
      }),
    ],
  ])("and with 'skip', a plugin that %s holds none", async (_, bad) => {
    for (const name of ['good', 'bad']) {
      const host = await testHost({ plugins: [bad, { use: plugin('good'), name }], onInvalidPlugin: 'skip' });
      expect((await host.call('same')).text).toBe('good');
    }
  });
});
