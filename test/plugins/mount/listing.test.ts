import { join } from 'node:path';
import { expect, test } from 'vitest';
import { connectSecond, type Message, modern, textOf } from '../../support/clients.js';
import { project, writeFiles } from '../../support/process.js';
import { startFake, text, tool } from './fake.js';
import { eventually, here, mount } from './gateway.js';

const CHANGED = 'notifications/tools/list_changed';

test.each([
  ['its last page', undefined],
  ['a cursor that repeats', 'b'],
  ['an empty cursor that it then refuses', ''],
])('a list is read up to %s (pitfalls 1, 2)', async (_, last) => {
  const pages: Message = {
    first: { tools: [tool('one')], nextCursor: 'b' },
    b: { tools: [tool('two')], nextCursor: 'c' },
    c: { tools: [tool('three')], nextCursor: last },
  };
  const { url } = await startFake({
    'tools/list': ({ cursor = 'first' }) =>
      pages[cursor] ?? Promise.reject({ code: -32602, message: 'Bad cursor' }),
  });

  expect((await (await mount({ up: { url } })).names()).sort()).toEqual(['up_one', 'up_three', 'up_two']);
});

test('odd, long and clashing names become usable, and each reaches its own tool (pitfalls 3, 4)', async () => {
  const odd = ['ns:get.it', 'ns/get.it', 'long'.repeat(30), 'b_c'];
  const first = await startFake({ 'tools/list': () => ({ tools: odd.map((name) => tool(name)) }) });
  const second = await startFake({ 'tools/list': () => ({ tools: [tool('d')] }) });
  const gateway = await mount({ a: { url: first.url }, a_b: { url: second.url } });
  const names = await gateway.names();
  const results = await Promise.all(names.map(async (name) => textOf(await gateway.call(name))));

  for (const name of names) expect(name).toMatch(/^[\w-]{1,64}$/);
  expect(results.sort()).toEqual([...odd, 'd'].map((name) => `ran ${name}`).sort());
  expect(second.got('tools/call')).toHaveLength(1);
});

test('unknown fields are listed, and nulls are not (pitfall 5)', async () => {
  const known = tool('work', { futureField: { a: 1 }, annotations: { title: 'Work', costHint: 3 } });
  const { url } = await startFake({
    'tools/list': () => ({ tools: [{ ...known, title: null, outputSchema: null }] }),
  });
  const gateway = await mount({ up: { url, prefix: '' } });

  expect((await modern(gateway.url).ask('tools/list')).result.tools).toEqual([known]);
});

test('a malformed entry is withheld alone, and named with the reason (pitfalls 7, 8)', async () => {
  const tools = [tool('good'), tool('bare', { inputSchema: undefined }), tool('odd', { annotations: 3 }), 7];
  const { url } = await startFake({
    'tools/list': () => ({ tools }),
    'prompts/list': () => Promise.reject({ code: -32603, message: 'Prompts are broken' }),
  });
  const gateway = await mount({ up: { url } });

  expect(await gateway.names()).toEqual(['up_good']);
  expect(gateway.log()).toMatch(/bare.*inputSchema/);
  expect(gateway.log()).toMatch(/odd.*annotations/);
  expect(gateway.log()).toContain('Prompts are broken');
  await expect(gateway.call('up_bare')).rejects.toMatchObject({ code: -32602 });
});

test("a child's list that failed is tried again, while its tools are served and the host is ready", async () => {
  const folder = project({});
  const env = { PROMPTS_NEED: join(folder, 'database') };
  const gateway = await mount({
    up: { command: process.execPath, args: [here('literal.mjs')], env, required: true },
  });
  const prompts = async () => (await modern(gateway.url).ask('prompts/list')).result.prompts;

  expect(await gateway.names()).toEqual(['up_say']);
  expect(await prompts()).toEqual([]);
  expect((await fetch(new URL('/ready', gateway.url))).status).toBe(200);
  writeFiles(folder, { database: '' });
  await eventually(async () => expect(await prompts()).toMatchObject([{ name: 'up_say' }]));
});

test('a server that announces a change whenever it is listed causes no notice until one is real (pitfall 10)', async () => {
  const tools = [tool('work')];
  const fake = await startFake({
    'tools/list': (_, peer) => {
      peer.notify(CHANGED);
      return { tools };
    },
  });
  const gateway = await mount({ up: { url: fake.url } });
  const client = await connectSecond(gateway.url);
  let notices = 0;
  client.setNotificationHandler(CHANGED, () => void notices++);
  await client.listen({ toolsListChanged: true });
  const listed = fake.got('tools/list').length;
  await eventually(() => expect(fake.got('tools/list').length).toBeGreaterThan(listed + 1));
  expect(notices).toBe(0);

  tools.push(tool('more'));
  await eventually(() => expect(notices).toBe(1));
  expect(await gateway.names()).toContain('up_more');
});

