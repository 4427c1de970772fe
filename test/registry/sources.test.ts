import { definePlugin, definePrompt, defineResource, inject, Publisher, Service, Tool } from 'flowforge-mcp';
import { describe, expect, it } from 'vitest';
import { DESCRIPTION } from '../support/shop.js';
import { BOTH_ERAS, capturedLog, gate, namesOf, source, testHost, tool } from '../support/test-host.js';

const prompt = (name: string) => definePrompt({ name, run: () => name });
const resource = (name: string, uri: string) => defineResource({ name, uri, run: () => name });
const sibling = (name: string, other: string) =>
  tool(name, { siblings: [other], description: `${DESCRIPTION} For the rest, use ${other}.` });
const nested = (depth: number) => JSON.parse(`${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`);

describe.each(BOTH_ERAS)('for a client of %s', (era) => {
  it('a publish replaces the last one, and leaves declared tools and other plugins alone', async () => {
    const reports = source('reports', { tools: [tool('old')] }, { tools: [tool('declared')] });
    const other = source('other', { tools: [tool('theirs')] });
    const host = await testHost({ era, plugins: [reports.plugin, other.plugin] });
    expect(await namesOf(host)).toEqual(['declared', 'old', 'theirs']);
    reports.publish({ tools: [tool('new')] });
    expect(await namesOf(host)).toEqual(['declared', 'new', 'theirs']);
    expect((await host.call('new')).text).toBe('new');
    await expect(host.call('old')).rejects.toThrow('Unknown tool');
    expect([reports.starts(), other.starts()]).toEqual([1, 1]);
  });

  it('a running call finishes on the entry that it began on', async () => {
    const [begun, go] = [gate(), gate()];
    const run = () => {
      begun.open();
      return go.opened.then(() => 'first');
    };
    const reports = source('reports', { tools: [tool('slow', { run })] });
    const host = await testHost({ era, plugins: [reports.plugin] });
    const running = host.call('slow');
    await begun.opened;
    reports.publish({ tools: [tool('slow', { run: () => 'second' })] });
    expect((await host.call('slow')).text).toBe('second');
    reports.publish({});
    go.open();
    expect((await running).text).toBe('first');
  });

  it('clients hear of a list only when it has changed', async () => {
    const reports = source('reports', { tools: [tool('a')] });
    const { client } = await testHost({ era, plugins: [reports.plugin] });
    const heard: string[] = [];
    for (const list of ['tools', 'prompts', 'resources'] as const)
      client.setNotificationHandler(`notifications/${list}/list_changed`, () => void heard.push(list));
    if (era === '2026')
      await client.listen({ toolsListChanged: true, promptsListChanged: true, resourcesListChanged: true });

    reports.publish({ tools: [tool('a', { run: () => 'other code' }), tool('bad', { description: '' })] });
    await client.listTools();
    reports.publish({ tools: [tool('a')], prompts: [prompt('p')] });
    await expect.poll(() => heard).toEqual(['prompts']);
    for (const title of ['One', 'Two'])
      reports.publish({ tools: [tool('a', { title })], prompts: [prompt('p')] });
    await client.listTools();
    await expect.poll(() => heard).toEqual(['prompts', 'tools']);
  });
});

