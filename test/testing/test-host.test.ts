import { execFileSync } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { definePlugin, Tool } from 'flowforge-mcp';
import { createTestHost, type TestHostOptions } from 'flowforge-mcp/testing';
import { expect, onTestFinished, test } from 'vitest';
import { project, ROOT } from '../support/process.js';
import { DESCRIPTION, GetPrice, Prices, shop } from '../support/shop.js';

async function start(options: TestHostOptions) {
  const host = await createTestHost(options);
  onTestFinished(host.close);
  return host;
}

test.each([[[shop]], [[{ use: shop }]], [[[GetPrice]]], [[GetPrice]]])(
  'it takes a plugin in each form',
  async (plugins) => {
    expect((await (await start({ plugins })).call('shop_get_price', { item: 'tea' })).text).toBe('3 EUR');
  },
);

test('it takes no path', async () => {
  await expect(createTestHost({ plugins: ['./plugins/notes' as never] })).rejects.toThrow(
    'Import the plugin',
  );
});

test('it answers questions from a script, and says when that runs out', async () => {
  const host = await start({ plugins: [shop] });
  const progress: number[] = [];
  const result = await host.call(
    'shop_buy',
    {},
    { answers: [{ count: 2 }, true], onProgress: (step) => progress.push(step.progress) },
  );
  expect(result).toMatchObject({ text: 'bought', asked: ['How many?', 'Buy 2?'] });
  expect(progress).toEqual([1]);
  await expect(host.call('shop_buy', {}, { answers: [{ count: 5 }] })).rejects.toThrow('asked "Buy 5?"');
  expect((await host.call('shop_buy')).isError).toBe(true);
});

test('it says when an answer probably did not fit', async () => {
  const host = await start({ plugins: [shop] });
  await expect(host.call('shop_buy', {}, { answers: [{ count: 'many' }, true] })).rejects.toThrow(
    /"How many\?" again.*did not fit its schema/,
  );
});

test('it acts as a caller with scopes and headers', async () => {
  const host = await start({ plugins: [shop], caller: { scopes: [] } });
  expect((await host.client.listTools()).tools.map(({ name }) => name)).toEqual(['shop_buy']);
  await expect(host.call('shop_get_price', { item: 'tea' })).rejects.toThrow('shop:read');
  const reader = await host.as({ scopes: ['shop:read'], headers: { 'X-Currency': 'CHF' } });
  expect((await reader.call('shop_get_price', { item: 'tea' })).text).toBe('3 CHF');
  await expect(host.as({ scope: [] } as never)).rejects.toThrow('no "scope"');
});

test("its providers beat a service and a plugin's own provider", async () => {
  const providing = definePlugin({ ...shop, providers: [{ token: Prices, useValue: { of: () => 7 } }] });
  for (const plugin of [shop, providing]) {
    const host = await start({
      plugins: [plugin],
      providers: [{ token: Prices, useValue: { of: () => 99 } }],
    });
    expect((await host.call('shop_get_price', { item: 'tea' })).text).toBe('99 EUR');
  }
});

test('a provider that replaces nothing is an error', async () => {
  const starting = createTestHost({ plugins: [shop], providers: [{ token: 'prices', useValue: {} }] });
  await expect(starting).rejects.toThrow('"prices" replaces nothing');
});

test('a badly described tool fails with its name and the rule', async () => {
  @Tool({ name: 'shop_list_items', description: DESCRIPTION })
  class ListItems {
    run() {}
  }
  await expect(createTestHost({ plugins: [ListItems] })).rejects.toThrow(/shop_list_items.*list-ordering/);
});

test('it works under node:test with the register hook', () => {
  const cwd = project({
    'price.test.ts': `
      import assert from 'node:assert';
      import { test } from 'node:test';
      import { createTestHost } from 'flowforge-mcp/testing';
      import { shop } from ${JSON.stringify(join(ROOT, 'test/support/shop.ts'))};
      test('price', async () => {
        const host = await createTestHost({ plugins: [shop] });
        assert.equal((await host.call('shop_get_price', { item: 'tea' })).text, '3 EUR');
        await host.close();
      });`,
  });
  mkdirSync(join(cwd, 'node_modules'));
  symlinkSync(ROOT, join(cwd, 'node_modules/flowforge-mcp'));
  const args = ['--import', 'flowforge-mcp/register', '--test', '--test-reporter', 'tap', 'price.test.ts'];
  expect(execFileSync(process.execPath, args, { cwd, encoding: 'utf8' })).toContain('# pass 1');
});

test.each([
  [undefined, '2025-11-25'],
  ['2026', '2026-07-28'],
] as const)('with the era %s it speaks %s, questions included', async (era, revision) => {
  const host = await createTestHost({ plugins: [shop], era });
  onTestFinished(host.close);
  expect(host.client.getNegotiatedProtocolVersion()).toBe(revision);
  expect((await host.call('shop_buy', {}, { answers: [{ count: 2 }, true] })).text).toBe('bought');
  await expect(host.call('shop_buy', {}, { answers: [{ count: 2 }] })).rejects.toThrow(
    '`answers` had none left',
  );
});

test('an era that it does not know is an error', async () => {
  await expect(createTestHost({ plugins: [shop], era: 2026 as never })).rejects.toThrow("'2025' or '2026'");
});
