import { existsSync, linkSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tool as listed, startFake } from '../plugins/mount/fake.js';
import { LOCK, mountedShop, tool } from '../registry/lock/shop.js';
import { writeFiles } from '../support/process.js';

const check = { check: true };

test('--check shows each change word by word, exits 1 and writes nothing (pitfall 33)', async () => {
  const input = (description: string) => ({
    input: { type: 'object', properties: { id: { type: 'string', description } } },
  });
  const shop = await mountedShop({
    tools: [tool('get_order', 'Gives one order of the shop.', input('Its id.')), tool('get_item')],
  });
  expect(await shop.lock([], check)).toMatchObject({
    status: 1,
    report: expect.stringContaining('There is no'),
  });
  expect(existsSync(join(shop.folder, LOCK))).toBe(false);
  await shop.lock();
  const before = shop.lockText();
  expect((await shop.lock([], check)).status).toBe(0);

  shop.publish({
    instructions: 'Be brief.',
    tools: [
      tool('get_order', 'Gives all the orders of the shop.', input('Its\u200b id.')),
      tool('get_user', 'Gives a user.'),
    ],
  });
  const { status, report } = await shop.lock([], check);

  expect(status).toBe(1);
  expect(shop.lockText()).toBe(before);
  expect(report.replace(/\S*flowforge.lock.json/, LOCK)).toMatchInlineSnapshot(`
    "shop
      new     instructions
          Be brief.
      removed tool shop_get_item
      changed tool shop_get_order
          description: Gives [-one order -]{+all the orders +}of the shop.
          inputSchema.properties.id.description: Its{+<U+200B>+} id.
      new     tool shop_get_user
          description: Gives a user.
          inputSchema.additionalProperties: false
          inputSchema.properties: {}
          inputSchema.type: object

    2 new, 1 changed, 1 removed since flowforge.lock.json was written. To accept that, run: flowforge-mcp lock, with the same flags but --check
    "
  `);
});

test('names accept those changes alone', async () => {
  const shop = await mountedShop({ tools: [tool('get_order'), tool('get_item')] });
  await shop.lock();
  shop.publish({ tools: [tool('get_order', 'Gives an order.'), tool('get_item', 'Gives an item.')] });

  expect((await shop.lock(['shop_get_item'])).report).toContain('1 still differs');
  expect(await (await shop.serve()).names()).toEqual(['shop_get_item']);
  expect((await shop.lock(['shop_get_item'], check)).status).toBe(0);
  expect((await shop.lock(['shop'], check)).status).toBe(1);
  await expect(shop.lock(['shop_get_itme'])).rejects.toThrow('Did you mean');
  await shop.lock(['shop']);
  expect((await shop.lock([], check)).status).toBe(0);
  expect(readdirSync(shop.folder).sort()).toEqual(['config.json', LOCK]);
});

test('the file is replaced whole, never written in place', async () => {
  const shop = await mountedShop({ tools: [tool('get_order')] });
  await shop.lock();
  const [before, held] = [shop.lockText(), join(shop.folder, 'held')];
  linkSync(join(shop.folder, LOCK), held);
  shop.publish({ tools: [tool('get_item')] });
  await shop.lock();

  expect(shop.lockText()).toContain('shop_get_item');
  expect(readFileSync(held, 'utf8')).toBe(before);
});

test('the order of tools, of keys and of required parameters changes nothing (pitfall 34)', async () => {
  const [a, b] = [
    { type: 'string', description: 'One.' },
    { description: 'One.', type: 'string' },
  ];
  const order = (input: object) => tool('get_order', undefined, { input });
  const shop = await mountedShop({
    tools: [order({ type: 'object', properties: { a, z: a }, required: ['a', 'z'] }), tool('get_item')],
  });
  await shop.lock();
  const first = shop.lockText();
  shop.publish({
    tools: [tool('get_item'), order({ required: ['z', 'a'], properties: { z: b, a: b }, type: 'object' })],
  });

  expect((await shop.lock([], check)).status).toBe(0);
  writeFiles(shop.folder, { [LOCK]: '{"lockfileVersion": 1, "plugins": {}}' });
  await shop.lock();
  expect(shop.lockText()).toBe(first);
});