describe('withholding', () => {
  it('takes a bad entry alone, and logs it once with the fix', async () => {
    const log = capturedLog();
    const tools = () => [tool('good'), tool('bad', { description: 'Short.' })];
    const reports = source('reports', { tools: tools() });
    const host = await testHost({ plugins: [reports.plugin], log: { level: 'warn' } });
    reports.publish({ tools: tools() });
    expect(await namesOf(host)).toEqual(['good']);
    await expect(host.call('bad')).rejects.toThrow('Unknown tool');
    const { fix } = host.findings.find(({ rule }) => rule === 'description-length');
    expect(log.matching(/withheld/)).toMatchObject([{ tool: 'bad', msg: expect.stringContaining(fix) }]);
    reports.publish({ tools: [tool('good'), tool('bad')] });
    expect([await namesOf(host), host.withheld]).toEqual([['good', 'bad'], []]);
  });

  it.each([
    ['no definition', null],
    ['a wrong option', tool('bad', { timeoutMs: -1 })],
    ['an invalid schema', tool('bad', { input: { type: 'object', properties: { a: { type: 'text' } } } })],
    ['a schema that JSON cannot hold', tool('bad', { input: { type: 'object', 'x-limit': 1n } })],
    ['a name that is no text', tool(7 as never)],
    ['invalid icons', tool('bad', { icons: [{ src: 'a', sizes: 1 }] as never })],
    ['_meta that nests too deep', tool('bad', { _meta: nested(1500) })],
    ['annotations that nest too deep', tool('bad', { annotations: nested(1500) })],
    ['a further field that nests too deep', tool('bad', { extra: { execution: nested(1500) } })],
    ['a second entry of one name', tool('good', { run: () => 'second' })],
  ])('takes %s', async (_, bad) => {
    const host = await testHost({ plugins: [source('reports', { tools: [tool('good'), bad] }).plugin] });
    expect(await namesOf(host)).toEqual(['good']);
    expect((await host.call('good')).text).toBe('good');
    expect(host.withheld).toHaveLength(1);
  });

  it('leaves a name with its holder, and hands it on once it is free', async () => {
    const first = source('first');
    const second = source('second', { tools: [tool('shared', { run: () => 'second' })] });
    const host = await testHost({ plugins: [first.plugin, second.plugin] });
    first.publish({ tools: [tool('shared', { run: () => 'first' })] });
    expect((await host.call('shared')).text).toBe('second');
    expect(host.withheld).toMatchObject([{ plugin: 'first', name: 'shared' }]);
    second.publish({});
    expect((await host.call('shared')).text).toBe('first');
  });

  it('lets no source take the name of a declared tool, even of a later plugin', async () => {
    const reports = source('reports', { tools: [tool('shared', { run: () => 'published' })] });
    const host = await testHost({ plugins: [reports.plugin, [tool('shared')]] });
    expect((await host.call('shared')).text).toBe('shared');
  });

  it('holds published resources unique by URI alone', async () => {
    const first = source('first', { resources: [resource('readme', 'a://1'), resource('readme', 'a://2')] });
    const second = source('second', { resources: [resource('other', 'a://1')] });
    const host = await testHost({ plugins: [first.plugin, second.plugin] });
    expect((await host.client.listResources()).resources.map(({ uri }) => uri)).toEqual(['a://1', 'a://2']);
    expect(host.withheld).toMatchObject([{ plugin: 'second', kind: 'resource' }]);
  });

  it("lets no source take the URI of an App's page, nor a page that of a resource", async () => {
    const uri = 'ui://shop/chart';
    const chart = tool('chart', { app: { html: '<p>Own' } });
    const stranger = source('stranger', { resources: [resource('theirs', uri)] });
    const host = await testHost({
      plugins: [stranger.plugin, definePlugin({ name: 'shop', tools: [chart] })],
    });
    expect((await host.client.readResource({ uri })).contents).toMatchObject([{ text: '<p>Own' }]);
    expect(host.withheld).toMatchObject([{ plugin: 'stranger', name: 'theirs' }]);

    const later = await testHost({ plugins: [stranger.plugin, source('shop', { tools: [chart] }).plugin] });
    expect(later.withheld).toMatchObject([
      { name: 'chart', reason: expect.stringContaining(`URI "${uri}"`) },
    ]);
    stranger.publish({});
    expect(await namesOf(later)).toEqual(['chart']);
  });

  it("ends when the other of a pair in the config's siblings comes", async () => {
    const naming = (name: string, other: string) =>
      tool(name, { description: `${DESCRIPTION} For the rest, use ${other}.` });
    const [first, second] = [source('first', { tools: [naming('get_one', 'get_all')] }), source('second')];
    const host = await testHost({
      plugins: [first.plugin, second.plugin],
      siblings: [['get_one', 'get_all']],
    });
    expect(await namesOf(host)).toEqual([]);
    second.publish({ tools: [naming('get_all', 'get_one')] });
    expect(await namesOf(host)).toEqual(['get_one', 'get_all']);
  });

  it('ends when a missing sibling comes, from whichever source', async () => {
    const first = source('first', { tools: [sibling('get_one', 'get_all')] });
    const second = source('second');
    const host = await testHost({ plugins: [first.plugin, second.plugin] });
    expect(await namesOf(host)).toEqual([]);
    second.publish({ tools: [tool('get_all', { description: `${DESCRIPTION} For one, use get_one.` })] });
    expect(await namesOf(host)).toEqual(['get_one', 'get_all']);
  });

  it('spares siblings that two sources publish at startup', async () => {
    const first = source('first', { tools: [sibling('get_one', 'get_all')] });
    const second = source('second', { tools: [sibling('get_all', 'get_one')] });
    expect(await namesOf(await testHost({ plugins: [first.plugin, second.plugin] }))).toEqual([
      'get_one',
      'get_all',
    ]);
  });

  it("shows a source's own reasons, and no file of the plugin for what others wrote", async () => {
    const publication = {
      tools: [tool('bad', { timeoutMs: -1 }), tool('mute', { description: undefined })],
      withheld: [{ name: 'upload', reason: 'It takes a stream.' }],
    };
    const host = await testHost({
      preset: 'standard',
      plugins: [source('crm', publication, { foreign: true }).plugin],
    });
    expect(host.withheld.map(({ name }) => name)).toEqual(['upload', 'bad', 'crm_mute']);
    expect(host.withheld[0].reason).toBe('It takes a stream.');
    expect(JSON.stringify(host.findings)).not.toContain('.ts');
  });
});