test("a URI in a result, and a tool's page, can be read although no list has them (pitfall 12)", async () => {
  const content = [
    { type: 'resource_link', uri: 'report://42', name: 'report' },
    { type: 'resource', resource: { uri: 'report://43', text: '' } },
  ];
  const { url } = await startFake({
    'tools/list': () => ({ tools: [tool('work', { _meta: { ui: { resourceUri: 'ui://up/page' } } })] }),
    'tools/call': () => ({ content }),
    'resources/read': ({ uri }) => ({ contents: [{ uri, text: 'found' }] }),
  });
  const { client, call } = await mount({ up: { url } });

  expect((await call('up_work')).content).toEqual(content);
  for (const uri of ['ui://up/page', 'report://42', 'report://43'])
    expect((await client.readResource({ uri })).contents).toEqual([{ uri, text: 'found' }]);
  expect((await client.listResources()).resources).toEqual([]);
  await expect(client.readResource({ uri: 'report://44' })).rejects.toMatchObject({ code: -32602 });
});

test('a template with {path*} reads a path with slashes, and is listed and completed as written', async () => {
  const resourceTemplates = [{ name: 'file', uriTemplate: 'repo://{name}/{path*}' }];
  const { url } = await startFake({
    initialize: () => ({ protocolVersion: '2025-11-25', capabilities: { resources: {}, completions: {} } }),
    'resources/templates/list': () => ({ resourceTemplates }),
    'resources/read': ({ uri }) => ({ contents: [{ uri, text: 'found' }] }),
    'completion/complete': ({ ref }) => ({ completion: { values: [ref.uri] } }),
  });
  const { client } = await mount({ up: { url } });
  const ref = { type: 'ref/resource', uri: 'repo://{name}/{path*}' } as const;
  const { completion } = await client.complete({ ref, argument: { name: 'path', value: '' } });

  expect((await client.listResourceTemplates()).resourceTemplates).toEqual(resourceTemplates);
  expect((await client.readResource({ uri: 'repo://a/b/c.md' })).contents).toMatchObject([{ text: 'found' }]);
  expect(completion.values).toEqual([ref.uri]);
});

test('a tool that the filter drops cannot be called by any name (pitfall 32)', async () => {
  const fake = await startFake({ 'tools/list': () => ({ tools: [tool('read'), tool('wipe')] }) });
  const gateway = await mount({ up: { url: fake.url, tools: { exclude: ['wipe'] } } });

  expect(await gateway.names()).toEqual(['up_read']);
  for (const name of ['wipe', 'up_wipe'])
    await expect(gateway.call(name)).rejects.toMatchObject({ code: -32602 });
  expect(fake.got('tools/call')).toEqual([]);
});

test('overrides change the listing, and the server is called by its own name', async () => {
  const inputSchema = { type: 'object', properties: { team: { type: 'string' } }, required: ['team'] };
  const { url } = await startFake({
    'tools/list': () => ({ tools: [tool('work', { title: 'Theirs', inputSchema })] }),
    'tools/call': ({ name, arguments: args }) => text([name, args]),
  });
  const work = { name: 'do_it', title: 'Ours', fixed: { team: 'core' } };
  const gateway = await mount({ up: { url, overrides: { work } } });

  expect((await gateway.client.listTools()).tools).toMatchObject([{ name: 'do_it', title: 'Ours' }]);
  expect(await gateway.json('do_it')).toEqual(['work', { team: 'core' }]);
});

test('a server that gives a page only to clients that show Apps gives it to the host', async () => {
  const _meta = { ui: { resourceUri: 'ui://up/page' } };
  let showsApps = false;
  const { url } = await startFake({
    initialize: ({ capabilities }) => {
      showsApps =
        capabilities.extensions['io.modelcontextprotocol/ui'].mimeTypes.includes('text/html;profile=mcp-app');
      return {
        protocolVersion: '2025-11-25',
        capabilities: { tools: {} },
        serverInfo: { name: 'a', version: '1' },
      };
    },
    'tools/list': () => ({ tools: [tool('work', showsApps ? { _meta } : {})] }),
    'resources/read': ({ uri }) => ({ contents: [{ uri, text: '<p>' }] }),
  });
  const { client } = await mount({ up: { url } });

  expect((await client.listTools()).tools).toMatchObject([{ _meta }]);
  expect((await client.readResource({ uri: 'ui://up/page' })).contents).toMatchObject([{ text: '<p>' }]);
});
