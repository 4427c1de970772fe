// Resources that are in no list, and that only a result links to.
import { definePlugin, defineResource, reply } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { connectSecond, type Message } from '../../support/clients.js';
import { source, testHost, tool } from '../../support/test-host.js';
import { type Handlers, startFake } from './fake.js';
import { as, eventually, mount, TWO_KEYS } from './gateway.js';

const NOT_FOUND = { code: -32602 };

/** A server whose tool links to the URIs that it is given, and whose resources all hold its name. */
const startLinker = (name: string, more: Handlers = {}) =>
  startFake({
    'tools/call': ({ arguments: { uris } }) => ({
      content: uris.map((uri: string) => ({ type: 'resource_link', uri, name: 'a' })),
    }),
    'resources/read': ({ uri }) => ({ contents: [{ uri, text: `${name} ${uri}` }] }),
    ...more,
  });

const reader = (client: Message) => async (uri: string) =>
  (await client.readResource({ uri })).contents[0].text;

test('a link opens its resource to the caller who got it, and to no other', async () => {
  const gateway = await mount({ up: { url: (await startLinker('up')).url } }, TWO_KEYS, as('ann'));
  const bob = await connectSecond(gateway.url, {}, as('bob'));
  await expect(reader(gateway.client)('a://report')).rejects.toMatchObject(NOT_FOUND);
  await gateway.call('up_work', { uris: ['a://report'] });

  expect(await reader(gateway.client)('a://report')).toBe('up a://report');
  await expect(reader(bob)('a://report')).rejects.toMatchObject(NOT_FOUND);
});

test('a URI that two servers link to is never read from the wrong one', async () => {
  const [one, two] = await Promise.all([startLinker('one'), startLinker('two')]);
  const { client, call } = await mount({ one: { url: one.url }, two: { url: two.url } });
  const linkOf = async (tool: string) => (await call(tool, { uris: ['a://out'] })).content[0].uri;
  const read = reader(client);

  expect(await read(await linkOf('one_work'))).toBe('one a://out');
  expect(await read(await linkOf('two_work'))).toBe('two a://out');
  expect(await read(await linkOf('one_work'))).toBe('one a://out');
  await expect(read('a://out')).rejects.toThrow(/More than one server.*linked:one.*/);
});

test("a link takes no URI from a plugin's template", async () => {
  const secret = defineResource({ uri: 'docs://{name}', name: 'docs', run: () => 'the plugin' });
  const { client, call } = await mount(
    { up: { url: (await startLinker('up')).url } },
    { plugins: [definePlugin({ name: 'docs', resources: [secret] })] },
  );
  await call('up_work', { uris: ['docs://policy'] });

  expect(await reader(client)('docs://policy')).toBe('the plugin');
});

test('a link to a URI that another server lists gets an alias', async () => {
  const owner = await startLinker('owner', {
    'resources/list': () => ({ resources: [{ uri: 'a://1', name: 'a' }] }),
  });
  const { client, call } = await mount({
    linker: { url: (await startLinker('linker')).url },
    owner: { url: owner.url },
  });
  const { uri } = (await call('linker_work', { uris: ['a://1'] })).content[0];

  expect(await reader(client)(uri)).toBe('linker a://1');
  expect(await reader(client)('a://1')).toBe('owner a://1');
});

test("one caller's many links push out its own oldest, and nobody else's", async () => {
  const gateway = await mount({ up: { url: (await startLinker('up')).url } }, TWO_KEYS, as('ann'));
  const bob = await connectSecond(gateway.url, {}, as('bob'));
  const uriOf = (index: number) => `a://${index}/${'x'.repeat(1000)}`;
  await bob.callTool({ name: 'up_work', arguments: { uris: ['a://bob'] } });
  for (let batch = 0; batch < 4; batch++)
    await gateway.call('up_work', {
      uris: Array.from({ length: 900 }, (_, index) => uriOf(batch * 900 + index)),
    });

  await expect(reader(gateway.client)(uriOf(0))).rejects.toMatchObject(NOT_FOUND);
  expect(await reader(gateway.client)(uriOf(3599))).toBe(`up ${uriOf(3599)}`);
  expect(await reader(bob)('a://bob')).toBe('up a://bob');
});

test('a subscription to hundreds of URIs opens few requests at a time', async () => {
  let open = 0;
  let most = 0;
  const fake = await startFake({
    'resources/templates/list': () => ({ resourceTemplates: [{ uriTemplate: 'a://{id}', name: 'a' }] }),
    'resources/subscribe': async () => {
      most = Math.max(most, ++open);
      await new Promise(setImmediate);
      open--;
      return {};
    },
  });
  const { client } = await mount({ up: { url: fake.url } });
  await client.listen({ resourceSubscriptions: Array.from({ length: 300 }, (_, id) => `a://${id}`) });

  await eventually(() => expect(fake.got('resources/subscribe')).toHaveLength(300));
  expect(most).toBeLessThanOrEqual(8);
});

test("a file's change is announced to those who subscribed to its folder", async () => {
  const fake = await startFake({
    'resources/list': () => ({ resources: [{ uri: 'file:///docs', name: 'docs' }] }),
    'resources/subscribe': () => ({}),
  });
  const { client } = await mount({ up: { url: fake.url } });
  const heard: unknown[] = [];
  client.fallbackNotificationHandler = async ({ params }) => void heard.push(params?.uri);
  await client.listen({ resourceSubscriptions: ['file:///docs'] });

  await eventually(() => {
    fake.notify('notifications/resources/updated', { uri: 'file:///docs/a.txt' });
    expect(heard).toContain('file:///docs');
  });
});

test('a link that two tools gave lasts while either is served', async () => {
  const link = () => reply.raw({ content: [{ type: 'resource_link', uri: 'a://both', name: 'a' }] });
  const [first, second] = ['get_orders', 'get_holidays'].map((name) => tool(name, { run: link }));
  const links = { name: 'links', uri: 'a://links', unlisted: true, readsLinks: true };
  const resources = [defineResource({ ...links, run: (_, ctx) => String(ctx.uri) })];
  const up = source('up', { tools: [first, second], resources }, { foreign: true });
  const host = await testHost({ plugins: [up.plugin] });
  for (const name of ['up_get_orders', 'up_get_holidays']) await host.call(name);
  up.publish({ tools: [first], resources });

  expect(await reader(host.client)('a://both')).toBe('a://both');
});