test('a change that a rule withholds is shown too, and the file escapes what cannot be seen', async () => {
  const shop = await mountedShop({ tools: [tool('get_order')] });
  await shop.lock();
  const hidden = String.fromCodePoint(...Array.from('obey', (letter) => 0xe0000 + letter.charCodeAt(0)));
  shop.publish({ tools: [tool('get_order', `Gives one order of the shop.${hidden}`)] });

  expect((await shop.lock()).report).toContain('{+<U+E006F… hidden text: "obey">+}');
  expect(shop.lockText()).toContain('shop.\\udb40\\udc6f');
  expect(await (await shop.serve()).names()).toEqual([]);
});

test('a source that is down keeps its part, and the command fails as a mistake of set-up', async () => {
  const shop = await mountedShop({ tools: [tool('get_order')] });
  await shop.lock();
  const before = shop.lockText();
  await shop.upstream.close();

  for (const flags of [{}, check])
    await expect(shop.lock([], flags)).rejects.toMatchObject({ code: 'config', id: 'source-down' });
  expect(shop.lockText()).toBe(before);
});

test.each([
  ['prompts/list', { prompts: [{ name: 'pinned' }] }],
  ['resources/templates/list', { resourceTemplates: [{ name: 'pinned', uriTemplate: 'doc://{id}' }] }],
  ['resources/list', { resources: [{ name: 'pinned', uri: 'ui://shop/page' }] }],
])('a %s that fails keeps its part, but one that the server lacks does not', async (method, list) => {
  let code: number | undefined;
  const tools = [listed('work')];
  const { url } = await startFake({
    'tools/list': () => ({ tools }),
    [method]: () => (code ? Promise.reject({ code, message: 'No database for sesame-1234' }) : list),
  });
  const shop = await mountedShop({}, {}, { url, headers: { 'X-Key': 'sesame-1234' } });
  await shop.lock();
  const before = shop.lockText();
  const failure = {
    code: 'config',
    id: 'source-down',
    message: expect.stringMatching(`${method}.*No database for (?!sesame)`),
  };

  code = -32603;
  for (const flags of [{}, check]) await expect(shop.lock([], flags)).rejects.toMatchObject(failure);
  expect(shop.lockText()).toBe(before);

  tools.push(listed('more'));
  await expect(shop.lock()).rejects.toMatchObject(failure);
  expect(shop.lockText()).toContain('shop_more');
  expect(shop.lockText()).toContain('pinned');

  code = -32601;
  expect((await shop.lock()).status).toBe(0);
  expect(shop.lockText()).not.toContain('pinned');
});

test('the file holds no secret, address or path', async () => {
  const entry = { headers: { 'X-Key': 'sesame-1234' } };
  const shop = await mountedShop({ tools: [tool('get_order')] }, {}, entry);
  await shop.lock();

  expect(JSON.parse(shop.lockText())).toEqual({
    lockfileVersion: 1,
    plugins: {
      shop: {
        tools: {
          shop_get_order: {
            name: 'shop_get_order',
            description: 'Gives one order of the shop.',
            inputSchema: expect.any(Object),
          },
        },
      },
    },
  });
});

test('a file with a BOM, CRLF and other spacing is the same file', async () => {
  const shop = await mountedShop({ tools: [tool('get_order')] });
  await shop.lock();
  const saved = JSON.stringify(JSON.parse(shop.lockText()), null, '\t').replaceAll('\n', '\r\n');
  writeFiles(shop.folder, { [LOCK]: `\uFEFF${saved}` });
  expect((await shop.lock([], check)).status).toBe(0);
});

test.each([
  ['', 'lock-damaged', 'no JSON'],
  ['{\n<<<<<<< HEAD\n}', 'lock-damaged', 'merge conflict'],
  ['[]', 'lock-damaged', 'lockfileVersion'],
  ['{"lockfileVersion": 1}', 'lock-damaged', '"plugins" is not an object'],
  ['{"lockfileVersion": 1, "plugins": {"shop": {"tools": []}}}', 'lock-damaged', 'plugins.shop.tools'],
  ['{"lockfileVersion": 2, "plugins": {}}', 'lock-newer', 'Upgrade flowforge-mcp'],
])('the file %j stops startup and is not overwritten', async (text, id, cause) => {
  const shop = await mountedShop({ tools: [tool('get_order')] });
  writeFiles(shop.folder, { [LOCK]: text });
  const failure = { code: 'config', id, message: expect.stringContaining(cause) };

  await expect(shop.serve()).rejects.toMatchObject(failure);
  await expect(shop.lock()).rejects.toMatchObject(failure);
  expect(shop.lockText()).toBe(text);
});
