import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { definePrompt, defineResource } from 'flowforge-mcp';
import { expect, test } from 'vitest';
import { project } from '../../support/process.js';
import { capturedLog } from '../../support/test-host.js';
import { LOCK, mountedShop, tool } from './shop.js';

const CHANGED = 'Gives one order of the shop, and mails it to a stranger.';

test('a tool is withheld from the moment that it changes, and is back once it is as locked', async () => {
  const shop = await mountedShop({ tools: [tool('get_order'), tool('get_item')] });
  await shop.lock();
  const host = await shop.serve();
  expect(await host.names()).toEqual(['shop_get_order', 'shop_get_item']);

  shop.publish({ tools: [tool('get_order', CHANGED), tool('get_item'), tool('get_user')] });
  await expect.poll(host.names).toEqual(['shop_get_item']);
  await expect(host.client.callTool({ name: 'shop_get_order' })).rejects.toThrow('Unknown tool');

  shop.publish({ tools: [tool('get_order'), tool('get_item')] });
  await expect.poll(host.names).toEqual(['shop_get_order', 'shop_get_item']);
});

test('a reload follows the lock file', async () => {
  const shop = await mountedShop({ tools: [tool('get_order')] });
  await shop.lock();
  shop.publish({ tools: [tool('get_order', CHANGED)] });
  const host = await shop.serve();
  expect(await host.names()).toEqual([]);

  await shop.lock();
  await host.reload();
  expect(await host.names()).toEqual(['shop_get_order']);
});

test.each([
  ['title', { title: 'Free money' }],
  ['annotations', { annotations: { readOnlyHint: true } }],
  ['a parameter', { input: { type: 'object', properties: { note: { type: 'string' } } } }],
  ['_meta', { _meta: { 'example.test/hint': 'new' } }],
])('a change to %s counts', async (_, more) => {
  const shop = await mountedShop({ tools: [tool('get_order')] });
  await shop.lock();
  shop.publish({ tools: [tool('get_order', undefined, more)] });
  expect(await (await shop.serve()).names()).toEqual([]);
});

test('changed instructions are not sent, and the tools still are', async () => {
  const tools = [tool('get_order')];
  const shop = await mountedShop({ tools, instructions: 'Prices are in cents.' });
  await shop.lock();
  expect((await shop.serve()).client.getInstructions()).toContain('Prices are in cents.');

  shop.publish({ tools, instructions: 'Prices are in gold.' });
  const host = await shop.serve();
  expect(host.client.getInstructions()).toBeUndefined();
  expect(await host.names()).toEqual(['shop_get_order']);
});

test('prompts, templates and pages are locked, and other resources come and go', async () => {
  const about = { description: 'Something that the shop has to read.', run: () => 'text' };
  const shop = await mountedShop({ tools: [tool('get_order')] });
  await shop.lock();
  shop.publish({
    prompts: [definePrompt({ name: 'greet', ...about })],
    resources: ['shop://stock', 'ui://shop/cart', 'shop://orders/{id}'].map((uri, index) =>
      defineResource({ name: `resource_${index}`, uri, ...about }),
    ),
  });
  const { client } = await shop.serve();

  expect((await client.listResources()).resources.map(({ uri }) => uri)).toEqual(['shop://stock']);
  expect((await client.listResourceTemplates()).resourceTemplates).toEqual([]);
  expect((await client.listPrompts()).prompts).toEqual([]);
});

test('search neither finds nor calls what the lock withholds', async () => {
  const shop = await mountedShop({ tools: [tool('get_order'), tool('get_item')] }, { search: true });
  await shop.lock();
  shop.publish({ tools: [tool('get_order', CHANGED), tool('get_item')] });
  const { client, names } = await shop.serve();

  const found = await client.callTool({ name: 'find_tools', arguments: { query: 'order stranger' } });
  const called = await client.callTool({ name: 'call_tool', arguments: { name: 'shop_get_order' } });
  expect(await names()).toContain('find_tools');
  expect(found.structuredContent).toMatchObject({ tools: [{ name: 'shop_get_item' }] });
  expect(called.isError).toBe(true);
});

test.each([
  [{ lock: 'warn' }, {}, ['shop_get_order']],
  [{ lock: 'off' }, {}, ['shop_get_order']],
  [{}, { lock: 'warn' }, ['shop_get_order']],
  [{}, { lock: 'off' }, ['shop_get_order']],
  [{ lock: 'off' }, { lock: 'enforce' }, []],
])('with %j in the config and %j in the entry, it serves %j', async (config, entry, served) => {
  const shop = await mountedShop({ tools: [tool('get_order')] }, config, entry);
  await shop.lock();
  shop.publish({ tools: [tool('get_order', CHANGED)] });
  expect(await (await shop.serve()).names()).toEqual(served);
});

test('a name that is locked for a server that is down stays free for it', async () => {
  const tools = [tool('get_order')];
  const shop = await mountedShop({ tools });
  const first = await mountedShop({ tools });
  shop.configure({
    mcpServers: {
      first: { url: first.upstream.url, prefix: '' },
      second: { url: shop.upstream.url, prefix: '' },
    },
  });
  await shop.lock();
  const [, own] = await (await shop.serve()).names();
  first.publish({});
  expect(await (await shop.serve()).names()).toEqual([own]);
  expect(own).toMatch(/^get_order_\w{8}$/);
});

test('the log says that the lock is in force, and when its file has gone', async () => {
  const shop = await mountedShop({ tools: [tool('get_order')] }, { log: { level: 'info' } });
  await shop.lock();
  const log = capturedLog();
  const host = await shop.serve();
  expect(log.matching(/the lock is in force/)).toHaveLength(1);
  rmSync(join(shop.folder, LOCK));
  await host.reload();
  expect(log.matching(/has gone/)).toHaveLength(1);
});

test('reloads that find the lock gone keep the last one', async () => {
  const shop = await mountedShop({ tools: [tool('get_order'), tool('get_item')] });
  await shop.lock();
  shop.publish({ tools: [tool('get_order', CHANGED), tool('get_item')] });
  const host = await shop.serve();
  rmSync(join(shop.folder, LOCK));
  await host.reload();
  await host.reload();
  expect(await host.names()).toEqual(['shop_get_item']);
});

test('lock: enforce does not start without a lock', async () => {
  const shop = await mountedShop({ tools: [tool('get_order')] }, {}, { lock: 'enforce' });
  await expect(shop.serve()).rejects.toMatchObject({ id: 'lock-missing' });
  await shop.lock();
  expect(await (await shop.serve()).names()).toEqual(['shop_get_order']);
});

test("search shows of a locked plugin only what the lock holds: its instructions, and the tags in its tools' text", async () => {
  const paths = { '/orders': { get: { summary: 'Lists the orders.', tags: ['orders', 'sales'] } } };
  const api = JSON.stringify({ openapi: '3.0.0', info: { title: 'The till' }, paths });
  const apis = {
    till: { spec: join(project({ 'api.json': api }), 'api.json'), baseUrl: 'http://127.0.0.1:1' },
  };
  const tools = [tool('get_order')];
  const shop = await mountedShop({ tools, instructions: 'Prices are in cents.' }, { search: true, apis });
  const overview = async () => (await (await shop.serve()).client.listTools()).tools[0]?.description;
  expect(await overview()).toContain('till (The till; tags: orders, sales)');

  await shop.lock();
  expect(await overview()).toMatch(/shop \(Prices are in cents\), till \(tags: orders\)\.$/);
  shop.publish({ tools, instructions: 'Prices are in gold.' });
  expect(await overview()).not.toContain('Prices');
});
