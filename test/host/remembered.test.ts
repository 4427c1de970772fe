import { writeFileSync } from 'node:fs';
import { definePlugin, HostControl, Inventory, type Plugin, type Publication } from 'flowforge-mcp';
import { afterEach, expect, it, onTestFinished, vi } from 'vitest';
import { parseConfig } from '../../core/config/parse.js';
import { createLog } from '../../core/diagnostics/log.js';
import { Engine } from '../../core/host/engine.js';
import { survey } from '../../core/host/survey.js';
import { lockPath, lockText } from '../../core/registry/lock/file.js';
import { project } from '../support/process.js';
import { remembering } from '../support/remembering.js';
import { source, tool } from '../support/test-host.js';

const titled = (title: string): Publication => ({ tools: [tool('shop_buy', { title })] });
const [OLD, NEW] = [titled('Old'), titled('New')];
const BROKEN: Publication = { tools: [tool('shop_buy', { description: '' })] };
const log = await createLog('silent');
const configOf = (plugins: Plugin[], folder = project()) => ({
  ...parseConfig({ plugins, store: ':memory:', rules: { 'similar-tools': 'off' } }),
  folder,
});

async function pinsOf(plugin: Plugin) {
  const [surveyed] = (await survey(configOf([plugin]), log, 'lock')).plugins;
  return surveyed?.pins ?? new Map();
}

/** A host with this plugin, and with a lock file if `locked` is given. */
async function serve(plugin: Plugin, locked?: Publication) {
  const got = {} as { control: HostControl; inventory: Inventory };
  const observer = definePlugin({
    name: 'observer',
    exports: ['got'],
    providers: [
      {
        token: 'got',
        useFactory: (resolve) =>
          Object.assign(got, { control: resolve(HostControl), inventory: resolve(Inventory) }),
      },
    ],
  });
  const config = configOf([plugin, observer]);
  if (locked)
    writeFileSync(
      lockPath(config),
      lockText(new Map([['shop', await pinsOf(source('shop', locked).plugin)]])),
    );
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
  const engine = await Engine.start(config, log);
  onTestFinished(() => engine.stop());
  return { ...got, count: () => engine.toolCount };
}

afterEach(() => void vi.useRealTimers());

it('`lock` pins the fresh listing of a source that remembers all the same, or nothing', async () => {
  const fresh = await pinsOf(remembering(OLD, NEW).plugin);
  expect([...fresh.values()]).toMatchObject([{ value: { title: 'New' } }]);
  expect((await pinsOf(source('shop', { ...OLD, refresh: async () => {} }).plugin)).size).toBe(0);
});

it('`Inventory.changes` starts an idle source only if its listing differs from the lock', async () => {
  const shop = remembering(OLD, NEW);
  const { inventory, control } = await serve(shop.plugin, OLD);
  const status = async () => (await control.status()).sources[0];
  expect(await inventory.changes()).toMatchObject({ changes: [], unread: [] });
  expect(await status()).toMatchObject({ state: 'up', isIdle: true, tools: 1 });
  shop.publish({ tools: [], refresh: shop.refresh });
  expect((await inventory.changes()).changes).toMatchObject([{ name: 'shop_buy', type: 'changed' }]);
  expect(await status()).toMatchObject({ state: 'up', isIdle: undefined, tools: 0 });
});

it('`Inventory.changes` never offers a remembered listing for acceptance', async () => {
  const { inventory } = await serve(
    remembering(NEW, NEW, () => Promise.reject(new Error('No.'))).plugin,
    OLD,
  );
  expect(await inventory.changes()).toMatchObject({ changes: [], unread: [{ plugin: 'shop' }] });
});

it.each([
  ['withholds', OLD],
  ['lacks', { tools: [] }],
])('a source starts at once if its remembered listing %s a locked tool', async (_, remembered) => {
  const { count } = await serve(remembering(remembered, NEW).plugin, NEW);
  expect(count()).toBe(0);
  await vi.advanceTimersByTimeAsync(1);
  expect(count()).toBe(1);
});

it('a listing in which a rule withholds a tool is asked for again when it is a minute old, once', async () => {
  const shop = remembering({ ...BROKEN, listedAt: Date.now() }, NEW);
  const { count } = await serve(shop.plugin);
  await vi.advanceTimersByTimeAsync(1);
  expect(count()).toBe(0);
  await vi.advanceTimersByTimeAsync(60_000);
  expect(count()).toBe(1);
  shop.goIdle();
  await vi.advanceTimersByTimeAsync(120_000);
  expect(shop.refresh).toHaveBeenCalledOnce();
});

it('a listing that hides nothing starts nothing', async () => {
  const shop = remembering(OLD);
  await serve(shop.plugin, OLD);
  await vi.advanceTimersByTimeAsync(120_000);
  expect(shop.refresh).not.toHaveBeenCalled();
});