it('a publish reads no schema of an entry that has not changed, in any plugin', async () => {
  let reads = 0;
  const watched = (name: string) => {
    const ownKeys = () => {
      reads++;
      return [];
    };
    const properties = new Proxy({}, { ownKeys });
    return tool(name, { input: { type: 'object', properties } });
  };
  const kept = watched('kept');
  const reports = source('reports', { tools: [kept] });
  const other = source('other', { tools: [watched('theirs')] });
  const host = await testHost({ plugins: [{ use: reports.plugin, prefix: 'r' }, other.plugin] });
  expect(reads).toBeGreaterThan(0);
  reads = 0;
  reports.publish({ tools: [kept, tool('added')] });
  expect(reads).toBe(0);
  expect(await namesOf(host)).toEqual(['r_kept', 'r_added', 'theirs']);
});

it("a publish does not go through another plugin's entries for those that it withholds", async () => {
  let reads = 0;
  const withheld = {
    name: 'upload',
    get reason() {
      reads++;
      return 'It takes a stream.';
    },
  };
  const tools = [tool('taken'), tool('bad name'), sibling('get_one', 'get_all')];
  const [waiting, busy] = [source('waiting', { tools, withheld: [withheld] }), source('busy')];
  await testHost({ plugins: [[tool('taken')], waiting.plugin, busy.plugin] });
  expect(reads).toBeGreaterThan(0);
  reads = 0;
  busy.publish({ tools: [tool('other')] });
  expect(reads).toBe(0);
});

it('new clients get the instructions that were last published', async () => {
  const reports = source('reports', { instructions: 'Old.' }, { instructions: 'Declared.' });
  const host = await testHost({ plugins: [reports.plugin] });
  reports.publish({ instructions: 'New.' });
  expect((await host.as({})).client.getInstructions()).toBe('Declared.\n\nNew.');
});

it('a published class gets services, but none that never started', async () => {
  @Service()
  class Db {
    state = 'new';
    init() {
      this.state = 'open';
    }
  }
  @Tool({ name: 'state', description: DESCRIPTION })
  class State {
    constructor(@inject(Db) private readonly db: Db) {}
    run() {
      return this.db.state;
    }
  }
  const [listed, unlisted] = [source('listed', {}, { providers: [Db] }), source('unlisted')];
  const host = await testHost({ plugins: [listed.plugin, { use: unlisted.plugin, prefix: 'x' }] });
  for (const { publish } of [listed, unlisted, unlisted]) publish({ tools: [State] });
  expect((await host.call('state')).text).toBe('open');
  expect(host.withheld).toMatchObject([
    { plugin: 'unlisted', reason: expect.stringContaining('List it in providers') },
  ]);
});

it('injecting Publisher without `sources` says what to do', async () => {
  @Service()
  class Reports {
    constructor(@inject(Publisher) readonly publisher: Publisher) {}
  }
  const plugin = definePlugin({ name: 'reports', providers: [Reports], tools: [tool('a')] });
  await expect(testHost({ plugins: [plugin] })).rejects.toThrow(/Reports.*needs Publisher.*`sources`/);
});
